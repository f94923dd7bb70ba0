import numpy as np
import pandas as pd
import pytest

from featsieve.checks.audit import Audit
from featsieve.data.conversion import as_table
from featsieve.data.samples import Samples

SIZE = 120
Y = np.random.default_rng(1).permutation(SIZE) % 2


@pytest.fixture
def noise(rng):
    return pd.DataFrame(rng.normal(size=(SIZE, 60))).add_prefix("g")


def audit_of(frame, y=Y, task=None, *, sheet=None, covariates=None, **settings):
    samples = Samples.of(len(frame), y, task, covariates=covariates)
    table, names = as_table(frame), frame.columns.to_numpy()
    return Audit.of(
        table, samples, names=names, ids=None, descriptors=pd.DataFrame(sheet), **settings
    )


def about_panel(frame, *panel, covariates=None):
    samples, columns = (
        Samples.of(SIZE, Y, None, covariates=covariates),
        frame.columns.get_indexer(panel),
    )
    found = audit_of(frame).about_panel(as_table(frame), samples, frame.columns, columns, [columns])
    return " ".join(found)


def mostly(rng, share):
    return Y ^ (rng.random(SIZE) > share)


def test_nothing_is_said_of_a_sound_study(rng, noise):
    sheet = {"plate": rng.integers(8, size=SIZE), "id": [f"s{row}" for row in range(SIZE)]}
    sheet |= {"subtype": np.where(Y, rng.choice([*"ab"], SIZE), "none"), "smoker": mostly(rng, 0.7)}
    found = audit_of(noise.assign(g0=noise["g0"] + Y, KIT=noise["g1"] + 2 * Y), sheet=sheet)
    assert found.notes + found.related + found.reservations == []
    assert (found.normalize, found.groups, found.times) == (None, None, None)
    assert not about_panel(noise.mask(rng.random(noise.shape) < 0.3), "g0", "g1")


HANDLING = {
    "Plate ID": lambda rng: 2 * rng.integers(3, size=SIZE) + Y,
    "centre": lambda rng: np.where(mostly(rng, 0.75), "Oslo", "Bergen"),
    "scanned": lambda rng: [f"2021-0{3 + 4 * y}-{rng.integers(10, 29)}" for y in Y],
    "CollectionSite": lambda _: np.where(Y, "Oslo", "Bergen"),
    "anticoagulant": lambda rng: np.where(mostly(rng, 0.92), "EDTA", "heparin"),
}


@pytest.mark.parametrize("name", HANDLING)
def test_an_unused_column_that_follows_the_target_is_named_with_its_score(rng, noise, name):
    (said,) = audit_of(noise, sheet={name: HANDLING[name](rng)}).reservations
    assert f"{name!r} (a ROC AUC of" in said


def test_a_batch_is_named_for_a_continuous_target_and_among_the_features(rng, noise):
    batch = rng.integers(4, size=SIZE)
    y = batch % 2 + rng.normal(0, 0.5, SIZE)
    (said,) = audit_of(noise.assign(batch=np.array([*"abcd"])[batch]), y).reservations
    assert "'batch' (a correlation of 0.67)" in said


def test_totals_that_follow_the_target_are_scored_and_only_counts_are_normalised(rng):
    means = np.outer(rng.lognormal(0.7 * Y, 0.4), rng.lognormal(4, 1, 150))
    counts = pd.DataFrame(rng.poisson(means)).add_prefix("g")
    totals = counts.sum(axis=1).to_numpy()
    score = f"a ROC AUC of {np.mean(totals[Y == 1, None] > totals[Y == 0]):.2f}"
    for frame, word, normalize in [(counts, "depth", "library"), (counts / 7.3, "totals", None)]:
        found = audit_of(frame)
        assert found.normalize == normalize
        assert f"samples' {word} follow" in found.reservations[0]
        assert score in found.reservations[0]


def test_one_abundant_marker_is_not_the_totals(rng, noise):
    assert not audit_of(np.exp(noise).assign(g3=rng.normal(500 + 300 * Y, 90))).reservations


