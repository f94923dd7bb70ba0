import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_digits

from featsieve.data.conversion import as_table
from featsieve.engine.tables import OnDisk
from featsieve.preprocessing.kinds import column_kinds


def counts(rng, level=4, spread=2, shape=(40, 200)):
    means = np.outer(rng.lognormal(0, 0.3, shape[0]), rng.lognormal(level, spread, shape[1]))
    return rng.poisson(means * rng.gamma(10, 0.1, shape)).astype(float)


def intensities(rng):
    return rng.lognormal(rng.normal(16, 1.5, 60), 0.5, (40, 60)).round()


def shared(rng, levels, noise):
    """Every column rises with the illness."""
    return levels * rng.lognormal(rng.normal(0, 0.4, (150, 1)), noise, (150, len(levels)))


def undetected(rng, values):
    return values * (rng.random(values.shape) > 0.15)


COUNTS = {
    "bulk": counts,
    "a small deep panel": lambda rng: counts(rng, 6, 0.3, (12, 30)),
    "cells": lambda rng: counts(rng, -3, 1.5, (400, 3000)),
    "at an even depth": lambda rng: rng.poisson(
        rng.uniform(40, 400, 30) * rng.gamma(30, 1 / 30, (20, 30))
    ),
    "at one level": lambda rng: rng.poisson(np.outer([50, 100] * 100, np.ones(30))),
    "genera": lambda rng: rng.poisson(rng.lognormal(3, 2, 45) * rng.gamma(0.2, 5, (200, 45))),
    "estimated": lambda rng: counts(rng) * np.where(rng.random(200) < 0.5, 0.937, 1),
    "an empty sample": lambda rng: counts(rng) * (np.arange(40) > 0)[:, None],
}
OTHERS = {
    "cytokines": lambda rng: shared(rng, np.exp(rng.uniform(1, 6, 36)), 0.5).round(1),
    "rounded cytokines": lambda rng: shared(rng, np.exp(rng.uniform(1, 6, 60)), 0.4).round(),
    "test scores": lambda rng: shared(rng, rng.uniform(10, 90, 28), 0.25).round(),
    "many test scores": lambda rng: shared(rng, rng.uniform(10, 90, 140), 0.25).round(),
    "symptoms": lambda rng: rng.poisson(shared(rng, rng.uniform(0.5, 6, 30), 0.01)),
    "mutations": lambda rng: rng.poisson(np.outer(rng.lognormal(0, 1, 500), rng.random(200) / 15)),
    "genotypes": lambda rng: rng.binomial(2, rng.uniform(0.01, 0.1, 300), (100, 300)),
    "pixels": lambda _: load_digits().data,
    "dim pixels": lambda rng: rng.normal(110, 25, (100, 400)).round().clip(0),
    "scores": lambda rng: rng.normal(50, 10, (90, 95)).round(),
    "related scores": lambda rng: (
        rng.normal(100, 9, (90, 1)) + rng.normal(0, 12, (90, 40))
    ).round(),
    "laboratory values": lambda rng: rng.lognormal(rng.uniform(2, 6, 25), 0.6, (200, 25)).round(),
    "ratings": lambda rng: rng.integers(0, 11, (100, 30)),
    "logged counts": lambda rng: np.log2(1 + counts(rng)),
    "logged cells": lambda rng: np.log1p(counts(rng, -3, 1.5, (400, 300))),
    "proportions": lambda rng: rng.dirichlet(np.full(50, 0.1), 40).round(4),
    "bookings": lambda rng: np.c_[rng.geometric(0.01, (300, 2)), rng.geometric(0.5, (300, 12)) - 1],
    "flags among tallies": lambda rng: np.c_[rng.random((300, 2)) < 0.3, rng.poisson(4, (300, 20))],
    "a few measurements": lambda rng: counts(rng)[:, :6],
}


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array, OnDisk])
@pytest.mark.parametrize("name", [*COUNTS, *OTHERS])
def test_counts_are_told_from_other_values(rng, name, store):
    table = store((COUNTS | OTHERS)[name](rng))
    assert set(column_kinds(table, None)) == {"count" if name in COUNTS else "number"}


def kinds_of(frame, given=None, **settings):
    kinds = column_kinds(as_table(frame), frame.columns.to_numpy(), given, **settings)
    return pd.Series(kinds, frame.columns)


def clinical(rng, size):
    return {
        "Age (years)": rng.integers(40, 80, size),
        "tumour_mm": rng.integers(5, 60, size),
        "ER": rng.random(size) < 0.4,
        "LDH": rng.normal(200, 20, size).round(),
        "cells_loaded": rng.integers(70_000, 130_000, size),
        "change": rng.normal(size=size),
        "version": 3,
    }


@pytest.mark.parametrize("prefix", ["ENSG0", "m", None])
@pytest.mark.parametrize("first", [False, True])
def test_other_columns_beside_counts_are_numbers_and_do_not_hide_the_counts(rng, prefix, first):
    symbols = ["".join(rng.choice([*"ABCDEFGH"], 6)) + str(j) for j in range(200)]
    genes = pd.DataFrame(counts(rng), columns=symbols if prefix is None else None)
    genes = genes.add_prefix(prefix or "")
    genes.insert(100, "ERCC-00002", rng.poisson(900, 40))
    others = pd.DataFrame(clinical(rng, 40)).astype(float)
    kinds = kinds_of(others.iloc[:, ::-1].join(genes) if first else genes.join(others))
    assert set(kinds.index[kinds != "count"]) == {*others, "ERCC-00002"}


