"""Lists, costs, limits, markers, hierarchies and variation."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from simulated_cells import GENES, counts_and_types
from sklearn.feature_selection import f_classif

from featsieve import Baseline, ExpressionLimits, PanelModel, Sieve, load, save
from featsieve.cells.expression import Expression
from featsieve.cells.trial import neighbours_kept
from featsieve.checks.cells import behave_as_cells
from featsieve.selectors.profiles import NO_CLASS, Profiles
from featsieve.tasks.classification import Classes
from featsieve.tasks.hierarchy import finest_level

COUNTS, TYPES = counts_and_types()
DEPTHS = COUNTS.sum(axis=1)
LOGS = np.log1p(COUNTS.div(DEPTHS, axis=0) * DEPTHS.median())


def fitted(size, X=LOGS, y=TYPES, **settings):
    return Sieve(size, search="linear", random_state=0, **settings).fit(X, y)


def outside(table, types=TYPES, **limits):
    return [GENES[j] for j in ExpressionLimits(**limits).outside(table, Classes.of(types))]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("base.txt", "\ufeff# the vendor's\r\ng7 \r\n\r\ng3\r\n"),
        ("base.csv", "probes,Gene\n8,g7\n6,g3\n"),
        ("base.txt", "gene_symbol\ng7\ng3\n"),
        ("base.csv", ",0\n0,g7\n1,g3\n"),
        ("base.csv", "g7,g3\n"),
    ],
)
def test_a_file_lists_what_is_included(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    for include in (f"@{tmp_path / name}", tmp_path / name):
        assert fitted(3, include=include).panel_names()[:2].tolist() == ["g7", "g3"]


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("include", "XIST\ng3\n", "holds 'XIST'"),
        ("include", ",XIST\n", "holds 'XIST'"),
        ("costs", "g7,1OO\ng3,100\n", "'g7' needs a cost"),
        ("costs", "price,gene\n100,g3\n", "features, then costs"),
    ],
)
def test_no_line_of_a_list_is_lost(tmp_path, option, text, message):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        fitted(3, **{option: tmp_path / "list.csv"})


def test_masks_of_numbers_with_gaps_or_of_other_genes():
    with pytest.raises(ValueError, match="For a mask, give true or false"):
        fitted(3, exclude=(LOGS.columns == "LOUD").astype(int))
    mask = pd.Series({"LOUD": True, "XIST": True, "g1": None, "g2": False}, dtype="boolean")
    with pytest.warns(UserWarning, match="holds 'XIST'"):
        assert set(GENES) - set(fitted(59, exclude=mask).panel_names()) == {"LOUD"}
    with pytest.raises(ValueError, match=r"Did you mean '@base\.txt'"):
        fitted(3, include="base.txt")


def test_patterns_and_masks_exclude_all_but_what_is_included():
    mask = pd.Series(LOGS.columns.str.startswith("HLA"), GENES)
    for exclude in ("HLA-*", mask.to_numpy(), mask[::-1]):
        sieve = fitted(59, exclude=exclude, include="HLA-B")
        assert set(GENES) - set(sieve.panel_names()) == {"HLA-A"}
    with pytest.raises(ValueError, match="both included and excluded"):
        fitted(3, exclude="HLA-B", include="HLA-*")
    with pytest.raises(ValueError, match="mask of 2 values"):
        fitted(3, exclude=[True, False])


def test_absent_names_stop_only_include():
    with pytest.warns(UserWarning, match=r"2 names that no feature has: XIST, MT-\*"):
        assert fitted(59, exclude=["XIST", "LOUD", "MT-*"]).ranking_[GENES.index("LOUD")] == 60
    with pytest.raises(ValueError, match="2 names that no feature has: XIST, ACTB"):
        fitted(3, include=["XIST", "LOUD", "ACTB"])


@pytest.mark.parametrize("task", ["regression", "unsupervised"])
def test_a_long_base_panel_is_complemented(monkeypatch, rng, task):
    monkeypatch.setattr("featsieve.selectors.search.base_panel.MOST_INCLUDED", 20)
    X, (known, new) = rng.normal(size=(200, 260)), rng.normal(size=(2, 200, 1))
    X[:, 190:210] = known + 0.2 * X[:, 190:210]  # half of these are included
    X[:, 250:] = new + 0.5 * X[:, 250:]
    y = (2 * known + new)[:, 0] if task == "regression" else None
    sieve = fitted(201, X, y, task=task, include=range(200))
    assert sieve.panel()[:200].tolist() == list(range(200))
    assert sieve.panel()[200] >= 250
    assert sorted(sieve.ranking_) == list(range(1, 261))


def test_a_cheap_near_copy_wins_unless_it_is_much_worse(rng, tmp_path):
    signal, noise = rng.normal(size=300), rng.normal(size=(300, 700))
    X = pd.DataFrame(noise).add_prefix("x")
    X.iloc[:, :600] = signal[:, None] + 0.2 * noise[:, :600]  # enough to fill the pool
    X["cheap"] = signal + 0.6 * rng.normal(size=300)
    (prices := tmp_path / "prices.csv").write_text("test,price\nx*,5\ncheap,1\n")
    assert fitted(1, X, signal).panel_names() != ["cheap"]
    assert fitted(1, X, signal, costs={"x*": 1.02}).panel_names() != ["cheap"]
    for costs in ({"x*": 5}, [5] * 700 + [1], f"@{prices}"):
        assert fitted(1, X, signal, costs=costs).panel_names() == ["cheap"]


def test_a_group_costs_the_sum_of_its_members():
    groups = [["B-1", "LOUD"]]
    assert "LOUD" in fitted(3, feature_groups=groups, costs={"B-1": 0.2, "LOUD": 0.2}).panel_names()
    assert (
        "LOUD" not in fitted(3, feature_groups=groups, costs={"B-1": 0.2, "LOUD": 30}).panel_names()
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"costs": {"LOUD": 0}}, "'LOUD' needs a cost"),
        ({"costs": {"LOUD": "dear"}}, "'LOUD' needs a cost"),
        ({"costs": [1, 2]}, "each of the 60 columns"),
        ({"variation": 2}, "from 0 to 1"),
        ({"variation": 0.5, "search": "network"}, "need the linear search"),
        ({"hierarchy": {"b": "B"}}, "names none of the classes"),
        ({"hierarchy": pd.Series({"CD4": "T"})}, "takes a dict of each class's parent"),
        ({"limits": ExpressionLimits(25)}, "share up to 1"),
        ({"limits": ExpressionLimits(max_share=1e-6)}, "No feature is within"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        Sieve(3, **settings).fit(LOGS, TYPES)


@pytest.mark.parametrize("table", [COUNTS, LOGS])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_limits_find_the_faint_and_the_loud_gene(table, form):
    assert outside(form(table)) == ["FAINT"]
    assert outside(form(table), min_detection=None, max_share=0.25) == ["LOUD"]


def test_the_usual_limit_spares_a_type_whose_only_marker_is_faint():
    counts, types = counts_and_types(2000)
    counts[["NK-1", "NK-2", "NK-3"]] = counts[["g1", "g2", "g3"]].to_numpy()[::-1]
    counts["FAINT"] = (types == "NK") * (np.arange(2000) % 17 < 4) * 3.0
    assert outside(counts.to_numpy(), types) == []
    assert outside(counts.to_numpy(), types, min_detection=0.25) == ["FAINT"]


def test_features_outside_the_limits_come_last_and_are_owned_up_to():
    assert "LOUD" in fitted(4).panel_names()
    limits = ExpressionLimits(max_share=0.25)
    sieve = fitted(58, limits=limits)
    assert set(GENES) - set(sieve.panel_names()) == {"LOUD", "FAINT"}
    assert not sieve.unmet_
    assert "also holds the 1 that" in fitted(59, limits=limits).unmet_[0]
    with pytest.raises(ValueError, match="centred or scaled"):
        fitted(3, LOGS - 1, limits=limits)


def test_profiles_agree_with_pandas_and_name_the_markers():
    gappy = LOGS.mask(np.random.default_rng(0).random(LOGS.shape) < 0.1)
    profiles = Profiles.of(sparse.csr_array(gappy), Classes.of(TYPES).codes)
    np.testing.assert_allclose(profiles.means, gappy.groupby(TYPES).mean(), atol=1e-5)
    np.testing.assert_allclose(profiles.variances, gappy.groupby(TYPES).var(ddof=0), atol=1e-5)
    assert profiles.marked()[:12].tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3]
    assert (profiles.marked()[16:] == NO_CLASS).all()


@pytest.mark.parametrize("search", ["linear", "network"])
def test_every_class_gets_its_markers(search):
    def markers(sieve):
        marked = Profiles.of(LOGS.to_numpy(), Classes.of(TYPES).codes).marked()[sieve.panel()]
        return np.bincount(marked[marked >= 0], minlength=4).tolist()

    sieve = Sieve(13, search=search, min_markers=3, include="g1", random_state=0).fit(LOGS, TYPES)
    assert (markers(sieve), sieve.unmet_) == ([3, 3, 3, 3], [])


def test_too_few_markers_or_too_little_room_is_stated():
    assert fitted("auto", min_markers=3).n_features_to_select_ >= 12
    (no_room,) = fitted(6, min_markers=2).unmet_
    assert "That takes a panel of 8" in no_room
    (scarce,) = fitted(20, min_markers=2, exclude=["NK-[12]", "FAINT"]).unmet_
    assert "No panel can have 2 positive markers for NK (1)" in scarce


def test_a_hierarchy_puts_the_coarse_classes_first(rng):
    kind = np.arange(900) % 6
    X = rng.normal(size=(900, 20))
    X[:, 0] += 1.6 * (kind // 3)  # parts the two families
    X[:, 1] += 1.6 * (kind % 3)  # parts more pairs of classes
    y = pd.DataFrame({"kind": kind.astype(str), "family": np.where(kind // 3, "late", "early")})
    assert fitted(1, X, y["kind"]).panel() == [1]
    assert fitted(1, X, y["kind"], hierarchy=dict(y.to_numpy())).panel() == [0]
    both = Sieve(2, random_state=0).fit(X, y)
    assert (both.panel().tolist(), both.classes_.tolist()) == ([0, 1], list("012345"))


def test_labels_that_cross_are_joined():
    y = pd.DataFrame({"subtype": ["a", "b", "c", "a"], "kind": ["T", "T", "B", "B"]})
    labels, hierarchy = finest_level(y)
    assert labels.tolist() == ["T > a", "T > b", "B > c", "B > a"]
    assert hierarchy["kind"] == {"T > a": "T", "T > b": "T", "B > c": "B", "B > a": "B"}


def test_a_class_without_subtypes_is_its_own():
    y = pd.DataFrame({"kind": [*"TTTBN"], "subtype": ["CD4", "CD8", None, None, None]})
    for frame in (y, y.astype("category"), y[["subtype", "kind"]]):
        assert finest_level(frame)[0].fillna("").tolist() == ["CD4", "CD8", "", "B", "N"]
    crossed = pd.DataFrame({"kind": [*"TTBBN"], "sex": [*"fmfm", None]})
    assert finest_level(crossed)[0].isna().tolist() == [False] * 4 + [True]


def test_a_model_says_how_to_give_it_levels():
    with pytest.raises(ValueError, match="give the finest column"):
        PanelModel(Sieve(3)).fit(LOGS, pd.DataFrame({"kind": TYPES.str[0], "type": TYPES}))


def test_variation_keeps_the_neighbours_of_new_rows_and_the_markers(rng):
    kind, states = np.arange(700) % 2, rng.normal(size=(700, 3))
    X = rng.normal(size=(700, 60)) * 0.3
    X[:, :10] += 0.6 * kind[:, None]
    X[:, 10:22] += np.repeat(states, 4, axis=1)
    plain, varied = (fitted(6, X[:400], kind[:400], variation=weight) for weight in (0, 0.5))
    assert set(plain.panel()) <= set(range(10))
    assert {(j - 10) // 4 if j >= 10 else -1 for j in varied.panel()} == {-1, 0, 1, 2}
    kept = [neighbours_kept(X[400:], X[400:, each.panel()]) for each in (plain, varied)]
    assert kept[1] > kept[0] + 0.25


def test_a_design_is_saved(tmp_path):
    limits = ExpressionLimits(0.3, 0.25)
    sieve = fitted(6, costs={"g*": 2}, min_markers=2, limits=limits, hierarchy={"CD4": "CD8"})
    save(sieve, tmp_path / "sieve.featsieve")
    back = load(tmp_path / "sieve.featsieve")
    assert repr(back) == repr(sieve)
    assert back.unmet_ == sieve.unmet_ != []


def test_cells_are_known_by_their_values(rng):
    assert behave_as_cells(COUNTS.to_numpy())
    assert behave_as_cells(sparse.csr_array(LOGS))
    taxa = rng.poisson(rng.lognormal(-1, 2.5, (400, 60)))
    genotypes = rng.binomial(2, 0.3, (400, 60))
    ratings = rng.choice(4, (400, 60), p=[0.6, 0.15, 0.1, 0.15])
    for other in (COUNTS.to_numpy()[:100], taxa, genotypes, ratings, rng.poisson(30, (400, 60))):
        assert not behave_as_cells(other)
    assert not behave_as_cells(rng.normal(size=(400, 60)).clip(0))


def test_a_marker_has_twice_the_counts_of_the_next_type_and_the_most_specific_comes_first(rng):
    kind = np.arange(3000) % 3
    rates = np.array([[16, 9, 3, 0.1, 1], [10, 3, 0.1, 4, 1.5], [10, 3, 0.1, 4, 4]])
    table, names = np.log1p(rng.poisson(rates[kind])), np.array([*"vwxyz"])
    expression = Expression.of(table, Classes.of(np.array([*"ABC"])[kind]), np.arange(5), names)
    assert expression.types["markers"].tolist() == [["x", "w"], [], ["z"]]
    np.testing.assert_allclose(expression.genes["fold_over_next"][:2], [1.6, 3], rtol=0.05)
    without = expression.types.iloc[1]
    assert (without["nearest_type"], without["lower_than_nearest"]) == ("C", ["z"])
    signed = Profiles.of(table - table.mean(axis=0), kind)  # a ratio of such values means nothing
    assert signed.marked()[0] == 0


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_baselines_agree_with_scikit_learn_in_any_units(form):
    values = LOGS.assign(constant=0.7).to_numpy()
    anova = Baseline(3).fit(form(values), TYPES)
    np.testing.assert_allclose(anova.scores_, [*f_classif(LOGS, TYPES)[0], 0], rtol=1e-3, atol=1e-3)
    lasso, units = Baseline(12, method="lasso"), np.geomspace(1e-3, 1e3, 61)
    plain = lasso.fit(values, TYPES).panel().tolist()
    assert lasso.fit(form(values * units), TYPES).panel().tolist() == plain
