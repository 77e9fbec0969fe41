"""Every method and command, on inputs of many kinds.

python -m benchmarks.features python|commands|scale sports_285k.npz
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
import scipy.sparse

from benchmarks.measure import flodr, report, timed
from benchmarks.standard import fashion_pixels, sports
from flodr_core import FloDR


def inputs(path: Path) -> Iterator[tuple[str, Any, np.ndarray]]:
    rng = np.random.default_rng(1)
    X, subject = sports(path)
    yield "1,000 × 45", X[:1000], subject[:1000]
    yield "20,000 × 784 pixels", *fashion_pixels(20_000)
    family = rng.integers(20, size=10_000)
    bits = rng.random((10_000, 2048), np.float32) < rng.beta(0.05, 2, (20, 2048))[family]
    yield "10,000 × 2,048 sparse bits", scipy.sparse.csr_array(bits.astype(np.float32)), family
    yield "5,000 × 45, each 50 times", np.repeat(X[:5000], 50, axis=0), np.repeat(subject[:5000], 50)
    classes = rng.integers(100, size=50_000)
    yield (
        "50,000 × 30, 100 classes",
        rng.normal(size=(100, 30))[classes] + rng.normal(size=(50_000, 30)),
        classes,
    )


def python(path: Path) -> None:
    for number, (name, X, labels) in enumerate(inputs(path)):
        model = FloDR(verbose=False)
        new = scipy.sparse.csr_array(X[:1000]).toarray()
        new[:, 0] = 1 - new[:, 0]  # so that no row is known
        seconds = {
            "fit": timed(model.fit, X)[0],
            "spread": timed(model.conditional_spread)[0],
            "atypicality": timed(model.atypicality)[0],
            "their tests": timed(model.spread_calibration)[0],
            "contrast": timed(model.hidden_contrast, labels)[0],
            "transform": timed(model.transform, new)[0],
            "transform_opt": timed(model.transform_opt, new)[0],
            "latent and back": timed(lambda m=model, x=new: m.inverse_latent(m.transform_latent(x)))[0],
            "sample": timed(model.sample, model.embedding_[:1000])[0],
            "score": timed(model.score, new[:100])[0],
        }
        if number == 0:
            report("input", *seconds)
        report(name, *seconds.values())


def commands(path: Path) -> None:
    report("flodr --help", flodr("--help")[0])
    report("input", "fit", "GB", "info", "export .parquet", "export .csv", "report")
    for name, X, labels in inputs(path):
        with tempfile.TemporaryDirectory() as scratch:
            folder, label = Path(scratch), pd.DataFrame({"label": labels.astype(str)})
            if scipy.sparse.issparse(X):
                anndata.AnnData(X, label.rename(index=str)).write_h5ad(data := folder / "data.h5ad")
            else:
                pd.DataFrame(X).add_prefix("f").join(label).to_csv(data := folder / "data.csv", index=False)
            project = folder / "data.flodr"
            fit = flodr("fit", data, "-o", project, "--label", "label", "--quiet")
            outputs = [("export", "out.parquet"), ("export", "out.csv"), ("report", "out.html")]
            written = [flodr(command, project, "-o", folder / file)[0] for command, file in outputs]
            report(name, *fit, flodr("info", project)[0], *written)


def scale(path: Path) -> None:
    """Each of the 2.5 million rows is a row of Sports with noise of a tenth of a standard deviation."""
    X, subject = sports(path)
    noise = 0.1 * np.random.default_rng(0).standard_normal((10 * len(X), X.shape[1]), np.float32)
    for rows, labels in ((X, subject), (np.tile(X, (10, 1)) + noise, np.tile(subject, 10))):
        with tempfile.TemporaryDirectory() as folder:
            np.savez(data := Path(folder, "data.npz"), X=rows, subject=labels)
            project = Path(folder, "data.flodr")
            seconds, gigabytes = flodr("fit", data, "-o", project, "--label", "subject")
            report(
                f"{len(rows):,} rows", seconds, "s", gigabytes, "GB", "info", flodr("info", project)[0], "s"
            )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (python, commands, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("sports", type=Path)
    args = parser.parse_args()
    parts[args.part](args.sports)