@pytest.mark.parametrize("scale", [np.asarray, np.log2])
def test_only_intensities_have_zeros_that_are_missing_values(rng, scale):
    frame = pd.DataFrame(undetected(rng, scale(intensities(rng)))).add_prefix("P")
    frame = frame.assign(P99=np.arange(40) % 2, drinks=rng.integers(0, 30, 40))
    assert kinds_of(frame).tolist() == ["intensity"] * 60 + ["number"] * 2


def test_reference_genes_show_whether_the_values_are_cycles_or_counts(rng):
    cycles = pd.DataFrame(rng.normal(28, 2, (30, 6)), columns=["U6", *"ABCDE"])
    cycles["dose"] = rng.integers(20, 45, 30)
    assert set(kinds_of(cycles)) == {"number"}
    assert kinds_of(cycles, normalize=["U6"]).tolist() == ["ct"] * 6 + ["number"]
    assert set(kinds_of(2 ** (cycles.iloc[:, :6] - 18), normalize=["U6"])) == {"count"}
    assert set(kinds_of(cycles[["U6", "A"]].round() % 5, normalize=["U6"])) == {"count"}
    with pytest.raises(ValueError, match="`kinds`"):
        kinds_of(cycles - 28, normalize=["U6"])


def test_ion_modes_are_no_control_probes(rng):
    assert set(kinds_of(pd.DataFrame(intensities(rng)).add_prefix("POS_"))) == {"intensity"}


def test_each_assay_is_judged_alone(rng):
    table = np.hstack([counts(rng), intensities(rng), rng.normal(size=(40, 20))])
    expected = np.repeat(["count", "intensity", "number"], [200, 60, 20])
    assert (column_kinds(table, None, assays=expected) == expected).all()


def test_the_user_overrules_the_guess(rng):
    frame = pd.DataFrame(counts(rng)[:, :6]).add_prefix("q").assign(sex=[*"FM"] * 20, grade=2)
    assert kinds_of(frame, normalize="library").tolist() == ["count"] * 6 + ["category", "number"]
    given = {"q1": "number", "*": "intensity", 7: "category"}
    expected = ["unused", "number", *["intensity"] * 4, "category", "category"]
    assert kinds_of(frame, given, unused=[0]).tolist() == expected
    assert kinds_of(frame, expected).tolist() == expected


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"a": "counts"}, "'counts' is no kind"),
        ({"c": "count"}, "no feature has that name"),
        ({"b": "number"}, "'b' holds text"),
        (["number"], "2 kinds in order"),
    ],
)
def test_wrong_kinds_are_refused(given, message):
    with pytest.raises(ValueError, match=message):
        kinds_of(pd.DataFrame({"a": range(8), "b": [*"xy"] * 4}), given)


def test_clinical_measurements_beside_ct_values_keep_their_values(rng):
    cycles = rng.normal(0, 1.2, (80, 1)) + rng.normal(rng.uniform(20, 33, 12), 0.5, (80, 12))
    cycles[rng.random(cycles.shape) < 0.03] = np.nan
    frame = pd.DataFrame(cycles, columns=[f"{letter}K1" for letter in "ABCDEFGHIJKL"])
    frame.iloc[::9, 3] = 999  # a failed reaction
    frame.iloc[:40, 5:] += 3  # markers
    frame = frame.assign(HGB=rng.normal(14, 1, 80), waist=rng.normal(35, 3, 80))
    assert kinds_of(frame, normalize=["AK1"]).tolist() == ["ct"] * 12 + ["number"] * 2


@pytest.mark.parametrize("prefix", ["x", ""])
def test_names_that_are_only_positions_vouch_for_no_column(rng, prefix):
    frame = pd.DataFrame(np.c_[counts(rng), rng.integers(60, 75, 40)]).add_prefix(prefix)
    assert kinds_of(frame).tolist() == ["count"] * 200 + ["number"]


def test_a_strange_name_amid_one_series_must_follow_the_depth(rng):
    frame = pd.DataFrame(counts(rng, shape=(300, 200))).add_prefix("ENSG0")
    frame.insert(90, "ferritin", rng.lognormal(5, 0.7, 300).round())
    frame.insert(120, "novel", frame.iloc[:, :50].sum(axis=1) // 10)
    assert list(frame.columns[kinds_of(frame) != "count"]) == ["ferritin"]


def test_counts_are_found_beside_more_measurements_or_much_text(rng):
    genes = pd.DataFrame(counts(rng, 5, 1)).add_prefix("g")
    proteins = pd.DataFrame(rng.normal(50, 5, (40, 230))).add_prefix("P")
    answers = pd.DataFrame(rng.choice(["yes", "no"], (40, 50))).add_prefix("q")
    for other in (proteins, answers):
        frame = genes.join(other)
        assert list(frame.columns[kinds_of(frame) == "count"]) == list(genes)


def test_a_few_genes_with_a_reference_show_what_is_no_count(rng):
    frame = pd.DataFrame(counts(rng, 6, 0.5)[:, :6]).add_prefix("g")
    kinds = kinds_of(frame.assign(pulse=rng.integers(60, 90, 40)), normalize=["g0"])
    assert kinds.tolist() == ["count"] * 6 + ["number"]
