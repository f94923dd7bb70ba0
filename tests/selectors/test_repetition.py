"""Where repeated fits run."""

import os
import subprocess
import sys

import numpy as np
import pytest

from featsieve.selectors import repetition
from featsieve.selectors.repetition import repeat

# In a process of its own, since one with other threads does not fork.
FORKING = """
import os, signal, pytest
from featsieve.selectors.forks import forks_allowed
from featsieve.selectors.repetition import repeat

def run(work):
    unpicklable = (job for job in ())
    with forks_allowed():
        return repeat(work, unpicklable, range(5), n_jobs=2, title="", shown=False)

jobs, processes = zip(*run(lambda _, job: (job, os.getpid())))
assert jobs == (0, 1, 2, 3, 4) and os.getpid() not in processes
with pytest.raises(ZeroDivisionError):
    run(lambda _, job: 1 / job)
with pytest.raises(ChildProcessError, match="memory"):
    run(lambda *_: os.kill(os.getpid(), signal.SIGKILL))
assert run(lambda _, job: job) == [0, 1, 2, 3, 4]
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_forks_share_the_data_keep_the_order_and_report_failures():
    subprocess.run([sys.executable, "-c", FORKING], check=True)


@pytest.mark.skipif(repetition.effective_n_jobs(-1) < 2, reason="needs two cores")
@pytest.mark.parametrize(("start_seconds", "n_here"), [(np.inf, 4), (0, 1)])
def test_workers_start_only_if_they_save_time(monkeypatch, start_seconds, n_here):
    monkeypatch.setattr(repetition, "START_SECONDS", start_seconds)
    results = repeat(
        lambda _, job: (job, os.getpid()), np.eye(2), range(4), n_jobs=-1, title="", shown=False
    )
    assert [job for job, _ in results] == [0, 1, 2, 3]
    assert [process for _, process in results].count(os.getpid()) == n_here