def test_each_assay_of_counts_has_its_own_total(rng, noise):
    counts = pd.DataFrame(rng.poisson(rng.lognormal(4, 1, 150), (SIZE, 150))).add_prefix("r")
    assays = np.repeat(["protein", "RNA"], [60, 150])
    found = audit_of(noise.join(counts), assays=assays)
    assert found.normalize == {"RNA": list(counts)}
    last = found.columns_table(noise.join(counts).columns, assays).iloc[-1]
    assert last.tolist() == ["r149", "RNA", "count", "its assay holds sequencing counts"]


def test_what_a_panel_may_rest_on(rng, noise):
    frame = noise.assign(g1=noise["g1"].mask(mostly(rng, 0.85) == 1), g2=noise["g2"] + 9 * Y)
    frame = frame.rename(columns={"g3": "AFFX-BioB-3_at"})
    assert "missing values in 'g1' follows" in about_panel(frame, "g0", "g1")
    assert "'g2' alone all but settles" in about_panel(frame, "g2")
    assert "control probes, AFFX-BioB-3_at" in about_panel(frame, "AFFX-BioB-3_at")
    assert "'g2' alone" in about_panel(noise, "g0", covariates=frame[["g2"]])
    assert not about_panel(frame, "g0")


def test_text_that_restates_the_target_and_numeric_ids_are_left_out(rng, noise):
    who = np.arange(SIZE) % 40
    frame = noise + 0.6 * rng.normal(size=(40, 60))[who]
    found = audit_of(frame.assign(MRN=70_000 + 13 * who, ward=np.where(who % 2, "A", "B")), who % 2)
    assert [positions.tolist() for positions in found.left_out.values()] == [[60], [61]]
    assert found.kinds[-3:].tolist() == ["number", "unused", "unused"]
    assert found.subjects.column == "MRN"
    assert len(set(found.groups)) == 40


def test_subjects_are_found_in_a_feature_of_text(rng, noise):
    who = rng.permutation(SIZE) % 40
    frame = noise + 0.5 * rng.normal(size=(40, 60))[who]
    found = audit_of(frame.assign(code=[f"{one}x" for one in who]), rng.normal(size=40)[who])
    assert (found.subjects.column, len(set(found.groups))) == ("code", 40)


def test_a_numeric_leak_stops_unless_it_is_kept_or_unused(noise):
    frame = noise.assign(code=3.5 * Y)
    with pytest.raises(ValueError, match=r"'code' only recodes.*exclude='code'.*keep='code'"):
        audit_of(frame)
    assert audit_of(frame, keep=[60]).kinds[60] == "number"
    assert audit_of(frame, unused=[60]).kinds[60] == "unused"
    with pytest.raises(ValueError, match=r"'code' gives the target away.*`covariates`"):
        audit_of(noise, covariates=frame[["code"]])


