"""What becomes a feature, a label, or is left out."""

import numpy as np
import pandas as pd
import pytest

from featsieve.data.reading import read_dataset

ROWS = np.arange(60)
CODES = ROWS % 4


def test_what_is_left_out_is_named(read, table):
    table = table.assign(id=ROWS, site="Oslo", blank=None)
    table.loc[4, "diagnosis"] = None
    data = read(table, exclude=["g3"])
    assert data.left_out == {
        "excluded": ["g3"],
        "ids or row numbers": ["id"],
        "text": ["site"],
        "empty": ["blank"],
    }
    assert data.notes[0].startswith("Read 59 samples, 11 features. 4 classes: x (15)")
    assert "Left out, as text: site." in data.notes
    assert "Set aside 1 sample without a label: 4 (line 6)." in data.notes


def test_true_and_false_are_one_and_zero(read, table):
    data = read(table.assign(smoker=["TRUE", "FALSE", "NA"] * 20, male=[True, False, False] * 20))
    np.testing.assert_array_equal(data.X["smoker"], [1, 0, np.nan] * 20)
    np.testing.assert_array_equal(data.X["male"], [1, 0, 0] * 20)


COUNTERS = {
    "rising": ROWS + 1,
    "descending": ROWS[::-1],
    "shuffled": np.random.default_rng(0).permutation(60),
    "with a gap": ROWS + 100 * (ROWS >= 30),
    "in tens": 10 * ROWS,
    "with rows removed": np.random.default_rng(0).permutation(75)[:60],
}


@pytest.mark.parametrize("counter", COUNTERS.values(), ids=COUNTERS)
def test_row_counters_are_not_features(read, table, counter):
    assert read(table.assign(n=counter)).left_out == {"ids or row numbers": ["n"]}
    assert "n" in read(table.assign(n=counter), keep=["n"]).X


def test_a_sorted_count_is_a_feature(read, table, rng):
    assert "reads" in read(table.assign(reads=np.cumsum(rng.integers(1, 40, 60)))).X


def test_ranks_are_features(read, table):
    ranks = table.iloc[:, :-1].rank(method="first").assign(diagnosis=table["diagnosis"])
    assert read(ranks).X.shape == (60, 12)


def test_a_column_mostly_below_detection_is_not_dropped_as_text(read, table):
    table = table.assign(il6=["ND"] * 55 + [0.1, 0.4, 0.2, 1.5, 3])
    with pytest.raises(ValueError, match=r"'il6' holds numbers, but 'ND' at line 2.*missing='ND'"):
        read(table)
    assert read(table, missing=["ND"]).X["il6"].count() == 5


def test_a_column_of_ones_and_blanks_is_reported(read, table):
    [(reason, names)] = read(table.assign(smoker=[1, None, None] * 20)).left_out.items()
    assert names == ["smoker"]
    assert "fill the blanks with 0" in reason


@pytest.mark.parametrize("date", ["2020-01-{}", "{}.01.2020", "1/{}/20", "{}-Jan-20 10:30"])
def test_dates_are_left_out(read, table, date):
    dates = [date.format(1 + row % 28) for row in ROWS]
    data = read(table.assign(seen=dates))
    assert data.left_out == {"dates": ["seen"]}


