"""Panels for cells, from end to end."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from simulated_cells import GENES, LINEAGES, annotated, counts_and_types
from sklearn.metrics import balanced_accuracy_score

from featsieve import (
    PanelModel,
    Sieve,
    evaluate,
    load,
    read_dataset,
    run_study,
    save,
    select_markers,
)
from featsieve.cli import main

anndata = pytest.importorskip("anndata")
QUICK = {"folds": 2, "resamples": 0, "n_jobs": 1, "estimator": "linear"}


@pytest.fixture(scope="module")
def study():
    counts, types = counts_and_types()
    labels = pd.DataFrame({"lineage": types.map(LINEAGES), "type": types})
    sieve = Sieve(8, min_markers=2, exclude="HLA-*", regularisation="medium")
    return run_study(counts, labels, selector=sieve, max_share=0.25, **QUICK)


def test_the_saved_model_reads_its_own_assay_at_any_sensitivity(study, tmp_path, rng):
    study.write(tmp_path)
    model = load(tmp_path / "model.featsieve")
    counts, types = counts_and_types(seed=1)
    assay = counts[model.panel_names_]
    assert sorted(model.required_names_) == sorted(assay)
    np.testing.assert_array_equal(model.predict_proba(assay), study.model.predict_proba(counts))
    for share, least in ((1, 0.95), (0.5, 0.85), (0.2, 0.65)):
        thinned = pd.DataFrame(rng.binomial(assay.astype(int), share), columns=assay.columns)
        assert np.mean(model.predict(thinned) == types) > least
    assert {"mean_expression", "detection_rate"} <= set(pd.read_csv(tmp_path / "panel.csv"))
    assert pd.read_csv(tmp_path / "types.csv")["markers"].str.count(";").tolist() == [1] * 4


def test_a_study_describes_each_type_and_gene(study):
    counts, types = counts_and_types()
    panel, predicted = study.panel.set_index("feature"), study.predictions["prediction"]
    assert not {"LOUD", "FAINT", "HLA-A", "HLA-B"} & set(panel.index)
    detection = (counts[panel.index] > 0).groupby(types).mean().max()
    np.testing.assert_allclose(panel["detection_rate"], detection, rtol=1e-6)
    assert panel["best_type"].tolist() == [gene.split("-")[0] for gene in panel.index]
    np.testing.assert_allclose(study.types["recall"], (predicted == types).groupby(types).mean())
    scores = study.conditions.set_index("condition")["balanced_accuracy"]
    assert scores["as measured"] == pytest.approx(study.evaluation.headline["score"])
    by_lineage = balanced_accuracy_score(types.map(LINEAGES), predicted.map(LINEAGES))
    assert scores["by lineage"] == pytest.approx(by_lineage)
    assert scores["as measured"] > scores["half the counts"] > scores["a fifth of the counts"] > 0.6
    assert 0 < study.neighbours_kept < 1
    assert "over 25% of any class" in study.methods
    assert "Dot plot" in study.to_html()
    assert "rests on sequencing depth" not in study.verdict


def test_a_held_out_score_owes_nothing_to_genes_outside_the_panel(rng):
    counts, types = counts_and_types()
    other = counts.assign(g1=counts["g1"] + 500 * (types == "CD8"))
    settings = {"baselines": (), "cv": 2, "n_jobs": 1, "random_state": 0, "estimator": "linear"}
    panel = ["B-1", "NK-1", "g2", "g3"]

    def score(table, normalize):
        result = evaluate(panel, table, types, normalize=normalize, independent=True, **settings)
        return result.headline["score"]

    assert score(other, "panel") == score(counts, "panel") == score(counts, "auto")
    assert score(other, "library") > score(counts, "library") + 0.05


def test_one_gene_is_more_than_a_ratio_and_a_cell_without_counts_is_typed(rng):
    high = np.arange(300) % 2
    counts = rng.poisson(np.c_[2 + 20 * high, np.full((300, 20), 8)])
    model = PanelModel(Sieve(1, search="linear"), "linear", normalize="panel", random_state=0)
    assert model.fit(counts, high).score(counts, high) > 0.95
    assert model.predict(np.zeros((1, 21))).tolist() == [0]


def test_types_that_differ_only_in_depth_are_called_out(rng):
    deep = np.arange(400) % 2
    counts = rng.poisson(np.outer(1 + 4 * deep, np.full(40, 0.25)))
    study = run_study(counts, deep, selector=Sieve(10, search="linear"), **QUICK)
    assert "rests on sequencing depth" in study.verdict
    assert study.conditions["balanced_accuracy"].iloc[-1] < 0.6


def test_the_command_takes_lists_prices_limits_and_levels(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    annotated().write_h5ad("cells.h5ad")
    (tmp_path / "base.txt").write_text("hla-b\nENSG00020\n")
    options = "--include @base.txt --include base --exclude HLA-* --exclude XIST --costs price"
    design = "--max-share 0.25 --min-markers 1 --variation 0.2 -k 7 --jobs 1"
    main(f"select cells.h5ad -t lineage -t type {options} {design}".split())
    out, notes = capsys.readouterr()
    symbols = [line.split("\t")[-1] for line in out.splitlines()[1:]]
    assert symbols[:4] == ["HLA-B", "g4", "g1", "g2"]
    assert sorted(symbols[4:]) == ["B-3", "CD8-3", "NK-3"]
    assert "--exclude holds 'XIST'" in notes
    assert "(see --min-detection)" in notes


def test_an_earlier_panel_is_extended_and_not_replaced(study, tmp_path):
    study.write(tmp_path)
    sieve = Sieve(10, include=f"@{tmp_path / 'panel.csv'}", search="linear")
    extended = run_study(*counts_and_types(), selector=sieve, **QUICK)
    assert extended.panel["feature"][:8].tolist() == study.panel["feature"].tolist()
    assert "include='@panel.csv'" in extended.code
    with pytest.raises(ValueError, match=r"panel\.csv"):
        extended.write(tmp_path, force=True)


def test_markers_go_by_symbols_and_are_laid_out_for_scanpy(tmp_path):
    cells = annotated()
    cells.obs["type"] = cells.obs["type"].cat.rename_categories({"NK": "NK/ILC"})
    design = {"include": "base", "exclude": "HLA-*", "costs": "price", "max_share": 0.25}
    select_markers(
        cells, ["type", "lineage"], n_features_to_select=6, gene_symbols="symbol", folds=2, **design
    )
    cells.write_h5ad(tmp_path / "cells.h5ad")
    found = anndata.read_h5ad(tmp_path / "cells.h5ad").uns["featsieve"]
    assert list(found["panel"][:2]) == ["g1", "g2"]
    assert {kind: list(genes) for kind, genes in found["markers"].items()} == {
        "B": ["B-3"],
        "CD4": ["CD4-3"],
        "CD8": ["CD8-3"],
        "NK|ILC": ["NK-3"],
    }
    assert found["params"]["groupby"] == "type"
    assert found["names"]["NK/ILC"][0] == cells.var_names[GENES.index("NK-3")]
    assert found["logfoldchanges"]["B"][0] > 1
    assert (found["types"]["recall"] > 0.6).all()
    assert "a fifth of the counts" in found["held_out"]["condition"].tolist()


def test_a_type_without_markers_is_named():
    cells = annotated()
    with pytest.warns(UserWarning, match=r"for CD8 \(0\)"):
        select_markers(cells, "type", gene_symbols="symbol", exclude="CD8-*", min_markers=1)


@pytest.mark.parametrize("groups", [["B", "NK"], ["B"], "B", "all", "type"])
def test_scanpys_groups_are_refused(groups):
    with pytest.raises(ValueError, match="as in scanpy, a list of clusters"):
        select_markers(annotated(40), "type", groups=groups)


def test_types_without_a_subtype_stay_in_the_panel(tmp_path):
    counts, types = counts_and_types()
    is_divided = types.str.startswith("CD")
    labels = {"kind": types.mask(is_divided, "T"), "subtype": types.where(is_divided)}
    adata = anndata.AnnData(counts.rename(index=str), pd.DataFrame(labels).rename(index=str))
    select_markers(adata, list(labels), n_features_to_select=4)
    found = adata.uns["featsieve"]
    assert found["types"].set_index("type")["size"].to_dict() == types.value_counts().to_dict()
    assert adata.obs[found["params"]["groupby"]].tolist() == types.tolist()

    counts.assign(**labels).to_csv(tmp_path / "cells.csv", index=False)
    data = read_dataset(tmp_path / "cells.csv", target=list(labels))
    assert data.y["subtype"].tolist() == types.tolist()


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
def test_a_repeated_name_is_excluded_in_every_place():
    counts, types = counts_and_types()
    adata = anndata.AnnData(counts.rename(index=str), types.to_frame("type").rename(index=str))
    adata.var_names = [gene.replace("B-2", "B-1") for gene in GENES]
    select_markers(adata, "type", n_features_to_select=12, exclude="B-1")
    assert sorted(adata.var["featsieve_rank"]["B-1"]) == [59, 60]
    with pytest.raises(ValueError, match="Choose among them"):
        select_markers(adata, "type", include="B-1")


def test_a_gene_cannot_be_named_as_both_included_and_excluded(tmp_path):
    counts, types = counts_and_types()
    adata = anndata.AnnData(counts.rename(index=str), types.to_frame("type").rename(index=str))
    adata.write_h5ad(tmp_path / "cells.h5ad")
    with pytest.raises(ValueError, match="'LOUD' is both included and excluded"):
        read_dataset(tmp_path / "cells.h5ad", target="type", include=["LOUD"], exclude=["LOUD"])


@pytest.mark.filterwarnings("always:`candidates`")
def test_candidates_bound_the_panel_and_the_others_still_give_the_depth(tmp_path, capsys):
    annotated().write_h5ad(tmp_path / "cells.h5ad")
    (tmp_path / "list.txt").write_text("B-3\nNK-3\nXIST\n")
    options = f"--candidates @{tmp_path}/list.txt --candidates CD?-3 -k 4 --jobs 1"
    main(f"select {tmp_path}/cells.h5ad -t type {options}".split())
    out, notes = capsys.readouterr()
    assert {line.split("\t")[-1] for line in out.splitlines()[1:]} == {f"{t}-3" for t in LINEAGES}
    assert "--candidates holds 'XIST'" in notes

    counts, types = counts_and_types()
    for lists, total in [({"candidates": "*-3"}, counts), ({"exclude": "g*"}, counts.iloc[:, :16])]:
        model = PanelModel(Sieve(2, **lists), "linear", normalize="library").fit(counts, types)
        assert model.usual_depths_.iloc[0] == pytest.approx(total.sum(axis=1).median())


def test_crowding_is_named_with_a_limit_that_ends_it_and_the_cost():
    counts, types = counts_and_types()
    counts["LOUD"] += (counts.sum(axis=1) * types.map({"B": 2, "NK": 1}).fillna(0.4)).round()
    sieve = Sieve(12, search="linear")
    crowding = run_study(counts, types, selector=sieve, **QUICK).typing.crowding
    limited = run_study(counts, types, selector=sieve, max_share=crowding.max_share, **QUICK)
    assert crowding.genes == ["LOUD"]
    assert "LOUD" not in limited.panel["feature"].tolist()
    assert limited.typing.crowding is None
    assert crowding.scores[1] == pytest.approx(limited.evaluation.headline["score"], abs=0.02)


def test_a_failed_probe_is_missing_whether_absent_or_zero(study, tmp_path, capsys):
    counts, types = counts_and_types()
    study.write(tmp_path)
    genes = study.typing.genes.set_axis(study.panel["feature"])
    gene, model = genes["loss_without"].idxmax(), study.model
    calls = model.without(gene).predict(counts.drop(columns=gene))
    lost = model.score(counts, types) - balanced_accuracy_score(types, calls)
    assert genes.loc[gene, "loss_without"] == pytest.approx(lost)
    assert lost > 0

    for assay in (counts.drop(columns=gene), counts.assign(**{gene: 0})):
        assay.to_csv(tmp_path / "assay.csv", index=False)
        main(f"apply {tmp_path} {tmp_path}/assay.csv --without {gene.lower()}".split())
        table = pd.read_csv(io.StringIO(capsys.readouterr().out), sep="\t")
        assert table["prediction"].tolist() == calls.tolist()
        assert (table["missing values"] == 1).all()
    with pytest.raises(ValueError, match="leaves nothing of the panel"):
        model.without(model.panel_names_)


def test_a_saved_model_flags_a_type_that_it_never_saw(tmp_path):
    (counts, types), (new, _) = counts_and_types(1200), counts_and_types(1200, seed=1)
    known = types != "NK"
    model = PanelModel(Sieve(20, search="linear"), "linear", normalize="panel", random_state=0)
    save(model.fit(counts[known], types[known]), tmp_path / "model.featsieve")
    flags = load(tmp_path / "model.featsieve").predict_table(new)["unfamiliar"]
    assert flags[~known].mean() > 0.5
    assert flags[known].mean() <= 0.06


def test_every_confusion_is_shown_however_rare(study):
    _, types = counts_and_types()
    wrong = study.predictions["prediction"].to_numpy() != types
    assert study.types["confused_with"].map(bool).tolist() == wrong.groupby(types).any().tolist()


def test_the_page_on_types_says_what_the_tables_do():
    counts, types = counts_and_types()
    study = run_study(counts, types, selector=Sieve(9, exclude="CD8-*"), **QUICK)
    section = re.search(r'<section id="types">.*?</section>', study.to_html(), re.DOTALL)[0]
    rows = [re.findall(r"<t[hd].*?</t[hd]>", row, re.DOTALL) for row in section.split("<tr>")]
    rows = [[" ".join(re.sub("<.*?>", "", cell).split()) for cell in row] for row in rows]
    shown = {row[0]: row[1:] for row in rows if row}
    for row in study.types.itertuples():
        recall, markers, confusions = shown[row.type]
        assert recall == f"{row.recall:.0%}"
        assert confusions == (", ".join(row.confused_with) or "No other type")
        if row.type == "CD8":
            assert f"None of its own. Compared with the nearest type, {row.nearest_type}" in markers
            assert markers.endswith(f"less {', '.join(row.lower_than_nearest)}.")
        else:
            assert markers == ", ".join(row.markers)
    worst = study.typing.genes["loss_without"].idxmax()
    gene, lost = study.panel["feature"][worst], study.typing.genes["loss_without"][worst]
    assert shown[gene][0] == f"{100 * lost:.1f}"
