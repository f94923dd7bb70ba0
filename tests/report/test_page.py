import re
from dataclasses import replace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from pages import DASH, figures, part, prose, states, table
from planted import genes, modules, planted

from featsieve import CentroidEncoder, Sieve, plot, run_study, validate
from featsieve.cli.flags import with_flags
from featsieve.data.objects import dataset_of
from featsieve.study import portrait

X, Y, USEFUL = planted(60, 4)


def studied(y, X=X, size=2, **options):
    options = {"folds": 2, "resamples": 0, "n_jobs": 1} | options
    keep = range(len(X.feature_names) if y is None and hasattr(X, "y") else X.shape[1])
    return run_study(X, y, n_features_to_select=size, keep=keep, **options)  # some are targets


def test_the_page_states_the_findings(awkward):
    study = replace(awkward, notes=["Left out: id."], code="featsieve \udcff")
    text, row = prose(study.to_html()), awkward.evaluation.headline
    assert "The panel beats chance" in text
    assert f"{row.score:.1%} (95% interval {row.low:.1%} to {row.high:.1%})" in text
    assert "where chance is 25.0%" in text
    assert f"Nogueira index is {awkward.stability.stability_:.2f}" in text
    assert "Left out: id." in text
    assert "featsieve ? Random seed 0." in text
    assert ", ".join(awkward.panel["feature"]) in prose(part(study.to_html(), "verdict"))


def test_names_are_plain_text_in_every_figure(awkward):
    drawn = figures(awkward.to_html())
    classes = {"<img src=x onerror=alert(1)>", r"$\bad{$", "_control ", "白血病"}
    assert classes <= drawn["heatmap"] & drawn["map"] & drawn["confusion"]
    assert {"<script>alert(1)</script>", r"$\oops$ & 遺伝子"} <= drawn["heatmap"]
    assert "the panel" in drawn["scores"]
    assert "Sieve" not in drawn["scores"]
    assert awkward.to_html().count("<script") == 1


def test_matplotlib_settings_neither_change_the_page_nor_are_changed(awkward):
    before, page = plt.get_fignums(), awkward.to_html()
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        assert replace(awkward).to_html() == page
        assert matplotlib.rcParams["text.usetex"]
    assert plt.get_fignums() == before


def test_on_noise_the_whole_page_says_so_and_the_panels_file_too(rng, tmp_path):
    study = studied(np.arange(60) % 2, rng.normal(size=(60, 4)), None)
    text = prose(study.to_html())
    assert text.startswith("No panel was found that beats chance")
    assert "Do not rely on this one." in text
    assert figures(study.to_html()) == {}
    assert not re.search("High in|Coefficient|Sensitivity|best first|this panel|Copy all", text)
    study.write(tmp_path)
    warnings = pd.read_csv(tmp_path / "panel.csv")["warning"]
    assert set(warnings) == {"The panel is not shown to beat chance."}


def test_an_automatic_size_has_the_score_of_the_procedure_beside_those_of_the_sizes():
    X, y, _ = planted(60, 30)
    study = studied(y, X, None)
    size, page, headline = len(study.panel), study.to_html(), study.evaluation.headline
    assert prose(page).startswith(f"A panel of {size} features")
    assert "each fold chose its own size" in prose(part(page, "verdict"))
    shown = table(part(page, "scores")).set_index("Size")
    assert states(shown.loc["Each fold's own size"].iloc[0], *headline[["score", "low", "high"]])
    fixed = study.sizes.set_index("k").loc[size, ["score", "low", "high"]]
    assert states(shown.loc[f"{size} features (this panel)"].iloc[0], *fixed)
    sizes = [len(fold.panel) for fold in study.evaluation.held_out]
    assert states(shown["Adds"].iloc[-1], *sorted(set(sizes)))


def test_a_note_appears_once_in_the_words_of_its_reader():
    X, y, _ = planted(60, 30)
    study = studied(np.r_[y, y[:6]], np.r_[X, X[:6]])
    assert prose(study.to_html()).count("independent=True") == 1
    text = prose(replace(study, wording=with_flags).to_html())
    assert text.count("--independent") == 1
    assert "independent=True" not in text


def test_groups_of_features_and_of_samples_and_repeated_folds_are_explained():
    selector, groups = Sieve(2, feature_groups=[0, 0, 1, 1]), np.arange(60) // 2
    text = prose(studied(Y, size=None, selector=selector, folds=None, groups=groups).to_html())
    assert text.startswith("A panel of 2 feature groups")
    assert "in 60 samples of 30 subjects" in text
    assert "held out twice. The measures and figures count each time" in text


@pytest.mark.parametrize("ids_first", [True, False])
def test_figures_and_substitutes_show_symbols_whichever_name_is_first(ids_first, rng):
    ids, symbols = [f"ENSG{j:011}" for j in range(5)], [f"CD{j}" for j in range(5)]
    names, aliases = (ids, symbols) if ids_first else (symbols, ids)
    values = np.c_[X, X[:, USEFUL[0]] + 0.5 * rng.normal(size=60)]
    data = replace(dataset_of(pd.DataFrame(values, columns=names), Y), aliases=np.array(aliases))
    page = studied(None, data, 3).to_html()
    assert sum(text.startswith("CD") for text in figures(page)["heatmap"]) == 3
    assert {text[:2] for text in table(part(page, "panel"))["Substitutes"]} == {"CD", DASH}


def test_a_site_where_the_threshold_fails_is_marked(rng):
    site, y = np.repeat(list("abcd"), 30), np.arange(120) % 2
    X = rng.normal(size=(120, 3)) + 4 * (y * (site != "d"))[:, None]
    page = studied(y, X, cohort=site, folds=None).to_html()
    assert table(part(page, "cohorts"))["Cohort"].tolist() == ["a", "b", "c", "d fails"]


