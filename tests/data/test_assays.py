"""Several files of measurements, and several sample sheets."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from featsieve.data.reading import read_dataset

IDS = [f"S{number}" for number in range(20)]


@pytest.fixture
def rna(rng):
    return pd.DataFrame(rng.normal(size=(20, 3)).round(2), IDS, ["TP53", "MYC", "CD4"])


@pytest.fixture
def protein(rng):
    return pd.DataFrame(rng.normal(size=(20, 2)).round(2), IDS, ["CD4", "CRP"])


@pytest.fixture
def samples():
    return pd.DataFrame({"sample": IDS, "status": ["ill", "well"] * 10})


@pytest.fixture
def files(save, rna, protein):
    return [save(rna.T.to_csv(sep="\t"), "rna.tsv"), save(protein[:1:-1].to_csv(), "protein.csv")]


def test_assays_are_joined_by_id(save, files, samples, rna, protein):
    data = read_dataset(files, labels=save(samples, "samples.csv"))
    np.testing.assert_array_equal(data.X, np.hstack([rna, protein])[2:])
    assert list(data.feature_names) == ["TP53", "MYC", "rna:CD4", "protein:CD4", "CRP"]
    assert list(data.assays) == ["rna"] * 3 + ["protein"] * 2
    assert list(data.y) == list(samples["status"][2:])
    assert "Set aside 2 samples that protein lacks: S0, S1." in data.notes


def test_the_labels_can_be_in_any_of_the_files(save, rna, protein, samples):
    labelled = protein.assign(status=samples["status"].to_numpy())[::-1]
    files = [save(rna.T.to_csv(), "rna.csv"), save(labelled.to_csv(), "protein.csv")]
    data = read_dataset(files, target="status", exclude=["protein:CD4"])
    np.testing.assert_array_equal(data.X, np.hstack([rna, protein[["CRP"]]]))
    assert list(data.y) == list(samples["status"])


def test_each_assay_can_have_its_own_ids_in_the_sheet(save, rna, protein, samples):
    runs = [f"run{number}" for number in range(20)][::-1]
    files = [save(rna.to_csv(), "rna.csv"), save(protein.set_axis(runs)[::-1].to_csv(), "ms.csv")]
    data = read_dataset(files, labels=save(samples.assign(run=runs), "s.csv"), target="status")
    np.testing.assert_array_equal(data.X, np.hstack([rna, protein]))


def test_new_files_give_the_features_of_a_panel(save, rna, protein):
    files = [save(protein.to_csv(), "protein_2.csv"), save(rna.T.to_csv(), "new_rna.csv")]
    wanted = ["rna:CD4", "CRP", "protein:CD4", "MYC"]
    expected = np.c_[rna["CD4"], protein["CRP"], protein["CD4"], rna["MYC"]]
    np.testing.assert_array_equal(read_dataset(files, only=wanted).X, expected)
    np.testing.assert_array_equal(read_dataset(files[1], only=wanted[:1]).X, rna[["CD4"]])
    files = [save(protein.to_csv(), "a.csv"), save(rna.T.to_csv(), "b.csv")]
    with pytest.raises(ValueError, match="name the files with `assay`"):
        read_dataset(files, only=wanted)
    data = read_dataset(files, only=wanted, assay=["protein", "rna"])
    np.testing.assert_array_equal(data.X, expected)


def test_a_sparse_assay_beside_a_dense_one(tmp_path, save, rna, protein):
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame(index=pd.Index(IDS, dtype=object))
    cells = anndata.AnnData(
        obs=obs, X=sparse.csr_matrix(rna * 0), layers={"n": sparse.csr_matrix(rna)}
    )
    cells.write_h5ad(tmp_path / "rna.h5ad")
    data = read_dataset([tmp_path / "rna.h5ad", save(protein.to_csv())], layer="n")
    np.testing.assert_array_equal(data.X.toarray(), np.hstack([rna, protein]))


@pytest.mark.parametrize(
    ("message", "spoil"),
    [
        ("No sample is in every file", lambda p: p.add_prefix("x", axis=0).to_csv()),
        ("several samples for S0", lambda p: pd.concat([p, p[:1]]).to_csv(index_label="id")),
        ("'protein' has none", lambda p: p),
        ("In protein: Column 'CRP' holds", lambda p: p.assign(CRP=["x", *p["CRP"][1:]]).to_csv()),
    ],
)
def test_assays_that_do_not_fit_stop_the_run(save, rna, protein, message, spoil):
    with pytest.raises(ValueError, match=message):
        read_dataset([save(rna.to_csv(), "rna.csv"), save(spoil(protein), "protein.csv")])


def test_sheets_are_joined_by_any_id_they_share(save, files, samples):
    by_sample = save(samples[["sample"]].assign(patient=[f"p{j // 2}" for j in range(20)]), "a.csv")
    patients = pd.DataFrame({"PATIENT_ID": [f"p{j}" for j in range(10)], "arm": list("AB") * 5})
    for labels in (
        [by_sample, save(patients[::-1], "b.csv")],
        [save(patients, "c.csv"), by_sample],
    ):
        assert list(read_dataset(files[0], labels=labels, target="arm").y) == list("AABB") * 5


def test_a_column_of_a_sheet_cannot_be_kept(save, files, samples):
    labels = save(samples.assign(age=40), "samples.csv")
    with pytest.raises(ValueError, match="as a further file"):
        read_dataset(files[0], labels=labels, target="status", keep=["age"])


def test_sheets_with_the_same_headings_add_samples(save, files, samples):
    labels = [save(samples[8:], "a.csv"), save(samples[:10], "b.csv")]
    assert list(read_dataset(files[0], labels=labels).y) == list(samples["status"])


def test_sheets_that_disagree_stop_the_run(save, files, samples):
    labels = [save(samples, "a.csv"), save(samples.assign(status="ill", age=40), "b.csv")]
    with pytest.raises(ValueError, match="disagree on 'status' for S1"):
        read_dataset(files[0], labels=labels, target="status")
