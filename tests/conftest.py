import os

import matplotlib
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

matplotlib.use("agg")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # for PyTorch, and for workers


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    """The tests run in several processes, and their arrays are small."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)