def test_a_covariate_that_holds_whole_classes_is_a_reservation(noise):
    y = np.arange(SIZE) % 4
    (said,) = audit_of(noise, y, covariates={"lab": y // 2}).reservations
    assert "fixes the covariate 'lab'" in said


def test_the_notes_say_which_values_are_read_in_another_way(rng):
    peaks = pd.DataFrame(rng.lognormal(15, 1, (SIZE, 30))).add_prefix("P")
    assert not audit_of(peaks).notes
    assert "0 is read as a missing value" in audit_of(peaks.mask(peaks < 1e6, 0)).notes[0]
    counts = pd.DataFrame(rng.poisson(rng.lognormal(4, 1, 150), (SIZE, 150))).add_prefix("g")
    assert "counts: age" in audit_of(counts.assign(age=rng.integers(40, 80, SIZE))).notes[0]


ENDPOINTS = {
    "earlier": lambda rng, time, _: time * rng.uniform(0.4, 1, SIZE),
    "in_months": lambda rng, time, _: time / 30.4 * rng.uniform(0.3, 1.6, SIZE).clip(max=1),
    "progressed": lambda rng, _, event: event | (rng.random(SIZE) < 0.25),
    "of_disease": lambda rng, _, event: event & (rng.random(SIZE) < 0.8),
    "cause": lambda rng, _, event: np.where(event, 1, rng.choice([0, 2], SIZE)),
    "DFS_STATUS": lambda rng, _, event: event ^ (rng.random(SIZE) < 0.12),
}


@pytest.mark.parametrize("name", ENDPOINTS)
def test_another_endpoint_stops_a_survival_study_and_a_strong_marker_does_not(rng, noise, name):
    time = rng.exponential(900 * np.exp(-1.5 * noise["g0"]))
    event = rng.random(SIZE) < 0.55
    frame = noise.assign(protective=np.exp(-noise["g0"]), high=noise["g0"] > 0).astype(float)
    y = np.c_[time, event]
    assert not audit_of(frame, y, "survival").left_out
    with pytest.raises(ValueError, match=f"'{name}' may be another outcome"):
        audit_of(frame.assign(**{name: ENDPOINTS[name](rng, time, event) * 1.0}), y, "survival")


def test_a_date_or_a_floor_of_detection_is_no_subject(rng, noise):
    day = rng.permutation(SIZE) % 15
    frame = noise + 0.4 * rng.normal(size=(15, 60))[day]
    frame["P1"] = np.where(day % 2, rng.integers(200, 900, SIZE), 100 + day // 14)
    found = audit_of(frame, day % 2, sheet={"drawn": [f"2020-01-{10 + d}" for d in day]}, keep=[60])
    assert found.groups is None
    assert "'drawn'" in found.reservations[0]


@pytest.mark.parametrize("by_class", [False, True])
def test_rows_sorted_by_a_trait_are_no_series(rng, by_class):
    age = np.sort(rng.uniform(-4, 4, (2, 150) if by_class else 300)).ravel()
    y = np.arange(300) // 150 if by_class else age + rng.normal(size=300)
    frame = pd.DataFrame(rng.normal(size=(300, 30)) + np.outer(age, rng.normal(size=30)))
    assert not audit_of(frame.add_prefix("g"), y).related


def test_mutations_are_not_cells(rng):
    for rates, are_cells in [(rng.uniform(0, 0.06, 200), False), (rng.lognormal(-1, 1, 200), True)]:
        frame = pd.DataFrame(rng.poisson(np.outer(rng.lognormal(0, 0.4, 500), rates)))
        found = audit_of(frame.add_prefix("m"), np.arange(500) % 3)
        assert (found.single_cells, found.normalize) == (are_cells, "panel" if are_cells else None)


def test_a_feature_may_follow_the_target_unless_it_is_about_handling(rng, noise):
    sheet = {"jaundice": np.where(mostly(rng, 0.92), "yes", "no")}
    assert not audit_of(noise.assign(**sheet), sheet=sheet).reservations
    (said,) = audit_of(noise.assign(scanned=HANDLING["scanned"](rng)), keep=[60]).reservations
    assert "'scanned'" in said


def test_an_excluded_batch_is_still_named(noise):
    (said,) = audit_of(noise.assign(batch=Y + 1), unused=[60]).reservations
    assert "'batch' (a ROC AUC of 1.00)" in said


def test_the_missing_values_of_a_category_are_scored_too(rng, noise):
    frame = noise.assign(biopsy=np.where(mostly(rng, 0.9), rng.choice([*"ab"], SIZE), None))
    assert "missing values in 'biopsy' follows" in about_panel(frame, "biopsy")


def test_totals_are_scored_wherever_the_values_are_left_as_they_are(rng, noise):
    cycles = noise + 25 + 2 * Y[:, None]
    assert "totals follow" in audit_of(cycles, kinds={"*": "ct"}).reservations[0]
    tallies = rng.poisson(np.outer(rng.lognormal(Y, 0.2), 3.0 ** np.arange(12)))
    assert "totals follow" in audit_of(pd.DataFrame(tallies).add_prefix("t")).reservations[0]


def test_two_libraries_never_share_one_depth(rng):
    frame = pd.DataFrame(rng.poisson(rng.lognormal(4, 1, 300), (SIZE, 300))).add_prefix("g")
    assays = np.repeat(["RNA", "miRNA"], 150)
    assert list(audit_of(frame, assays=assays, normalize="library").normalize) == ["RNA", "miRNA"]
    with pytest.raises(ValueError, match="RNA, miRNA each hold counts"):
        audit_of(frame, assays=assays, normalize=["g1"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kinds": {"g0": "count"}}, "'g0' is the only count"),
        ({"kinds": {"*": "ct"}, "normalize": "library"}, "takes reference genes"),
    ],
)
def test_a_kind_that_cannot_be_normalised_stops(noise, settings, message):
    with pytest.raises(ValueError, match=message):
        audit_of(noise.abs(), **settings)
