import pickle
import re
from base64 import b64decode
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from planted import modules, planted

from featsieve import PanelModel, Sieve
from featsieve.evaluation.findings import Findings
from featsieve.report.page import render_report

X, Y, _ = planted(60, 4)


def studied(selector, y, X=X, cv=2, **options):
    model, columns = (
        PanelModel(selector, random_state=0),
        range(X.shape[1]),
    )  # some targets are columns
    return Findings.of(model, X, y, cv=cv, n_jobs=1, keep=columns, **options)


def rendered(findings):
    return render_report(findings, notes=["Left out: id."], command="featsieve \udcff", seed=7)


def prose(page):
    return " ".join(
        unescape(
            re.sub(r"<[^>]*>", "", page.partition("<main>")[2].partition("</main>")[0])
        ).split()
    )


def figures(page):
    """The texts in each figure."""
    images = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', page)
    trees = [ElementTree.fromstring(b64decode(image)) for image in images]
    return [{text.text for text in tree.findall(".//{*}text")} for tree in trees]


@pytest.fixture(scope="module")
def page(awkward):
    return rendered(awkward)


def test_the_page_states_the_findings(page, awkward):
    text, row = prose(page), awkward.evaluation.headline
    assert "The panel beats chance" in text
    assert f"{row.score:.1%} (95% interval {row.low:.1%} to {row.high:.1%})" in text
    assert "where chance is 25.0%" in text
    assert f"Nogueira index is {awkward.stability.stability_:.2f}" in text
    assert ("one of many" in text) == (awkward.stability.stability_ < 0.4)
    assert "Left out: id." in text
    assert "featsieve ? Random seed 7." in text


def test_names_are_plain_text_in_every_figure(page):
    confusion, _, heatmap, embedding = figures(page)
    classes = {"<img src=x onerror=alert(1)>", r"$\bad{$", "_control ", "白血病"}
    assert classes <= heatmap & embedding & confusion
    assert {"<script>alert(1)</script>", r"$\oops$ & 遺伝子"} <= heatmap
    assert page.count("<script") == 1


def test_matplotlib_settings_neither_change_the_page_nor_are_changed(page, awkward):
    before = plt.get_fignums()
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        assert rendered(awkward) == page
        assert matplotlib.rcParams["text.usetex"]
    assert plt.get_fignums() == before


def test_on_noise_the_whole_page_says_so(rng):
    page = rendered(studied(Sieve(cv=2), np.arange(60) % 2, rng.normal(size=(60, 4))))
    text = prose(page)
    assert text.startswith("No panel was found that beats chance")
    assert "that were tried. Do not rely on this one." in text
    assert text.count("not clearly different") == 4
    assert figures(page) == []
    assert not re.search("High in|Coefficient|Sensitivity|best first|★", text)


def test_an_automatic_size_is_scored_and_marked_as_it_is_delivered():
    X, y, _ = planted(60, 30)
    findings = studied(Sieve(cv=2), y, X)
    size, text = len(findings.panel), prose(rendered(findings))
    rows = findings.verdict.tried.set_index(["auto_k", "k"])["score"]
    assert size not in (1, 2, 5, 10, 20)
    assert text.startswith(f"A panel of {size} features")
    assert f"accuracy was {rows[False, size]:.1%}" in text
    assert f"{size} features ★ {rows[False, size]:.1%}" in text
    assert f"at the median, the score was {rows[True].item():.1%}" in text
    next_up = ", ".join(findings.model.selector_.panel_names(5)[size:])
    assert re.search(rf"5 features {rows[False, 5]:.1%} \(.*?\) {next_up} 10 features", text)


def test_a_weak_headline_is_not_saved_by_other_sizes(awkward):
    evaluation = pickle.loads(pickle.dumps(awkward.evaluation))
    evaluation.summary = evaluation.summary.assign(beats_chance=evaluation.summary["k"] == 20)
    evaluation.headline = evaluation.summary.loc[evaluation.headline.name]
    text = prose(rendered(replace(awkward, evaluation=evaluation)))
    assert "this size does not clearly beat chance. Panels of another size do: 20." in text
    assert "not by enough to allow for the 6 panels" in text


def test_one_split_has_an_interval_from_its_samples():
    findings = studied(Sieve(2), X[:, 0], cv=[(np.arange(40), np.arange(40, 60))])
    text = prose(rendered(findings))
    assert "20 of the 60 samples were held out" in text
    assert "1 split into training and held-out samples" in text
    assert 0 < findings.evaluation.headline["low"] < findings.evaluation.headline["score"]
    assert not {"nan", "unknown"} & set(text.split())


def test_groups_of_features_and_of_samples_and_repeated_folds_are_explained():
    selector = Sieve(2, feature_groups=[0, 0, 1, 1])
    text = prose(rendered(studied(selector, Y, cv=None, groups=np.arange(60) // 2)))
    assert text.startswith("A panel of 2 feature groups")
    assert "in 60 samples of 30 subjects" in text
    assert "held out twice. The measures and figures count each time" in text


@pytest.mark.parametrize(
    ("task", "y", "phrase", "n_figures", "label"),
    [
        ("regression", pd.Series(X[:, 0], name="age"), "to predict age.", 3, "observed"),
        ("regression", np.tile(X, 2), "first 6 of the 8 targets", 8, "y5"),
        ("multilabel", (X[:, :2] > 0).astype(int), "the ROC AUC was", 3, "true positive rate"),
        (
            "survival",
            np.c_[np.exp(X[:, 0]), Y > 0],
            "the concordance was",
            3,
            "time, and numbers at risk",
        ),
        ("classification", Y > 1, "the sensitivity was", 5, "net benefit"),
        ("unsupervised", None, "with no target", 2, "samples, along the panel's main trend"),
    ],
)
def test_each_kind_of_target_gets_its_own_evidence(task, y, phrase, n_figures, label):
    table = modules(400) if y is None else X
    page = rendered(studied(Sieve(2, task=task), y, table, cv=3))
    assert phrase in prose(page)
    assert len(figures(page)) == n_figures
    assert label in set.union(*figures(page))
