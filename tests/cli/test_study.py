"""From a file to scores, a report and predictions for the next cohort."""

import re
import warnings

import anndata
import numpy as np
import pandas as pd
import pytest
from planted import genes, interacting, planted
from scipy import sparse

from featsieve import load

QUICK = "--folds 2 --jobs 1"


@pytest.fixture
def cohorts(run):
    X, y, _ = planted(120, 12)
    table = genes(X).assign(kind=np.array(list("wxyz"))[y])
    table[:60].to_csv("first.csv", index=False)
    table[60:].to_csv("second.csv", index=False)
    return table[:60], table[60:]


def test_select_writes_a_model_that_apply_and_evaluate_use(run, cohorts, tmp_path):
    select = f"select first.csv -t kind -k 3 --out out --resamples 2 {QUICK}"
    panel, messages = run(select)
    assert re.search(r"accuracy was [\d.]+% \(95% interval .*\), where chance is", messages)
    assert pd.read_csv("out/panel.csv")["substitutes"].isna().all()  # no two columns are alike
    assert pd.read_csv("out/panel.csv")["feature"].tolist() == panel["feature"].tolist()
    assert pd.read_csv("out/ranking.csv")["rank"].tolist() == list(range(1, 13))
    assert len(list((tmp_path / "out").iterdir())) == 11
    assert run(f"select first.csv -t kind -k 3 {QUICK}")[0].equals(panel)

    cohorts[1][panel["feature"][::-1]].to_csv("assay.csv", index=False)
    predicted, _ = run("apply out assay.csv")
    assert np.mean(predicted["prediction"] == cohorts[1]["kind"].to_numpy()) > 0.85
    np.testing.assert_allclose(predicted.filter(like="P(").sum(axis=1), 1, atol=1e-3)
    run("apply out/model.featsieve second.csv --subset --out subset.csv")
    np.testing.assert_allclose(pd.read_csv("subset.csv").iloc[:, 1:], cohorts[1][panel["feature"]])
    assert "trained on 60 of these" in run("apply out first.csv")[1]

    assert (
        run(f"evaluate second.csv -t kind --model out/model.featsieve {QUICK}")[0]["score"][0]
        > 0.85
    )
    cohorts[1].drop(columns=panel["feature"][0]).to_csv("short.csv", index=False)
    for line, message in {
        "evaluate first.csv -t kind --model out/model.featsieve": "trained on 60 of these",
        "apply out short.csv": panel["feature"][0],
        "apply first.csv second.csv": "not a featsieve model",
        "apply out second.csv --out subset.csv": "--force",
        select: "--force",
        "select first.csv -t kind --out first.csv/out": "needs a folder",
        "select first.csv": "--target",
    }.items():
        with pytest.raises(SystemExit, match=message):
            run(line)
    run(select.replace("-k 3", "-k 2 --force"))
    assert len(load("out/model.featsieve").panel_names_) == 2


def test_on_noise_the_command_says_that_nothing_beats_chance(run, rng):
    genes(rng.normal(size=(40, 100))).assign(kind=["a", "b"] * 20).to_csv("noise.csv", index=False)
    scores, messages = run("evaluate noise.csv -t kind -k 2 10 --baselines anova --jobs 1")
    assert set(zip(scores["method"], scores["k"], strict=True)) == {
        (method, k) for method in ("sieve", "anova") for k in (2, 10)
    }
    assert "The panel is not shown to beat chance" in messages


def test_replicates_are_kept_together_unless_a_flag_says_otherwise(run, rng):
    mouse = np.arange(80) // 5
    X = rng.normal(size=(16, 30))[mouse] + 0.1 * rng.normal(size=(80, 30))
    ids = [f"{300 + m}_{row % 5 + 1}" for row, m in enumerate(mouse)]
    genes(X).assign(MouseID=ids, kind=mouse % 2).to_csv("mice.csv", index=False)
    command = f"evaluate mice.csv -t kind -k 5 --baselines random {QUICK}"
    assert re.search(r"(?s)16 sets.*--independent.*not shown to beat", said := run(command)[1])
    assert said.count("16 sets") == 1
    with pytest.raises(SystemExit, match="group of its own"):
        run(f"{command} --groups MouseID")
    assert run(f"{command} --independent")[0]["score"][0] > 0.9
    assert "not shown to beat chance" in run(f"{command} --groups MouseID --group-pattern (.*)_")[1]


