import gzip

import numpy as np
import pandas as pd
import pytest

from flodr_core.data.read import read_dataset
from tests.data.samples import FEATURES, measurements, refusal

TABLE = measurements()
CLEAN = TABLE.to_csv(index=False, lineterminator="\n")
LINES = CLEAN.splitlines(keepends=True)
EUROPEAN = TABLE.to_csv(index=False, sep=";", decimal=",", lineterminator="\n")
SAME_TABLE = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 7),
    "semicolons": TABLE.to_csv(index=False, sep=";"),
    "decimal commas": EUROPEAN,
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "tabs and decimal commas": TABLE.to_csv(index=False, sep="\t", decimal=","),
    "all quoted": TABLE.to_csv(index=False, quoting=1),
    "blank rows": "".join([*LINES[:5], "\n", ",,,,,\n", "  \n", *LINES[5:], ",,,,,\n\n"]),
    "title": "Plate 3, read again\n\n" + CLEAN,
    "title from a spreadsheet": "Plate 3,,,,,\n,,,,,\n" + CLEAN,
    "details of the export": "Exported by,reader 2\nDate,2024-01-31\n\n" + CLEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "all at once": "\ufeff" + ("Plate 3;;;;;\n\n" + EUROPEAN).replace("\n", "\r\n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": LINES[0] + "".join(LINES[1:]).replace("\n", ",\n"),
    "trailing separator in the header": CLEAN.replace("\n", ",\n", 1),
    "typographic minus": CLEAN.replace("-", "−"),
    "no-break space": CLEAN.replace(",T cell", ",T\xa0cell", 1),
    "totals": CLEAN + "Total," + ",".join(map(str, TABLE[FEATURES].sum())) + ",,\n",
}


def saved(folder, text, name="table.csv"):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder / name


def assert_is_the_table(dataset):
    assert dataset.features == FEATURES
    np.testing.assert_array_equal(dataset.X, TABLE[FEATURES].to_numpy(np.float32))
    assert list(dataset.table.index) == list(TABLE["sample"])
    assert list(dataset.metadata) == ["sample", "cell type", "donor"]
    assert list(dataset.metadata["cell type"]) == list(TABLE["cell type"])
    assert list(dataset.metadata["donor"]) == list(TABLE["donor"].astype(str))


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_file_as_people_save_it_gives_the_clean_table(form, tmp_path):
    assert_is_the_table(read_dataset(saved(tmp_path, SAME_TABLE[form])))


def test_gzip_and_a_capital_suffix(tmp_path):
    assert_is_the_table(read_dataset(saved(tmp_path, gzip.compress(EUROPEAN.encode()), "table [1].CSV.GZ")))


def test_a_gzip_file_that_is_cut_short_is_refused(tmp_path):
    file = saved(tmp_path, gzip.compress(measurements(3000).to_csv().encode())[:-500], "table.csv.gz")
    assert "table.csv.gz" in refusal(file)


@pytest.mark.parametrize(
    "writer", ["pandas", "pandas, shuffled", "pandas, twice", "write.csv", "write.table"]
)
def test_a_saved_index_is_never_a_feature(writer, tmp_path):
    table = TABLE.drop(columns="sample")
    if writer == "pandas, shuffled":
        table.index = np.random.default_rng(0).permutation(500)[: len(table)]
    if writer == "pandas, twice":
        table = table.rename_axis("Unnamed: 0").reset_index()
    if writer.startswith("write"):
        table.index = table.index + 1
    text = table.to_csv(index_label=False, sep="\t") if writer == "write.table" else table.to_csv()
    dataset = read_dataset(saved(tmp_path, text))
    assert dataset.features == FEATURES
    assert list(dataset.table.index) == list(table.index)


def test_na_is_a_word_in_text_and_a_gap_among_numbers(tmp_path):
    table = TABLE.assign(region=np.resize(["NA", "EU", ""], 60), age=np.resize(["NA", "1.5", "2.5"], 60))
    metadata = read_dataset(saved(tmp_path, table.to_csv(index=False)), exclude="age").metadata
    assert metadata["region"].value_counts().to_dict() == {"NA": 20, "EU": 20}
    assert metadata["region"].isna().sum() == 20
    np.testing.assert_array_equal(metadata["age"][:3], [np.nan, 1.5, 2.5])


