import h5py
import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmwrite

from featsieve.data.reading import read_dataset

IDS, SYMBOLS = ["E0", "E1", "E2", "CD4_ab"], ["CD4", "MYC", "JUN", "CD4"]
TYPES = ["Gene Expression"] * 3 + ["Antibody Capture"]
BARCODES = [f"AC{row}-1" for row in range(20)]


@pytest.fixture
def counts(rng):
    return rng.poisson(3, (20, 4)).astype("int32")


def write_h5(path, name, counts, features):
    by_cells = sparse.csc_array(counts.T)
    with h5py.File(path, "a") as file:
        for part in "data", "indices", "indptr", "shape":
            file[f"{name}/{part}"] = getattr(by_cells, part)
        for key, strings in (features | {"barcodes": BARCODES}).items():
            file[f"{name}/{key}"] = np.array(strings, "S")
    return path


@pytest.fixture
def h5(tmp_path, counts):
    features = {"features/id": IDS, "features/name": SYMBOLS, "features/feature_type": TYPES}
    return write_h5(tmp_path / "filtered.h5", "matrix", counts, features)


@pytest.fixture
def folder(tmp_path, save, counts):
    mmwrite(tmp_path / "matrix.mtx", sparse.coo_array(counts.T))
    save("\n".join(map("\t".join, zip(IDS, SYMBOLS, TYPES, strict=True))), "features.tsv")
    save("\n".join(BARCODES), "barcodes.tsv")
    return tmp_path


@pytest.mark.parametrize("form", ["folder", "h5"])
def test_second_names_and_assays(request, counts, form):
    data = read_dataset(request.getfixturevalue(form))
    np.testing.assert_array_equal(data.X.toarray(), counts)
    assert list(data.feature_names) == ["CD4 (E0)", "MYC", "JUN", "CD4 (CD4_ab)"]
    assert (list(data.aliases), list(data.assays)) == (IDS, TYPES)
    assert list(data.sample_ids) == BARCODES


def test_h5_can_stay_on_disk(h5, counts):
    np.testing.assert_array_equal(read_dataset(h5, on_disk=True).X[3:9].toarray(), counts[3:9])


def test_early_h5_has_a_matrix_for_each_genome(tmp_path, counts):
    features = {"genes": IDS, "gene_names": list("abcd")}
    path = write_h5(tmp_path / "early.h5", "hg19", counts, features)
    data = read_dataset(path)
    assert (list(data.feature_names), data.assays) == (list("abcd"), None)
    write_h5(path, "mm10", 2 * counts, features)
    with pytest.raises(ValueError, match="several genomes: hg19, mm10"):
        read_dataset(path)
    np.testing.assert_array_equal(read_dataset(path, layer="mm10").X.toarray(), 2 * counts)


def test_another_kind_of_h5(tmp_path, counts):
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file["table"] = counts
    with pytest.raises(ValueError, match="no matrix with barcodes"):
        read_dataset(tmp_path / "other.h5")
