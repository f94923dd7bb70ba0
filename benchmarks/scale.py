"""Sieve on a simulated cell atlas, in memory and on disk, and on methylation-sized arrays.

Each time stands beside that of the usual univariate ranking of the same table.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_selection import f_classif

from benchmarks.common import markdown
from benchmarks.measuring import in_fresh_process, machine, peak_gigabytes, timed
from featsieve import Sieve, read_dataset, run_study

GENES, DENSITY, CLASSES, MARKERS, PANEL = 20_000, 0.05, 30, 3, 100
BLOCK = 2000
# A program, so that scanpy may be in an environment of its own. Its first call compiles code.
SCANPY = """
import sys, time, warnings
import scanpy
warnings.simplefilter("ignore")
cells = scanpy.read_h5ad(sys.argv[1])
scanpy.tl.rank_genes_groups(cells[:, :20].copy(), "kind", method="t-test")
start = time.perf_counter()
scanpy.tl.rank_genes_groups(cells, "kind", method="t-test")
print(time.perf_counter() - start)
"""


class Measured(NamedTuple):
    shape: tuple[int, int]
    gigabytes: float
    seconds: float
    peak: float
    found: str

    def row(self, data: str, peer: str = "", peer_seconds: float | None = None) -> list[str]:
        own = f"{self.gigabytes:.2f}", f"{self.seconds:.1f}", f"{self.peak:.2f}", self.found
        row = [data, f"{self.shape[0]:,} x {self.shape[1]:,}", *own]
        if peer_seconds is None:
            return row
        return [*row, f"{peer}, {peer_seconds:.1f}", f"{self.seconds / peer_seconds:.2f}"]


def atlas(n_rows: int, n_genes: int = GENES) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    """Counts sorted by class, the labels, and each class's markers.

    Class sizes fall geometrically to 0.1% of the rows. A marker is found in 60% of its class and,
    like any gene, in about 5% of all cells.
    """
    rng = np.random.default_rng(0)
    shares = np.geomspace(0.1605, 0.001, CLASSES)
    y = np.searchsorted(np.cumsum(shares / shares.sum()), (np.arange(n_rows) + 0.5) / n_rows)
    markers = rng.choice(n_genes, (CLASSES, MARKERS), replace=False)
    room = int(n_rows * (n_genes * DENSITY * 1.01 + MARKERS))
    data, indices = np.empty(room, np.float32), np.empty(room, np.int32)
    pointers = np.zeros(n_rows + 1, np.int32)
    for start in range(0, n_rows, BLOCK):
        labels = y[start : start + BLOCK]
        found = rng.integers(2**16, size=(len(labels), n_genes), dtype=np.uint16) < DENSITY * 2**16
        own = np.arange(len(labels))[:, None], markers[labels]
        found[own] = rng.random((len(labels), MARKERS)) < 0.6
        columns, first = np.flatnonzero(found) % n_genes, pointers[start]
        pointers[start + 1 : start + 1 + len(labels)] = first + np.cumsum(found.sum(axis=1))
        indices[first : first + len(columns)] = columns
        data[first : first + len(columns)] = rng.geometric(0.6, len(columns))
    X = sparse.csr_array((n_rows, n_genes), dtype=np.float32)
    X.data, X.indices, X.indptr = data[: pointers[-1]], indices[: pointers[-1]], pointers
    return X, y, markers


def fit(X, y, markers: np.ndarray, gigabytes: float, panel: int = PANEL) -> Measured:
    sieve, seconds = timed(lambda: Sieve(panel, random_state=0).fit(X, y))
    found = np.isin(markers, sieve.panel()).any(axis=1).sum()
    return Measured(X.shape, gigabytes, seconds, peak_gigabytes(), f"{found} of {len(markers)}")


def atlas_in_memory(n_rows: int, file: Path | None) -> Measured:
    X, y, markers = atlas(n_rows)
    measured = fit(X, y, markers, (X.data.nbytes + X.indices.nbytes) / 1e9)
    if file:
        import anndata
        import pandas as pd

        cells = pd.DataFrame({"kind": pd.Categorical(y.astype(str))}, np.arange(n_rows).astype(str))
        anndata.AnnData(X, cells).write_h5ad(file)
        np.save(file.with_suffix(".npy"), markers)
    return measured


def atlas_study(n_rows: int) -> Measured:
    """In one process, so that its peak memory is the whole study's."""
    X, y, markers = atlas(n_rows)
    settings = {"n_features_to_select": PANEL, "task": "classification", "n_jobs": 1}
    study, seconds = timed(lambda: run_study(X, y, **settings))
    found = f"{np.isin(markers, study.model.panel_).any(axis=1).sum()} of {len(markers)}"
    return Measured(
        X.shape, (X.data.nbytes + X.indices.nbytes) / 1e9, seconds, peak_gigabytes(), found
    )


def atlas_on_disk(file: Path) -> Measured:
    data = read_dataset(file, target="kind", on_disk=True)
    return fit(data.X, data.y, np.load(file.with_suffix(".npy")), file.stat().st_size / 1e9)


def scanpy_seconds(python: str, file: Path) -> float | None:
    run = subprocess.run([python, "-c", SCANPY, file], capture_output=True, text=True, check=False)
    if run.returncode:
        print(f"scanpy was not timed: {run.stderr.strip().splitlines()[-1:]}", file=sys.stderr)
        return None
    return float(run.stdout.split()[-1])


def arrays(n_rows: int, n_sites: int = 500_000) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Two classes; twenty sites differ between them by one standard deviation."""
    rng = np.random.default_rng(0)
    X, y = rng.random((n_rows, n_sites), dtype=np.float32), np.arange(n_rows) % 2
    markers = rng.choice(n_sites, (20, 1), replace=False)
    X[:, markers[:, 0]] += 12**-0.5 * y[:, None]
    return X, y, markers


def methylation(n_rows: int) -> list[str]:
    X, y, markers = arrays(n_rows)
    measured = fit(X, y, markers, X.nbytes / 1e9, panel=50)
    peer_seconds = min(timed(lambda: f_classif(X, y))[1] for _ in range(3))
    return measured.row("Methylation", "f_classif", peer_seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, nargs="*", default=[200_000])
    parser.add_argument(
        "--in-memory-only", type=int, nargs="*", default=[1_000_000], metavar="CELLS"
    )
    parser.add_argument("--arrays", type=int, nargs="*", default=[200, 500])
    parser.add_argument("--scanpy", default=sys.executable, help="a Python that has scanpy")
    options, rows = parser.parse_args(), []
    for n_rows in options.cells:
        with TemporaryDirectory() as folder:
            file = Path(folder) / "atlas.h5ad"
            in_memory = in_fresh_process(atlas_in_memory, n_rows, file)
            peer = "scanpy", scanpy_seconds(options.scanpy, file)
            rows.append(in_memory.row("Atlas, CSR", *peer))
            rows.append(in_fresh_process(atlas_study, n_rows).row("Atlas, a whole study", *peer))
            rows.append(in_fresh_process(atlas_on_disk, file).row("Atlas, .h5ad on disk"))
    for n_rows in options.in_memory_only:
        rows.append(in_fresh_process(atlas_in_memory, n_rows, None).row("Atlas, CSR"))
    rows += [in_fresh_process(methylation, n_rows) for n_rows in options.arrays]
    header = ["Data", "Shape", "Input (GB)", "Seconds", "Peak memory (GB)", "Found"]
    print(markdown(machine(), [*header, "Univariate (s)", "Ratio"], rows))


if __name__ == "__main__":
    main()
