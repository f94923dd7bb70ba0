import numpy as np
import pandas as pd
import pytest
from planted import planted

from featsieve import PanelModel, Sieve
from featsieve.evaluation.findings import Findings

FEATURES = ["<script>alert(1)</script>", r"$\oops$ & 遺伝子", "_" + "long" * 40]
CLASSES = ["<img src=x onerror=alert(1)>", r"$\bad{$", "_control\x01", "白血病"]


@pytest.fixture(scope="session")
def awkward():
    """Four well-marked classes, whose names and markers are all hard to show as text."""
    X, y, useful = planted(96, 40, shift=8)
    X = pd.DataFrame(X).rename(columns=dict(zip(useful, FEATURES, strict=True)))
    X.columns = [name if name in FEATURES else f"gene{name}" for name in X.columns]
    model = PanelModel(Sieve(12), random_state=0)
    return Findings.of(model, X, np.array(CLASSES)[y], cv=3, n_resamples=2, n_jobs=1)