def test_dates_as_numbers_are_left_out(read, table):
    assert read(table.assign(scan_date=45000 + ROWS // 7)).left_out == {"dates": ["scan_date"]}


def test_ids_stay_as_written(read, table):
    ids = ["007", "NA", "1.10", *map(str, range(100, 157))]
    data = read(table.assign(SampleID=ids), annotations=["sampleid"])
    assert list(data.sample_ids) == list(data.annotations["sampleid"]) == ids


def test_repeated_names_stay_apart(read, table):
    data = read(table.rename(columns={"g3": "g0"}))
    np.testing.assert_array_equal(data.X[["g0 (1)", "g0 (2)"]], table[["g0", "g3"]])


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["1", "1.0", "2", "2.0"], [1, 1, 2, 2]),
        (["1", "1.0", "x", "X"], ["1", "1", "x", "x"]),
        (["+", "-", "None", "+"], ["+", "-", "None", "+"]),
        (["TRUE", "FALSE", "true", "FALSE"], ["TRUE", "FALSE", "TRUE", "FALSE"]),
        (["a", ".", "b", "n/a"], ["a", "b"]),
        (["1.1", "1.10", "1.2", "1.1"], ["1.1", "1.10", "1.2", "1.1"]),
        (["AA", "Aa", "aa", "Aa"], ["AA", "Aa", "aa", "Aa"]),
        (["A", "a", "a", "A"], ["A", "a", "a", "A"]),
        (["case", "case.", "\uff43\uff41\uff53\uff45", "no"], ["case", "case", "case", "no"]),
        (["a", "[Not Available]", "b", "Unknown"], ["a", "b"]),
        (["1", "-9", "2", "-9"], [1, 2]),
        (["-9", "-4", "0", "3"], [-9, -4, 0, 3]),
        (["0.5", "-", "1.5", "2"], [0.5, 1.5, 2]),
    ],
)
def test_labels(read, table, cells, labels):
    y = read(table.assign(diagnosis=cells * 15)).y
    assert y.tolist() == labels * 15
    assert type(y.tolist()[0]) is type(labels[0])


def test_merged_spellings_are_reported(read, table):
    assert (
        "Read the label 'ILL' as 'ill'."
        in read(table.assign(diagnosis=["ill", "ILL", "b"] * 20)).notes
    )


def test_a_word_for_no_label_can_be_kept_as_a_class(read, table):
    table = table.assign(diagnosis=["T", "B", "unknown"] * 20)
    assert any("keep='unknown'" in note for note in read(table).notes)
    assert read(table, keep=["unknown"]).y.nunique() == 3


def test_categories_are_never_numbers(tmp_path, table):
    table.assign(diagnosis=pd.Categorical(["1.5", "2.5", "3"] * 20)).to_parquet(tmp_path / "t.pq")
    assert read_dataset(tmp_path / "t.pq", target="diagnosis").y[:3].tolist() == ["1.5", "2.5", "3"]


