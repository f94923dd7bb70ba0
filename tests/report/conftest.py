import numpy as np
import pandas as pd
import pytest
from planted import planted

from featsieve import run_study

FEATURES = ["<script>alert(1)</script>", r"$\oops$ & 遺伝子", "_" + "long" * 40]
CLASSES = ["<img src=x onerror=alert(1)>", r"$\bad{$", "_control\x01", "白血病"]


@pytest.fixture(scope="session")
def awkward():
    """Four well-marked classes, whose names and markers are all hard to show as text."""
    X, y, useful = planted(96, 40, shift=8)
    X = pd.DataFrame(X).rename(columns=dict(zip(useful, FEATURES, strict=True)))
    X.columns = [name if name in FEATURES else f"gene{name}" for name in X.columns]
    y = np.array(CLASSES)[y]
    return run_study(X, y, n_features_to_select=25, folds=3, resamples=2, n_jobs=1)