def test_time_ordered_splits_expose_a_link_that_does_not_last(run, rng):
    days = rng.permutation(300)
    X = rng.normal(size=(300, 3))
    table = genes(X).assign(kind=(X[:, 0] > 0) ^ (days >= 200))
    table["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    table.to_csv("drift.csv", index=False)
    command = f"evaluate drift.csv -t kind --panel g0 --baselines random {QUICK}"
    scores, messages = run(f"{command} --time day")
    assert scores["score"][0] == pytest.approx(0.5, abs=0.06)  # right, and then wrong
    assert "The panel is not shown to beat chance" in messages
    assert run(command)[0]["beats_chance"][0]


def test_raw_counts_are_normalised_and_the_model_repeats_it(run, rng):
    kind = np.arange(40) % 2
    rates = rng.uniform(20, 200, (300, 1)) * rng.uniform(1, 10, 40)
    rates[0] *= 1 + 3 * kind
    names, samples = [f"gene{j}" for j in range(300)], [f"s{j}" for j in range(40)]
    counts = pd.DataFrame(rng.poisson(rates), names, samples).rename_axis("gene")
    counts.to_csv("counts.csv")
    pd.DataFrame({"sample": samples, "kind": kind}).to_csv("sheet.csv", index=False)
    select = "select counts.csv --labels sheet.csv -t kind -k 1"
    assert "normalised by library size" in run(select)[1]
    assert "normalised" not in run(f"{select} --normalize none")[1]
    run(f"{select} --reference gene7 --reference gene8 --out out --resamples 0 {QUICK}")
    (5 * counts.loc[["gene8", "gene0", "gene7"]]).to_csv("assay.csv")
    predicted, _ = run("apply out assay.csv")
    assert (predicted["sample"].tolist(), predicted["prediction"].tolist()) == (samples, list(kind))


@pytest.mark.parametrize(
    ("kind", "options", "columns"),
    [
        ("survival", "--task survival", ["log hazard", "risk"]),
        ("outputs", "", ["predicted a", "predicted b"]),
        ("multilabel", "", ["predicted a", "predicted b", "P(a)", "P(b)"]),
    ],
)
def test_other_targets_from_file_to_prediction(run, kind, options, columns):
    X, y = interacting(kind, 600, 6)  # half of them are enough for a network
    genes(X).assign(a=y[:, 0] * 1, b=y[:, 1] * 1).to_csv("data.csv", index=False)
    panel, _ = run(f"select data.csv -t a -t b -k 3 {options} --out out --resamples 0 {QUICK}")
    assert set(panel["feature"]) == {"g0", "g1", "g2"}
    assert list(run("apply out data.csv")[0].columns) == ["sample", *columns]


def test_copied_samples_stay_in_one_fold(run, rng):
    table = genes(rng.normal(size=(30, 8)).round(3)).assign(kind=["a", "b"] * 15)
    table["source"] = [f"tube{row}x" for row in range(30)]
    twice = pd.concat([table, table]).assign(id=[f"S{row}" for row in range(60)])
    twice.assign(plate=[f"p{row // 10}" for row in range(60)]).to_csv("twice.csv", index=False)
    command = f"evaluate twice.csv -t kind --panel g0 --baselines random {QUICK}"
    assert re.search(r"as S0 and S30.*--independent", run(f"{command} --groups plate")[1])
    assert "30 sets" in run(command)[1]
    for flags in ("--groups source", "--independent", "--groups plate --independent"):
        assert "one fold" not in run(f"{command} {flags}")[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-t g0 -t kind --task survival", "'kind' holds 'a'.*1 where it happened"),
        ("-t kind -t g0", "'kind' holds 'a'.*Several targets"),
        ("-t vital --task regression", "'vital' holds 'Dead'.*--task classification"),
        ("-t kind --sample-weight vital", "'vital' holds 'Dead'.*--sample-weight"),
        ("-t kind --resamples 1 --out o", "--resamples takes 2 or more"),
        ("-t kind --reference gx", "Reference genes: There is no feature named 'gx'"),
        ("-t kind --exclude g0,g1", "Give each one separately"),
        ("-t kind --keep absent", "The file has id, kind, vital, g0"),
        ("-t kind --include absent", "--include holds 'absent', but no feature has"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(run, rng, options, message):
    table = genes(rng.random((20, 4))).assign(id=[f"S{row}" for row in range(20)])
    table.assign(kind=["a", "b"] * 10, vital=["Dead"] * 9 + ["Alive"] * 11).to_csv(
        "d.csv", index=False
    )
    with pytest.raises(SystemExit, match=message):
        run(f"select d.csv -k 1 {options}")


def test_features_are_named_in_any_case(run, rng):
    genes(rng.poisson(50, (30, 6))).assign(kind=["a", "b"] * 15).to_csv("d.csv", index=False)
    panel, messages = run(
        "select d.csv -t kind -k 1 --include G2 --feature-groups G2,G3 --reference G5"
    )
    assert panel["feature"].tolist() == ["g2", "g3"]
    assert "normalised by g5" in messages


def test_a_method_is_refused_where_none_would_run(run):
    with pytest.raises(SystemExit, match="--method does not apply to --panel"):
        run("evaluate d.csv -t kind --panel g0 --method sce")


def test_a_named_scorer_on_time_ordered_splits(run, rng):
    X = rng.normal(size=(90, 3))
    table = genes(X).assign(kind=X[:, 0] > 0, day=rng.permutation(90) // 3)
    table.to_csv("days.csv", index=False)
    scores, _ = run(f"evaluate days.csv -t kind --panel G0 --time day --scoring f1_macro {QUICK}")
    assert scores["metric"][0] == "f1_macro"
    assert scores["score"][0] > 0.8 > scores["chance"][0]


def test_a_matrix_left_on_disk_gives_what_it_gives_in_memory(run, rng):
    kind = np.arange(60) % 3
    counts = sparse.csr_matrix(rng.poisson(1 + 9 * (kind[:, None] == np.arange(20))).astype("f4"))
    cells = anndata.AnnData(counts, {"kind": pd.Categorical(kind)})
    cells.write_h5ad("cells.h5ad")
    printed = []
    for where in ("--on-disk", "--in-memory"):
        select = f"select cells.h5ad -t kind -k 3 --out out --force --resamples 2 {QUICK} {where}"
        printed += [
            run(select)[0],
            pd.read_csv("out/scores.csv"),
            run(f"apply out cells.h5ad {where}")[0],
        ]
    assert set(printed[0]["feature"]) == {0, 1, 2}
    for on_disk, in_memory in zip(printed[:3], printed[3:], strict=True):
        pd.testing.assert_frame_equal(on_disk, in_memory, atol=0.02)


def test_every_command_takes_several_assays(run, rng):
    samples = pd.Index([f"S{row}" for row in range(40)], name="sample")
    kind = pd.Series(["a", "b"] * 20, samples, name="kind")
    kind.to_csv("sheet.csv")
    for assay in ("rna", "protein"):
        values = pd.DataFrame(rng.normal(size=(40, 3)), samples).add_prefix(assay)
        values[f"{assay}0"] += 3 * (kind == "b")
        values.sample(frac=1, random_state=rng).to_csv(f"{assay}.csv")
    files = "rna.csv protein.csv --labels sheet.csv -t kind"
    panel, _ = run(f"select {files} -k 2 --out out --resamples 0 {QUICK}")
    assert set(panel["feature"]) == {"rna0", "protein0"}
    assert run(f"evaluate {files} -k 2 --baselines all {QUICK}")[0]["k"].tolist()[-1] == 6
    predicted = run("apply out rna.csv protein.csv")[0].set_index("sample")["prediction"]
    assert (predicted[samples] == kind).mean() > 0.9
    assert "40 samples, 6 features" in run(f"inspect {files}")[0].columns[0]
    with pytest.raises(SystemExit, match="is an input"):
        run("apply out rna.csv protein.csv --out protein.csv --force")


def test_the_predictors_options_reach_the_model(run, rng):
    kind = np.arange(60) % 2 + 1
    genes(rng.normal(size=(60, 3)) + kind[:, None]).assign(kind=kind).to_csv("d.csv", index=False)
    select = f"select d.csv -t kind -k 2 --method anova --resamples 0 {QUICK}"
    run(f"{select} --out out --estimator network --positive 1 --prevalence 1=0.05")
    model = load("out/model.featsieve")
    assert (model.coefficients_, model.threshold_) == (None, pytest.approx(0.05))
    told = run("apply out d.csv")[1]
    assert "called 1 if its probability is above 0.05." in told
    assert "for a prevalence of 5% for 1" in told
    for options, message in {
        "--sensitivity 0.9": "need --out",
        "--out new --prevalence 5%": "--prevalence takes one share",
        "--out new --prevalence 0.05": "--prevalence must name its class",
    }.items():
        with pytest.raises(SystemExit, match=message):
            run(f"{select} {options}")


def test_apply_gives_the_chance_of_survival_that_the_tables_give(run, rng):
    X = rng.normal(size=(80, 3))
    table = genes(X).assign(
        years=rng.exponential(np.exp(-1.5 * X[:, 0])), died=rng.random(80) < 0.8
    )
    table.astype({"died": int}).to_csv("d.csv", index=False)
    run(f"select d.csv -t years -t died --task survival -k 1 --out out --resamples 0 {QUICK}")
    predicted, _ = run("apply out d.csv --at-time 0.5 --at-time 2")
    hazard = pd.read_csv("out/baseline_hazard.csv").query("time <= 2")["cumulative_hazard"].max()
    expected = np.exp(-hazard * np.exp(predicted["log hazard"]))
    np.testing.assert_allclose(predicted["P(event-free at 2)"], expected, atol=1e-4)
    assert "hazard_ratio" in pd.read_csv("out/coefficients.csv")
    with pytest.raises(SystemExit, match="within the follow-up"):
        run("apply out d.csv --at-time 1000")


def test_apply_warns_of_a_model_that_did_not_beat_chance(run, rng):
    genes(rng.normal(size=(40, 5))).assign(kind=["a", "b"] * 20).to_csv("noise.csv", index=False)
    run(f"select noise.csv -t kind -k 2 --out out --resamples 0 {QUICK}")
    with warnings.catch_warnings(action="default"):
        assert "did not beat chance" in run("apply out noise.csv")[1]
