"""Repeated fits give one result in one process, in several, and on a Dask cluster."""

import os
import signal
from contextlib import suppress

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from planted import genes, planted
from sklearn.feature_selection import SelectKBest, f_classif

from featsieve import Sieve, SparseCentroidEncoderCV, StabilitySelector, evaluate
from featsieve.cli import main

X, y, _ = planted(120, 60, shift=2)


def results(n_jobs):
    shared = {"n_jobs": n_jobs, "random_state": 0}
    search = SparseCentroidEncoderCV(3, alphas=[1e-3], n_centers=[1], max_iter=[5], cv=2, **shared)
    stable = StabilitySelector(Sieve(5), n_resamples=4, **shared).fit(X, y)
    return [
        evaluate(Sieve(cv=2), X, y, ks=[2], cv=3, **shared)["score"].tolist(),
        [*stable.frequencies_, stable.false_share_],
        search.fit(X, y).cv_results_["mean_centroid_cost"].tolist(),
        Sieve(cv=2, **shared).fit(X, y).cv_results_["mean_score"].tolist(),
    ]


@pytest.fixture(scope="module")
def cluster():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **settings) as started:
        yield started


def test_processes_and_a_cluster_give_the_result_of_one_process(cluster):
    expected = results(1)
    assert results(2) == expected
    with Client(cluster), joblib.parallel_config(backend="dask"):
        assert results(-1) == expected


class Counted:
    shape, times_sent = X.shape, 0

    def __getitem__(self, rows):
        return X[rows]

    def __reduce__(self):
        self.times_sent += 1
        return np.array, (X,)


def test_the_data_is_sent_once(cluster):
    with Client(cluster), joblib.parallel_config(backend="dask"):
        StabilitySelector(Sieve(3), n_resamples=8, decoys=False).fit(table := Counted(), y)
    assert table.times_sent == 1


def test_the_command_line_takes_a_scheduler(cluster, tmp_path, capsys):
    genes(X).assign(kind=y).to_csv(tmp_path / "data.csv", index=False)
    command = ["evaluate", str(tmp_path / "data.csv"), "-t", "kind", "-k", "3", "--folds", "2"]
    main([*command, "--jobs", "1"])
    alone = capsys.readouterr().out
    main([*command, "--scheduler", cluster.scheduler_address])
    assert capsys.readouterr().out == alone


def test_a_killed_worker_changes_nothing(cluster, tmp_path):
    parent, mark = os.getpid(), tmp_path / "killed"

    def f_test(X, y):
        if os.getpid() != parent:
            with suppress(FileExistsError):
                mark.touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)
        return f_classif(X, y)

    selector, settings = SelectKBest(f_test, k=3), {"ks": [3], "cv": 4, "random_state": 0}
    with Client(cluster), joblib.parallel_config(backend="dask"):
        survived = evaluate(selector, X, y, **settings)
    assert mark.exists()
    expected = evaluate(selector, X, y, n_jobs=1, **settings)
    pd.testing.assert_frame_equal(survived.summary, expected.summary)
