import gzip
import subprocess
import sys

import h5py
import numpy as np
import pytest

UNDER_A_CAP = """
import resource, sys
import anndata
from featsieve.data.reading import read_dataset

used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 300_000_000,) * 2)
for path in sys.argv[1:]:
    try:
        read_dataset(path, on_disk=False)
    except MemoryError as error:
        print(error)
print(read_dataset(sys.argv[-1]).notes)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="psutil reports the cap on Linux")
def test_what_would_not_fit_is_refused(tmp_path):
    plain, packed, cells = (tmp_path / name for name in ("a.csv", "a.csv.gz", "a.h5ad"))
    with plain.open("wb") as file:
        file.truncate(10**9)
    packed.write_bytes(gzip.compress(b"1,2\n" * 10**6) * 250)
    with h5py.File(cells, "w") as file:
        file.create_dataset("X", (20_000, 10_000), "float32")
        for name, size in ("obs", 20_000), ("var", 10_000):
            file[name] = np.arange(size).astype([("index", "i8")])
    command = [sys.executable, "-c", UNDER_A_CAP, plain, packed, cells]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    text, unpacked, matrix, notes = printed.splitlines()
    assert "a.csv needs 3.0 GB" in text
    assert "a.csv.gz needs" in unpacked
    assert "800 MB" in matrix
    assert "`on_disk=True`" in matrix
    assert "stays on disk" in notes
