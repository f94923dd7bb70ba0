import numpy as np
import pytest

ROWS = np.arange(60)


@pytest.fixture
def cohort(table):
    return table.assign(
        id=[f"QC{row}" if row < 5 else f"s{row}" for row in ROWS],
        site=["Oslo", "Bergen", "Troms"] * 20,
        age=20 + ROWS % 7 + ROWS / 100,
        seen=[f"2024-0{1 + row // 10}-15" for row in ROWS],
    )


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("site=oslo", ROWS % 3 == 0),
        ("site != Oslo", ROWS % 3 > 0),
        ("site=Oslo,Troms", ROWS % 3 != 1),
        ("id!=QC*", ROWS >= 5),
        ("age>=25", ROWS % 7 >= 5),
        ("seen<2024-03-01", ROWS < 20),
        (["diagnosis=w,x", "site=Oslo"], (ROWS % 4 < 2) & (ROWS % 3 == 0)),
    ],
)
def test_where_keeps_the_samples_that_meet_it(read, cohort, where, kept):
    data = read(cohort, where=where)
    assert list(data.sample_ids) == list(cohort["id"][kept])
    np.testing.assert_allclose(data.X[["g0", "age"]], cohort[["g0", "age"]][kept])


def test_rows_keep_their_numbers(read, cohort):
    data = read(cohort.drop(columns="id"), where="site=Troms")
    assert (data.sample_ids[1], data.places[1]) == ("6", "line 7")


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("site!=Olso", "holds only Oslo, Bergen, Troms"),
        ("site>3", "compares numbers"),
        ("age>99", "No sample is left"),
        ("sight=Oslo", "Did you mean 'site'"),
        ("Oslo", "takes a column"),
    ],
)
def test_a_mistaken_condition_stops_the_run(read, cohort, where, message):
    with pytest.raises(ValueError, match=message):
        read(cohort, where=where)
