"""Rebuild fashion.npz from a folder of Fashion-MNIST's IDX files: python assets/demo/make.py FOLDER"""

import gzip
import sys
from pathlib import Path

import numpy as np

N_IMAGES = 22_000  # as many as fit in 10 MB
GARMENTS = [
    "T-shirt/top",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
]


def read_idx(file: Path, header_bytes: int) -> np.ndarray:
    return np.frombuffer(gzip.decompress(file.read_bytes()), np.uint8, offset=header_bytes)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    images = read_idx(folder / "train-images-idx3-ubyte.gz", 16).reshape(-1, 28, 28)[:N_IMAGES]
    np.savez_compressed(
        Path(__file__).with_name("fashion.npz"),
        X=images,
        garment=read_idx(folder / "train-labels-idx1-ubyte.gz", 8)[:N_IMAGES],
        garment_names=GARMENTS,
        # The map shows this for shoes, which all face one way, and hides it for symmetric clothes.
        brighter_side=(images[..., 14:].sum((1, 2)) > images[..., :14].sum((1, 2))).astype(np.uint8),
        brighter_side_names=["left", "right"],
    )
