"""A run that is terminated leaves no process and no scratch folder behind."""

import os
import signal
import subprocess
import sys

import psutil
import pytest
from planted import genes

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows ends a process without a signal")

# The command stalls where the test wants it, says so, and waits for the signal.
STALLED = """
import sys, time
import featsieve.cli, featsieve.study.results
from featsieve.evaluation import cross_validation
from featsieve.selectors.repetition import repeat

def stall(*_, **__):
    print("stalled", flush=True)
    time.sleep(600)

if sys.argv[1] == "fitting":
    cross_validation.repeat = lambda _, *rest, **more: repeat(stall, *rest, **more)
else:
    featsieve.study.results.write_csv = stall
featsieve.cli.main(sys.argv[2:])
"""


@pytest.mark.parametrize(("stage", "jobs"), [("fitting", 2), ("writing", 1)])
def test_sigterm_leaves_nothing_behind(tmp_path, rng, stage, jobs):
    genes(rng.normal(size=(20, 3))).assign(kind=["a", "b"] * 10).to_csv(tmp_path / "d.csv")
    line = f"{stage} select d.csv -t kind -k 1 --out out --folds 2 --resamples 0 --jobs {jobs}"
    command = [sys.executable, "-c", STALLED, *line.split()]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"stalled")
        workers = psutil.Process(process.pid).children(recursive=True)
        assert len(workers) >= 2 if stage == "fitting" else any(tmp_path.glob("out/.featsieve-*"))
        process.terminate()
        process.wait(60)
    psutil.wait_procs(workers, timeout=3)
    survivors = [worker for worker in workers if is_alive(worker)]
    for worker in survivors:
        worker.kill()
    assert (process.returncode, survivors) == (128 + signal.SIGTERM, [])
    assert not any(tmp_path.glob("out/*"))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