def test_a_pair_is_named_and_drawn(rng):
    X = genes(rng.normal(size=(100, 6)))
    X = pd.concat([X, -X], ignore_index=True)  # so that neither has an effect by chance
    page = studied(pd.Series(X["g1"] * X["g4"], name="fat"), X, independent=True).to_html()
    shown = table(part(page, "panel")).set_index("Feature")
    assert shown["Acts"].to_dict() == {"g1": "only with g4", "g4": "only with g1"}
    assert {"g1", "g4", "mean fat"} <= figures(page)["interaction"]


def test_a_factor_of_a_product_has_no_odds_ratio(rng):
    X = genes(rng.normal(size=(150, 3)))
    study = studied(X["g0"] * X["g1"] + X["g2"] + rng.normal(size=150) / 3 > 0, X, 3)
    ratios = table(part(study.to_html(), "coefficients")).set_index("Term")["Odds ratio"]
    assert (ratios[["g0", "g1", "g2"]] == DASH).tolist() == [True, True, False]
    assert study.coefficients.set_index("term").loc[["g0", "g1"], "odds_ratio"].isna().all()


def test_a_feature_with_one_missing_value_is_not_measured_in_all():
    X, y, useful = planted(400, 4)
    X[0, useful] = np.nan
    assert set(table(part(studied(y, X).to_html(), "panel"))["Measured"]) <= {"99.7%", "99.8%"}


def test_the_example_suits_small_units_and_a_harmonised_centre_is_zero():
    y, site = pd.Series(1e-7 * X.sum(axis=1), name="molar"), np.arange(60) // 20
    study = studied(y, size=4, cohort=site, harmonize=True, folds=None, estimator="linear")
    page = study.to_html()
    assert ", allowing for the cohorts." in prose(part(page, "panel"))
    assert set(table(part(page, "coefficients"))["Centre"]) == {"0", DASH}
    stated = float(re.search("molar: (\\S+)\\.$", prose(part(page, "example")))[1])
    assert float(table(part(page, "example")).iloc[-1, -1]) == pytest.approx(stated, abs=1e-12)


def test_without_a_target_chance_is_drawn_for_each_size_and_no_rival_gets_trees():
    study = studied(None, modules(400), task="unsupervised")
    (line,) = [one for one in plot.score_by_k(study.evaluation).lines if one.get_ls() == ":"]
    assert line.get_ydata() == pytest.approx(study.sizes["chance"])
    assert "nonlinear" not in prose(part(study.to_html(), "comparisons"))
    plt.close()


def test_trees_have_no_formula():
    text = prose(part(studied(Y, estimator="trees").to_html(), "model"))
    assert "boosted trees" in text
    assert "no formula" in text


@pytest.mark.parametrize(
    ("used", "title"), [(True, "the panel and the covariates"), (False, "the panel alone")]
)
def test_with_covariates_each_figure_says_which_model_it_is_of(used, title, rng):
    y = pd.DataFrame({"dead": rng.random(60) < 0.8, "months": np.exp(X[:, 0])}).astype(float)
    age = pd.DataFrame({"age": rng.normal(size=60)})
    page = studied(y, task="survival", covariates=age, use_covariates=used).to_html()
    drawn = figures(page)
    assert all(title in drawn[name] for name in ("kaplan-meier", "calibration", "net-benefit"))
    assert {"months", "at risk", "lower", "higher"} <= drawn["kaplan-meier"]
    assert "without the covariates" in drawn["scores"]
    assert f"predicts from {title}." in prose(part(page, "predictions"))


def test_a_large_study_draws_a_sample_and_fits_its_map_only_for_the_page(monkeypatch):
    monkeypatch.setattr(portrait, "MOST_ROWS", 80)
    monkeypatch.setattr(portrait, "MOST_MAPPED", 40)
    fitted, fit = [], CentroidEncoder.fit
    monkeypatch.setattr(
        CentroidEncoder, "fit", lambda e, X, y: fitted.append(len(y)) or fit(e, X, y)
    )
    X, y, _ = planted(200, 6)
    study = studied(y, X, 3)
    assert fitted == []
    text = prose(study.to_html())
    assert fitted == [40]
    assert "It shows 80 of the samples" in text
    assert "The points are 40 samples" in text


@pytest.mark.parametrize(
    ("task", "y", "phrase", "label"),
    [
        ("regression", pd.Series(X[:, 0], name="age"), "to predict age.", "observed"),
        ("regression", np.tile(X, 2), "first 6 of the 8 targets", "y5"),
        ("multilabel", (X[:, :2] > 0).astype(int), "the ROC AUC was", "true positive rate"),
        ("survival", np.c_[np.exp(X[:, 0]), Y > 0], "the concordance was", "time"),
        ("classification", Y > 1, "the sensitivity was", "net benefit"),
        ("unsupervised", None, "with no target", "samples, along the panel's main trend"),
    ],
)
def test_each_kind_of_target_gets_its_own_evidence(task, y, phrase, label):
    page = studied(y, modules(400) if y is None else X, task=task, folds=3).to_html()
    assert phrase in prose(page)
    assert label in set.union(*figures(page).values())
    assert not {"nan", "unknown", "None"} & set(prose(page).split())


def test_a_validation_without_a_failed_probe_works_its_example_without_it():
    X, y, _ = planted(120, 5)
    model = studied(y[:80], genes(X[:80]), 3).model
    failed = model.panel_names_[2]
    page = validate(model.without(failed), genes(X[80:]).drop(columns=failed), y[80:]).to_html()
    assert table(part(page, "example")).set_index("Term").loc[failed, "Value"] == DASH
