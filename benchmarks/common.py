"""Loading the public sets, and writing tables."""

import argparse
import gzip
from functools import cache
from pathlib import Path

import numpy as np
from scipy.io import loadmat

SCIKIT_FEATURE_FILES = {
    "allaml": "ALLAML.mat",
    "glioma": "GLIOMA.mat",
    "prostate_ge": "Prostate-GE.mat",
    "smk_can": "SMK-CAN-187.mat",
    "gli_85": "GLI-85.mat",
    "coil20": "COIL20.mat",
    "orl": "ORL.mat",
    "yale": "Yale.mat",
}
DEBIAN_FASHION = Path("/usr/share/datasets/fashion-mnist")


def parser_for(description: str, sets: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=_existing_folder, help="the folder of the public sets")
    parser.add_argument("--out", type=_made_folder, default="build/benchmarks")
    parser.add_argument("--sets", nargs="+", choices=sets, default=sets)
    parser.add_argument("--jobs", type=int, default=-1)
    return parser


def _existing_folder(name: str) -> Path:
    if not Path(name).is_dir():
        raise argparse.ArgumentTypeError(f"{name} is not a folder")
    return Path(name)


def _made_folder(name: str) -> Path:
    Path(name).mkdir(parents=True, exist_ok=True)
    return Path(name)


@cache
def load(folder: Path, name: str) -> dict[str, np.ndarray] | None:
    """The arrays `X` and `y`, and any `groups` or `split`; None if the set is absent."""
    if (archive := folder / f"{name}.npz").exists():
        return dict(np.load(archive))
    if name in SCIKIT_FEATURE_FILES and (matlab := folder / SCIKIT_FEATURE_FILES[name]).exists():
        stored = loadmat(matlab)
        return {"X": stored["X"], "y": stored["Y"].ravel()}
    for images in [folder / name] + [DEBIAN_FASHION] * (name == "fashion"):
        if images.is_dir():
            pixels = _read_idx(images, "images-idx3", 16).reshape(-1, 784)
            return {"X": pixels, "y": _read_idx(images, "labels-idx1", 8)}
    return None


def _read_idx(folder: Path, kind: str, header: int) -> np.ndarray:
    files = (folder / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k"))
    return np.concatenate(
        [np.frombuffer(gzip.decompress(file.read_bytes())[header:], np.uint8) for file in files]
    )


def spread(percentages: list[float]) -> str:
    return f"{np.mean(percentages):.1f} ± {np.std(percentages, ddof=1):.1f}"


def markdown(title: str, header: list[str], rows: list[list[object]]) -> str:
    lines = [
        header,
        ["---"] * len(header),
        *(row + [""] * (len(header) - len(row)) for row in rows),
    ]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