def test_codes_keep_their_zeros_and_digits(tmp_path):
    table = TABLE.assign(
        sample=[f"{row:04}" for row in range(60)], barcode=[str(10**20 + n) for n in range(60)]
    )
    dataset = read_dataset(saved(tmp_path, table.to_csv(index=False)))
    assert dataset.features == FEATURES
    assert list(dataset.table.index) == list(table["sample"])
    assert list(dataset.table["barcode"]) == list(table["barcode"])


def test_repeated_column_names_are_kept_as_given(tmp_path):
    dataset = read_dataset(saved(tmp_path, "G,G,G-1\n" + TABLE[FEATURES].to_csv(index=False, header=False)))
    assert dataset.features == ["G", "G", "G-1"]
    np.testing.assert_array_equal(dataset.X, TABLE[FEATURES].to_numpy(np.float32))


def test_a_file_without_a_header_loses_no_row(tmp_path):
    np.savetxt(tmp_path / "bare.csv", TABLE[FEATURES], delimiter=",")
    np.testing.assert_array_equal(read_dataset(tmp_path / "bare.csv").X, TABLE[FEATURES].to_numpy(np.float32))
    pd.DataFrame(TABLE[FEATURES].to_numpy()).to_csv(tmp_path / "numbered.csv", index=False)
    assert read_dataset(tmp_path / "numbered.csv").X.shape == (60, 3)


def test_what_numpy_savetxt_writes_by_default(tmp_path):
    np.savetxt(tmp_path / "bare.txt", TABLE[FEATURES], header="a b c")
    dataset = read_dataset(tmp_path / "bare.txt")
    np.testing.assert_array_equal(dataset.X, TABLE[FEATURES].to_numpy(np.float32))
    assert dataset.features == ["a", "b", "c"]


def test_quoted_text_may_span_lines(tmp_path):
    table = TABLE.assign(note="First line\n\nthen 2, with commas; and more")
    assert list(read_dataset(saved(tmp_path, table.to_csv(index=False))).table["note"]) == list(table["note"])


def test_numbers_that_might_be_names_are_asked_about(tmp_path):
    spectra = pd.DataFrame(np.random.default_rng(0).random((20, 8)), columns=400.5 + np.arange(8))
    file = saved(tmp_path, spectra.to_csv(index=False))
    assert "--no-header" in refusal(file)
    assert read_dataset(file, header=True).features[0] == "400.5"
    assert len(read_dataset(file, header=False).X) == 21


@pytest.mark.parametrize(
    ("separator", "written", "decimal"),
    [(",", '"{},250.5"', "."), (";", "{}.250,5", ","), (";", "{}\xa0250,5", ",")],
)
def test_thousands_marks_need_the_decimal_mark_named(separator, written, decimal, tmp_path):
    rows = [f"{written.format(row)}{separator}0{decimal}{row}\n" for row in range(1, 61)]
    file = saved(tmp_path, f"big{separator}small\n" + "".join(rows))
    assert "--decimal" in refusal(file)
    np.testing.assert_array_equal(read_dataset(file, decimal=decimal).X[:2, 0], [1250.5, 2250.5])


def test_a_comma_that_could_be_either_mark_is_not_guessed(tmp_path):
    file = saved(tmp_path, "a\tb\n" + "".join(f"{row},250\t{row * 7}\n" for row in range(1, 61)), "table.tsv")
    assert "decimal mark is unclear" in refusal(file)
    assert "not 'comma'" in refusal(file, decimal="comma")
    assert read_dataset(file, decimal=".").X[0, 0] == 1250
    assert read_dataset(file, decimal=",").X[0, 0] == 1.25


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        ("\n\n", "is empty"),
        (LINES[0], "no rows"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("a,b,c\n" + "1.5,2,x\n" * 3000 + "1,2,3,4\n", "has 3 columns, but this row has 4: '1,2,3,4'"),
        (
            "a,b,note\n" + "1.5,2,x\n" * 50 + '2.5,3,"odd\n' + "3.5,4,y\n" * 9,
            "the quote before 'odd' is not closed",
        ),
        (CLEAN[:-14], "but this row has"),
        (LINES[0] + ",mm,µM,g,,\n" + "".join(LINES[1:]), "second header row"),
        (CLEAN.replace("s7,", "s7,<"), "row 8 of the column 'length' holds '<"),
        (TABLE.to_csv(index=False, sep=" ", columns=FEATURES), "split at commas, semicolons or tabs"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_read_names_its_cause(content, cause, tmp_path):
    message = refusal(saved(tmp_path, content))
    assert "table.csv" in message
    assert cause in message
