import numpy as np
import pytest
from planted import genes

from featsieve import read_dataset
from featsieve.checks.subjects import groups_from
from featsieve.data.spellings import texts
from featsieve.study.inspection import Inspection

ROWS = range(60)


@pytest.fixture
def table(rng):
    return genes(rng.normal(size=(60, 12)).round(2)).assign(diagnosis=np.tile(list("wxyz"), 15))


@pytest.fixture
def read(tmp_path):
    def read_text(content, **options):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / "data.csv").write_text(text)
        return read_dataset(tmp_path / "data.csv", target="diagnosis", **options)

    return read_text


def suspected_replicates(data):
    return Inspection.of(data).replicates


@pytest.mark.parametrize(
    ("column", "ids", "subjects"),
    [
        ("MouseID", [f"{300 + row // 3}_{row % 3 + 1}" for row in ROWS], 20),
        ("sample", [f"P{row // 2}-rep{row % 2}" for row in ROWS], 30),
        ("sample", [f"P{row // 2}{'ab'[row % 2]}" for row in ROWS], 30),
        ("patient", [row // 5 for row in ROWS], 12),
        ("Subject ID", [f"S{row // 6}" for row in ROWS], 10),
    ],
)
def test_replicates_are_noticed(read, table, column, ids, subjects):
    table = table.assign(**{column: ids})
    found = suspected_replicates(read(table))
    assert (found.column, found.n_subjects) == (column, subjects)
    values = read(table, annotations=[found.column]).annotations[found.column]
    assert len(set(groups_from(texts(values), found.pattern))) == subjects


def test_replicates_among_column_names(read, table):
    text = table.set_axis([f"m{row // 3}_{row % 3}" for row in ROWS]).T.to_csv()
    found = suspected_replicates(read(text))
    assert read(text, annotations=[found.column]).annotations[found.column][4] == "m1_1"


@pytest.mark.parametrize(
    "ids",
    [
        [f"sample_{row}" for row in ROWS],
        [f"{'wxyz'[row % 4]}_{row // 4}" for row in ROWS],
        [f"day{row % 4}_{row // 4}" for row in ROWS],
        [f"AC{row}GT-1" for row in ROWS],
        [f"TCGA-{row % 5:02}-{row:04}" for row in ROWS],
        list(ROWS),
    ],
)
def test_other_ids_are_not_replicates(read, table, ids):
    assert suspected_replicates(read(table.assign(id=ids))) is None


def test_a_pattern_without_a_group_gives_its_match():
    assert list(groups_from(["a1", "a2", "b1"], "[a-z]")) == ["a", "a", "b"]


@pytest.mark.parametrize(
    ("values", "pattern", "message"),
    [
        (["a_1", "a_2", "b"], "(.*)_", "does not match b"),
        (["a_1", "a_2"], None, "group of its own"),
        (["a_1", "a_2"], "(", "not valid"),
        ([1, 1, np.nan], None, "No group is given for 1 sample: number 3"),
    ],
)
def test_groups_that_cannot_be_made(values, pattern, message):
    with pytest.raises(ValueError, match=message):
        groups_from(texts(values), pattern)
