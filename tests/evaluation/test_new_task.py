"""The recipe of docs/extending.md, run as the page gives it."""

import re
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from featsieve import Baseline, PanelModel, Sieve, evaluate, load, run_study, save
from featsieve.tasks.registry import TASKS

PAGE = Path(__file__).parents[2] / "docs" / "extending.md"
RNG = np.random.default_rng(1)
X = RNG.normal(size=(400, 8))
Y = pd.Series(RNG.poisson(np.exp(1 + 0.6 * X[:, 2] - 0.6 * X[:, 6])), name="visits")


@pytest.fixture(autouse=True)
def counts_task():
    blocks = re.findall(r"(?ms)^```python\n(.*?)^```", PAGE.read_text(encoding="utf-8"))
    with patch.dict(TASKS):
        exec("\n".join(blocks[:2]), {"__name__": "__main__"})
        yield


@pytest.mark.parametrize("selector", [Sieve, Baseline])
def test_selectors_find_its_features_and_its_size(selector):
    fitted = selector(task="counts", cv=2, random_state=0).fit(X, Y)
    assert fitted.get_support(indices=True).tolist() == [2, 6]
    with pytest.raises(ValueError, match="Counts are one column"):
        fitted.fit(X, -Y)


def test_it_is_evaluated_also_in_other_processes():
    result = evaluate(Sieve(2, task="counts"), X, Y, ks=[2], cv=3, n_jobs=2, random_state=0)
    assert (result.task, result.beats_chance) == ("counts", True)
    assert result.headline["score"] > 0.55


def test_its_model_predicts_and_is_saved(tmp_path):
    model = PanelModel(Sieve(2, task="counts"), random_state=0).fit(X[:300], Y[:300])
    save(model, tmp_path / "model.featsieve")
    table = load(tmp_path / "model.featsieve").predict_table(X[300:])
    np.testing.assert_array_equal(table["predicted visits"], model.predict(X[300:]))
    assert table["predicted visits"].min() > 0
    assert model.score(X[300:], Y[300:]) > 0.55


def test_the_report_uses_its_words_and_its_figure():
    study = run_study(X, Y, n_features_to_select=2, task="counts", folds=2, resamples=2, n_jobs=1)
    text = " ".join(re.sub(r"<[^>]*>", "", study.to_html()).split())
    assert "to predict the count of visits." in text
    assert "variation of the square roots" in text
    assert "Scatter plot of predicted against observed visits." in study.to_html()
    assert study.predictions["predicted visits"].notna().all()
