"""Tables that would flatter a score, from end to end."""

import numpy as np
import pandas as pd
import pytest
from planted import genes
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold

from featsieve import Baseline, PanelModel, evaluate, load, run_study, save
from featsieve.data.samples import Samples
from featsieve.selectors.fitting import select

Y = np.arange(60) % 2


def scored(X, y, selector=None, **settings):
    estimator = Ridge() if y.dtype.kind == "f" else LogisticRegression()
    settings = {"ks": [10], "baselines": [], "n_jobs": 1, "random_state": 0} | settings
    return evaluate(selector or Baseline(10), X, y, estimator=estimator, **settings)


def studied(X, y, **settings):
    settings = {"n_features_to_select": 3, "resamples": 0, "folds": 3, "n_jobs": 1} | settings
    return run_study(X, y, selector="anova", **settings)


def counts(rng, deeper=1):
    return rng.poisson(np.outer(deeper**Y, rng.lognormal(4, 1, 80))).astype(float)


@pytest.mark.parametrize("cv", [None, KFold(5, shuffle=True, random_state=0)])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_each_row_three_times_over(rng, noise, cv):
    who = rng.permutation(120) % 40
    X, y = rng.normal(size=(40, 300))[who] + noise * rng.normal(size=(120, 300)), who % 2
    assert scored(X, y, cv=cv, independent=True).beats_chance
    result = scored(X, y, cv=cv)
    assert not result.beats_chance
    assert "stay in one fold" in result.verdict
    assert not any(np.isin(who[fold.test], who[fold.train]).any() for fold in result.held_out)


def test_a_numeric_id_among_the_features_keeps_its_subjects_together(rng):
    who = rng.permutation(120) % 40
    X = genes(rng.normal(size=(40, 60))[who] + 2.5 * rng.normal(size=(120, 60)))
    assert "By column 'eid'" in scored(X.assign(eid=who * 7 % 40), who % 2).verdict


@pytest.mark.parametrize("seed", range(3))
def test_random_walks_predict_nothing(seed):
    walks = np.random.default_rng(seed).normal(size=(300, 41)).cumsum(axis=0)
    X, y = walks[:, 1:], walks[:, 0]
    assert scored(X, y, independent=True).headline["score"] > 0.6
    assert scored(X, y, time=np.arange(300)).headline["score"] < 0
    assert scored(X, y).headline["score"] < 0
    with pytest.raises(ValueError, match=r"later samples.*time series"):
        scored(X, y, cv=KFold())


def test_a_true_link_between_series_is_still_found(rng):
    X = rng.normal(size=(300, 10)).cumsum(axis=0)
    result = scored(X, X[:, 3] - X[:, 5] + rng.normal(size=300))
    assert "time series" in result.verdict
    assert result.headline["score"] > 0.7


def test_time_orders_a_selectors_own_splits(rng):
    class Recording(Baseline):
        def fit(self, X, y, **known):
            self.seen_ = self.cv
            return super().fit(X, y)

    days = rng.permutation(60)
    cohort = Samples.of(60, Y, None, time=days)
    fitted = select(cohort, Recording("auto"), rng.normal(size=(60, 5)), None, 0)
    assert [days[train].max() < days[test].min() for train, test in fitted.seen_] == [True] * 3
    assert fitted.cv is None


@pytest.mark.parametrize("fractions", [0, 0.01])
def test_depth_alone_scores_chance(rng, fractions):
    X = counts(rng, 2) + rng.random((60, 80)) * (rng.random((60, 80)) < fractions)
    assert scored(X, Y, normalize=None).headline["score"] == 1
    result = scored(X, Y)
    assert not result.beats_chance
    assert not result.alerts


@pytest.mark.parametrize("scale", [np.log1p, np.sqrt])
def test_the_verdict_scores_totals_that_are_not_normalised(rng, scale):
    assert "and alone have a ROC AUC of 1.00" in scored(scale(counts(rng, 2)), Y).verdict


def test_a_copy_of_y_is_refused_until_it_is_kept_and_then_comes_first(rng):
    X = genes(rng.normal(size=(60, 12))).assign(code=Y)
    for run in (scored, studied):
        with pytest.raises(ValueError, match=r"'code' only recodes.*`keep='code'`"):
            run(X, Y)
        assert run(X, Y, keep=["code"]).verdict.startswith("'code' alone all but settles")


def test_the_verdict_on_a_given_list_says_what_it_assumes(rng):
    verdict = scored(rng.normal(size=(60, 12)), Y, [0, 1], ks=None).verdict
    assert "assumes that the list was chosen without these samples" in verdict


@pytest.mark.parametrize("run", [scored, studied])
@pytest.mark.parametrize("name", ["y", "groups"])
def test_the_same_ids_in_another_order_are_refused(rng, run, name):
    X = genes(rng.normal(size=(60, 12))).rename(index="S{}".format)
    given = {"y": pd.Series(Y, X.index), "groups": pd.Series(np.arange(60) // 3, X.index)}
    given[name] = given[name][::-1]
    with pytest.raises(ValueError, match=f"X and {name} have the same ids in a different order"):
        run(X, **given)


def test_the_interval_of_r2_holds_for_a_long_tailed_target(rng):
    def draw(size):
        X = rng.normal(size=(size, 3))
        return X, np.exp(0.8 * X.sum(axis=1) + 0.5 * rng.normal(size=size))

    population, flattering = draw(200_000), 0
    for _ in range(40):
        X, y = draw(200)
        low = scored(X, y, [0, 1, 2], ks=None).headline["low"]
        flattering += low > Ridge().fit(X[:160], y[:160]).score(*population)
    assert flattering <= 2


def test_a_shifted_cohort_is_refused_until_the_model_is_recentred(rng, tmp_path):
    old, new = (genes(8 + rng.normal(size=(60, 8)) + 1.5 * Y[:, None]) for _ in range(2))
    model = PanelModel(Baseline(5), random_state=0).fit(old, Y)
    with pytest.raises(ValueError, match="no mix of the training samples"):
        model.predict(new + 2)
    with pytest.raises(ValueError, match="recentred"):
        evaluate(model, new + 2, Y)
    save(model.recentred(new + 2), tmp_path / "site.featsieve")
    assert np.mean(load(tmp_path / "site.featsieve").predict(new + 2) == Y) > 0.85
    assert np.mean(model.predict(new) == Y) > 0.85


def test_zeros_in_a_new_table_of_intensities_are_missing(rng):
    X = genes(rng.lognormal(15, 0.3, (60, 20))).mask(rng.random((60, 20)) < 0.1)
    model = PanelModel(Baseline(3), random_state=0).fit(X, Y)
    pd.testing.assert_frame_equal(model.transform(X.fillna(0)), model.transform(X))


def test_other_counts_do_not_meet_a_training_row_by_chance():
    for seed in range(8):
        X = np.random.default_rng(seed).poisson(20, (60, 12))
        model = PanelModel(Baseline(2), Ridge()).fit(X[:30], X[:30, 0] + 0.5 * X[:30, 1])
        assert (model.count_training_rows(X[30:]), model.count_training_rows(X[:30])) == (0, 30)