def test_events_that_spell_their_codes(read, table):
    y = read(
        table.assign(dead=["0:LIVING", "1:DECEASED"] * 30),
        target=["g0", "dead"],
        exclude=["diagnosis"],
    ).y
    assert y["dead"].tolist() == [0, 1] * 30


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_ids_too_long_for_a_float_stay_apart(tmp_path, table, suffix):
    path = tmp_path / f"data.{suffix}"
    getattr(table.assign(owner=2**60 + ROWS // 2), f"to_{suffix}")(path, index=False)
    data = read_dataset(path, target="diagnosis", annotations=["owner"])
    assert data.annotations["owner"].nunique() == 30
    assert "owner" not in read_dataset(path, target="diagnosis").X


def test_the_index_of_a_parquet_file_holds_ids(tmp_path, table, rng, assert_is_table):
    ids = pd.Index(rng.permutation(10_000)[:60], name="specimen")
    table.set_axis(ids).to_parquet(tmp_path / "data.parquet")
    data = read_dataset(tmp_path / "data.parquet", target="diagnosis")
    assert_is_table(data)
    assert list(data.sample_ids) == list(ids.astype(str))


@pytest.mark.parametrize("name", ["day", "index"])
def test_a_named_column_is_numbers_though_it_counts_the_rows(read, table, name):
    found = read(table.assign(**{name: ROWS}), annotations=[name]).annotations[name]
    assert found.tolist() == ROWS.tolist()


def test_a_pedigree_is_no_feature(read, table, assert_is_table):
    pedigree = pd.DataFrame(
        {"FID": ROWS // 3, "IID": [f"i{row}" for row in ROWS], "PAT": 0, "MAT": 0}
    )
    data = read(pd.concat([pedigree, table], axis=1).to_csv(sep=" ", index=False))
    assert_is_table(data)
    assert data.id_column == "IID"


def test_a_measured_target_has_no_classes(read, table):
    assert "runs from" in read(table, target="g0").notes[0]


def test_text_in_a_measured_target_stops_the_run(read, table):
    with pytest.raises(ValueError, match="'lost' at line 61"):
        read(table.assign(g0=[*table["g0"][:-1], "lost"]), target="g0")


def test_several_targets_and_annotations(read, table):
    data = read(table, target=["g0", "diagnosis"], annotations=["g1"])
    assert list(data.y) == ["g0", "diagnosis"]
    assert data.X.shape == (60, 10)
    pd.testing.assert_series_equal(data.annotations["g1"], table["g1"])


def test_no_target(read, table):
    data = read(table, target=None)
    assert data.y is None
    assert list(data.sample_ids[:2]) == ["1", "2"]


@pytest.mark.parametrize("option", ["keep", "annotations"])
def test_an_unknown_name_is_an_error(read, table, option):
    with pytest.raises(ValueError, match="no column named 'g111'"):
        read(table, **{option: ["g111"]})


def test_exclude_takes_patterns_and_files_and_notes_what_is_absent(read, rng, tmp_path):
    names = ["HLA-A", "HLA-B", "mt-Co1", "XIST", "CD4"]
    genes = pd.DataFrame(rng.normal(size=(6, 5)), columns=names).assign(diagnosis=list("aaabbb"))
    (tmp_path / "sex.txt").write_text("xist\nDDX3Y\n")
    data = read(genes, exclude=["HLA-*", "MT-*", f"@{tmp_path / 'sex.txt'}"], include=["HLA-B"])
    assert data.feature_names.tolist() == ["HLA-B", "CD4"]
    assert "`exclude` holds 'DDX3Y', but no feature has that name." in data.notes


def test_only_gives_the_named_features_whatever_they_look_like(read, table):
    table = table.assign(id=ROWS, code=CODES, g1=["oops", *table["g1"][1:]])
    data = read(table.rename(columns={"g5": "HLA.A"}), only=["code", "HLA-A", "id"])
    np.testing.assert_array_equal(data.X, table[["code", "g5", "id"]])
    assert list(data.feature_names) == ["code", "HLA-A", "id"]
    assert not data.left_out


def test_only_one_feature_can_be_the_whole_file(read, table):
    np.testing.assert_array_equal(read(table[["g3"]], target=None, only=["g3"]).X, table[["g3"]])


def test_features_that_a_file_lacks_can_be_zeros(read, table):
    with pytest.raises(ValueError, match="absent_as_zero=True"):
        read(table, only=["g1", "taxon"])
    data = read(table, only=["taxon", "g1"], absent_as_zero=True)
    np.testing.assert_array_equal(data.X, table.assign(taxon=0)[["taxon", "g1"]])
    assert "Read 1 feature that the file lacks as 0: taxon." in data.notes
    with pytest.raises(ValueError, match="lacks 2 of the 2"):
        read(table, only=["taxon", "other"], absent_as_zero=True)


def test_only_names_what_is_missing(read, table):
    with pytest.raises(ValueError, match="lacks 2 of the 3 features needed: TP53, MYC"):
        read(table, target=None, only=["TP53", "g1", "MYC"])


@pytest.mark.parametrize("name", ["HLA-DOB", "HLA.DOB", "HLA_DOB"])
def test_a_gene_is_no_date_of_birth(read, table, rng, name):
    table = table.assign(
        **{name: rng.integers(20, 90_000, 60), "DOB": rng.integers(9000, 30_000, 60)}
    )
    assert read(table).left_out == {"dates": ["DOB"]}


def test_versions_are_text_and_patterns_exclude_stray_text(read, table):
    table = table.assign(about_numpy="1.26.4")
    assert read(table).left_out == {"text": ["about_numpy"]}
    data = read(table.assign(about_size=["big", *range(0, 590, 10)]), exclude=["about_*"])
    assert data.left_out == {"excluded": ["about_numpy", "about_size"]}
    assert not any("no feature" in note for note in data.notes)
