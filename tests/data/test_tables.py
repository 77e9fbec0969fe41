from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from flodr_core.data.columns import FEW_VALUES, MOST_CLASSES, distinct
from flodr_core.data.read import read_dataset
from tests.data.samples import FEATURES, measurements, refusal

TABLE = measurements(200)
VALUES = TABLE[FEATURES].to_numpy(np.float32)


def test_numbers_are_features_and_the_rest_describes_the_rows():
    table = TABLE.assign(
        running=np.arange(200),
        patient_id=np.random.default_rng(0).permutation(9000)[:200],
        treated=np.arange(200) % 2 == 0,
        day=pd.date_range("2024-01-01", periods=200),
        unknown=np.nan,
    )
    dataset = read_dataset(table)
    assert dataset.features == FEATURES
    np.testing.assert_array_equal(dataset.X, VALUES)
    assert list(dataset.metadata) == [name for name in table if name not in FEATURES]
    assert dataset.metadata["day"][0] == "2024-01-01"
    assert list(dataset.metadata["treated"].cat.categories) == ["False", "True"]


def test_the_description_says_what_was_taken_for_what():
    lines = dict(line.split(maxsplit=1) for line in read_dataset(TABLE).describe().splitlines()[:4])
    assert lines == {
        "Rows": "200",
        "Features": "3: length, IC50 (µM), mass",
        "Labels": "cell type, donor",
        "Metadata": "sample, cell type, donor",
    }


def test_a_label_or_group_is_never_a_feature():
    assert read_dataset(TABLE, labels="mass", group="length").features == ["IC50 (µM)"]
    assert read_dataset(TABLE, labels="mass", features=["length", "mass"]).features == ["length"]


def test_features_and_exclude_choose():
    assert read_dataset(TABLE, features=["donor,mass"]).features == ["mass", "donor"]
    assert read_dataset(TABLE, features=["IC50 (µM)", "l*"]).features == ["length", "IC50 (µM)"]
    dataset = read_dataset(TABLE, exclude="mass")
    assert dataset.features == FEATURES[:2]
    np.testing.assert_array_equal(dataset.metadata["mass"], TABLE["mass"])
    assert "'cell type' holds" in refusal(TABLE, features="cell type")


@pytest.mark.parametrize("option", ["labels", "group", "features", "exclude"])
def test_a_misspelt_column_lists_the_near_matches(option):
    assert "Did you mean 'cell type'?" in refusal(TABLE, **{option: "Cell_Type"})


def test_among_counts_only_a_named_label_is_set_aside():
    counts = pd.DataFrame(np.random.default_rng(0).poisson(1, (200, 12))).add_prefix("gene")
    dataset = read_dataset(counts.assign(label=TABLE["donor"], size=TABLE["mass"]))
    assert dataset.features == [*counts.columns, "size"]
    assert dataset.labels == ["label"]


@pytest.mark.parametrize(("n_values", "is_feature"), [(FEW_VALUES, False), (FEW_VALUES + 1, True)])
def test_either_side_of_few_values(n_values, is_feature):
    assert ("age" in read_dataset(TABLE.assign(age=np.arange(200) % n_values)).features) == is_feature


@pytest.mark.parametrize(("n_values", "is_classes"), [(MOST_CLASSES, True), (MOST_CLASSES + 1, False)])
def test_either_side_of_an_integer_label_being_classes(n_values, is_classes):
    dataset = read_dataset(measurements(600).assign(kind=np.arange(600) % n_values), labels="kind")
    assert (dataset.metadata["kind"].dtype == "category") == is_classes


def test_default_labels_are_the_first_three_that_can_serve():
    cycles = {name: np.resize(list(name), 200) for name in ["a", "bc", "de", "fg"]}
    dataset = read_dataset(TABLE.assign(**cycles), group="donor")
    assert dataset.labels == ["cell type", "bc", "de"]
    assert "computed for: cell type, bc, de" in dataset.describe()
    assert read_dataset(TABLE, labels=[]).labels == []


def test_classes_keep_their_own_order_or_count_naturally():
    stages = pd.Categorical(np.resize(["late", "early"], 200), ["late", "unused", "early"])
    metadata = read_dataset(TABLE.assign(stage=stages, well=np.resize(["w10", "w2"], 200))).metadata
    assert list(metadata["stage"].cat.categories) == ["late", "early"]
    assert list(metadata["well"].cat.categories) == ["w2", "w10"]


def test_columns_of_any_type_can_be_stored(tmp_path):
    odd = {
        "mixed": np.resize(np.array([1, "a", None, 2.5], object), 200),
        "bytes": [b"x", b"y"] * 100,
        "gaps": pd.array([1, None] * 100, "Int64"),
        "maybe": [True, None] * 100,
        "period": pd.period_range("2024-01", periods=200, freq="M"),
        "words": [["a"], ["b", "c"]] * 100,
    }
    dataset = read_dataset(TABLE.assign(**odd).set_index(["sample", "donor"]))
    dataset.table.to_parquet(tmp_path / "rows.parquet")
    assert list(dataset.metadata["mixed"].cat.categories) == ["1", "2.5", "a"]
    assert list(dataset.metadata["bytes"].cat.categories) == ["x", "y"]
    assert dataset.metadata[["mixed", "gaps", "maybe"]].isna().sum().tolist() == [50, 100, 100]
    assert dataset.table.index[1] == "('s1', 2)"


def test_parquet_equals_the_frame(tmp_path):
    table = TABLE.set_index("sample").assign(mass=[Decimal(str(value)) for value in TABLE["mass"]])
    table.to_parquet(tmp_path / "table.parquet")
    dataset = read_dataset(tmp_path / "table.parquet")
    np.testing.assert_array_equal(dataset.X, VALUES)
    assert list(dataset.table.index) == list(TABLE["sample"])


@pytest.mark.parametrize("kind", [pa.list_(pa.float64()), pa.list_(pa.float32(), 3), None])
def test_one_column_of_vectors_is_the_matrix(kind, tmp_path):
    data = TABLE[["sample", "mass"]].assign(embedding=list(VALUES))
    if kind:
        table = pa.table({"sample": TABLE["sample"], "mass": TABLE["mass"]})
        table = table.append_column("embedding", pa.array(VALUES.tolist(), kind))
        pyarrow.parquet.write_table(table, data := tmp_path / "vectors.parquet", row_group_size=64)
    dataset = read_dataset(data)
    np.testing.assert_array_equal(dataset.X, VALUES)
    assert list(dataset.metadata) == ["sample", "mass"]


def test_vectors_that_are_missing_uneven_or_several(tmp_path):
    file = tmp_path / "vectors.parquet"
    pd.DataFrame({"text": list(VALUES), "umap": list(VALUES[:, :2])}).to_parquet(file)
    assert "text, umap. Choose with --use-rep" in refusal(file)
    assert read_dataset(file, use_rep="umap").X.shape == (200, 2)
    np.testing.assert_array_equal(read_dataset(file, layout="umap").layout, VALUES[:, :2])
    pd.DataFrame({"text": [None, *VALUES[1:]]}).to_parquet(file)
    assert "missing value in row 1" in refusal(file)
    pd.DataFrame({"text": [VALUES[0, :2], *VALUES[1:]], "year": np.arange(200) * 3}).to_parquet(file)
    assert "'text' has vectors of different lengths" in refusal(file)


def test_repeated_names_are_told_apart_without_taking_another_name():
    assert distinct(["G", "G", "G (2)", "x"], taken=["x"]) == ["G", "G (3)", "G (2)", "x (2)"]
