import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from featsieve import select_markers

anndata = pytest.importorskip("anndata")


@pytest.fixture
def cells(rng):
    kind = np.arange(150) % 3
    rates = np.full((150, 40), 0.5) + 12 * (kind[:, None] + 5 == np.arange(40))
    obs = {"kind": pd.Categorical(np.array(["B", "T", "NK"])[kind]), "donor": np.arange(150) // 25}
    counts = sparse.csr_matrix(rng.poisson(rates).astype(np.float32))
    data = anndata.AnnData(counts, layers={"noise": rng.normal(size=(150, 40))})
    data.obs = pd.DataFrame(obs, data.obs_names)
    data.obs.loc["0", "kind"] = np.nan
    data.var_names = [f"gene{j}" for j in range(40)]
    return data


@pytest.mark.parametrize("backed", [None, "r"])
def test_markers_are_written_so_that_the_file_still_saves(cells, tmp_path, backed):
    cells.write_h5ad(tmp_path / "in.h5ad")
    data = anndata.read_h5ad(tmp_path / "in.h5ad", backed=backed)
    select_markers(data, "kind", n_features_to_select=3, groups="donor", key_added="m")
    data.to_memory().write_h5ad(tmp_path / "out.h5ad")
    back = anndata.read_h5ad(tmp_path / "out.h5ad")
    assert set(back.uns["m"]["panel"]) == {"gene5", "gene6", "gene7"}
    assert set(back.var_names[back.var["m_selected"]]) == {"gene5", "gene6", "gene7"}
    assert back.var.loc[back.uns["m"]["panel"], "m_rank"].tolist() == [1, 2, 3]
    assert back.uns["m"]["table"].set_index("feature").loc["gene6", "high_in"] == "T"
    assert back.uns["m"]["params"]["normalized"]
    assert (back.X != cells.X).nnz == 0


def test_a_layer_and_constraints_by_name(cells):
    select_markers(cells, "kind", n_features_to_select=2, layer="noise", include=["gene30"])
    assert cells.uns["featsieve"]["panel"][0] == "gene30"
    assert not cells.uns["featsieve"]["params"]["normalized"]
    with pytest.raises(ValueError, match="obs has no column 'type'"):
        select_markers(cells, "type")


def test_cells_are_read_as_the_command_line_reads_them(cells):
    cells.X.data[0] = np.nan
    cells.obs["kind"] = ["nan"] * 15 + [""] * 15 + cells.obs["kind"].tolist()[30:]
    cells.var_names = [*cells.var_names[:5], "D", "D", *cells.var_names[7:]]
    select_markers(cells, "kind", n_features_to_select=3)
    found = cells.uns["featsieve"]
    assert set(found["panel"]) == {"D (1)", "D (2)", "gene7"}
    assert set(found["table"]["high_in"]) == {"B", "T", "NK"}
    assert found["params"]["normalized"]


def test_raw_can_have_more_genes_than_var(cells):
    cells.raw = cells
    fewer = cells[:, 6:].copy()
    select_markers(fewer, "kind", n_features_to_select=3, layer="raw")
    assert set(fewer.uns["featsieve"]["panel"]) == {"gene5", "gene6", "gene7"}
    assert set(fewer.var_names[fewer.var["featsieve_selected"]]) == {"gene6", "gene7"}
