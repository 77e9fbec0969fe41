import numpy as np

from dashboard.cli import demo
from flodr_core.data.read import read_dataset


def test_the_shipped_images_are_many_small_and_credited():
    dataset = read_dataset(demo.data_file(), labels=[demo.LABEL])
    assert len(dataset.X) >= 15_000
    assert dataset.pixel_shape == (28, 28)
    assert dataset.metadata[demo.LABEL][0] == "Ankle boot"
    assert sum(file.stat().st_size for file in demo.data_file().parent.glob("*.*")) <= 10_000_000
    assert "Zalando" in demo.data_file().with_name("LICENSE").read_text()


def test_the_demo_is_fitted_once_and_again_if_damaged(tmp_path, monkeypatch):
    with np.load(demo.data_file()) as images:
        np.savez(tmp_path / "few.npz", X=images["X"][:60, ::4, ::4], garment=images["garment"][:60])
    monkeypatch.setattr(demo, "data_file", lambda: tmp_path / "few.npz")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path))
    first = demo.demo_project()
    assert tmp_path.resolve() in first.path.parents
    assert demo.demo_project().fit_id == first.fit_id
    next(first.path.glob("fits/*/spread.npy")).write_bytes(b"")
    assert np.isfinite(demo.demo_project().spread).all()
