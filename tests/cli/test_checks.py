"""Files that would flatter a score or mislead a model."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from planted import genes
from scipy import sparse
from scipy.io import mmwrite

QUICK = "-t kind -k 2 --method anova --folds 3 --jobs 1"
STUDY = f"{QUICK} --resamples 0 --out m"
CASES = np.arange(60) % 2
KINDS = np.array(["control", "case"])[CASES]


def taxa(rng):
    rates = np.outer(rng.uniform(1, 3, 60), np.geomspace(2000, 0.01, 40))
    rates[:, 10] *= 1 + 3 * CASES
    return genes(rng.poisson(rates))


@pytest.mark.parametrize(
    "ids", [lambda who: [f"X-{s * 13}" for s in who], lambda who: 40_000 + who]
)
def test_visits_under_any_name(run, rng, ids):
    who = rng.permutation(90) % 30
    X = genes(rng.normal(size=(30, 80))[who] + 2 * rng.normal(size=(90, 80)))
    X.assign(MRN=ids(who), kind=who % 2).to_csv("visits.csv", index=False)
    messages = run(f"select visits.csv {STUDY}")[1]
    assert "By column 'MRN', the samples fall into 30 sets" in messages
    assert "MRN" not in Path("m/ranking.csv").read_text()


def test_depth_is_normalised_with_samples_in_rows(run, rng):
    counts = rng.poisson(np.outer(1 + CASES, rng.lognormal(4, 1, 50)))
    genes(counts).assign(kind=KINDS).to_csv("counts.csv", index=False)
    assert (
        "The panel is not shown to beat chance"
        in run(f"evaluate counts.csv {QUICK} --baselines random")[1]
    )


def test_antibodies_stay_out_of_the_genes_library_size(run, rng):
    rna = rng.poisson(rng.lognormal(4, 0.5, 30), (60, 30))
    antibodies = rng.poisson(np.outer(1 + 20 * CASES, [300, 500, 800]))
    Path("tenx").mkdir()
    mmwrite("tenx/matrix.mtx", sparse.coo_array(np.hstack([rna, antibodies]).T))
    assays = ["Gene Expression"] * 30 + ["Antibody Capture"] * 3
    Path("tenx/features.tsv").write_text(
        "".join(f"E{j}\tg{j}\t{a}\n" for j, a in enumerate(assays))
    )
    barcodes = [f"AC{row}GT-1" for row in range(60)]
    Path("tenx/barcodes.tsv").write_text("\n".join(barcodes))
    pd.DataFrame({"barcode": barcodes, "kind": KINDS}).to_csv("cells.csv", index=False)
    command = "tenx --labels cells.csv -t kind --folds 3 --jobs 1"
    scores, _ = run(f"evaluate {command} --panel g0 --baselines random")
    assert scores["score"][0] < 0.7
    run(f"select {command} -k 2 --method anova --resamples 0 --out m")
    assert run("apply m tenx")[0]["prediction"].tolist() == KINDS.tolist()


def test_a_shifted_cohort_stops_apply_until_it_is_recentred(run, rng):
    old, new = (genes(8 + rng.normal(size=(60, 6)) + 2 * CASES[:, None]) for _ in range(2))
    old.assign(kind=KINDS).to_csv("old.csv", index=False)
    (new + 2).assign(kind=KINDS).to_csv("new.csv", index=False)
    run(f"select old.csv {STUDY}")
    for command in ("apply m new.csv", "evaluate new.csv -t kind --model m --jobs 1"):
        with pytest.raises(SystemExit, match=r"no mix.*--recentre.*assumes"):
            run(command)
    assert (run("apply m new.csv --recentre")[0]["prediction"] == KINDS).mean() > 0.8


def test_missing_and_absent_taxa_outside_the_panel(run, rng):
    taxa(rng).assign(kind=KINDS).to_csv("old.csv", index=False)
    run(f"select old.csv {STUDY.replace('-k 2', '-k 1')}")

    def applied(table, flags=""):
        table.to_csv("new.csv", index=False)
        return run(f"apply m new.csv --subset {flags}")[0]["g10"]

    new = taxa(rng).assign(g38=0, g39=0)
    holed = new.assign(g0=new["g0"].mask(np.arange(60) < 20))
    np.testing.assert_allclose(applied(holed), applied(new), atol=0.1)
    with pytest.raises(SystemExit, match="--absent-as-zero"):
        applied(new.iloc[:, :38])
    assert applied(new.iloc[:, :38], "--absent-as-zero").equals(applied(new))
