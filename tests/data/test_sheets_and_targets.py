"""Sample sheets and survival targets as clinical databases export them."""

import numpy as np
import pandas as pd
import pytest

IDS = [f"S{row}" for row in range(60)]


@pytest.fixture
def values(table):
    return table.iloc[:, :-1].set_axis(IDS)


@pytest.fixture
def labels(table):
    return table[["diagnosis"]].set_axis(IDS)


@pytest.mark.parametrize("options", [{}, {"quoting": 1}, {"sep": " ", "index_label": False}])
def test_ids_without_a_heading(read, save, values, labels, assert_is_table, options):
    assert_is_table(read(values.T.to_csv(), labels=save(labels.to_csv(**options), "sheet.csv")))


@pytest.mark.parametrize("turned", [False, True])
def test_a_row_for_each_treatment(read, save, values, labels, assert_is_table, turned):
    rows = [labels.assign(drug="a", age=50), labels.assign(drug="b", age=None)][::-1]
    sheet = save(pd.concat(rows).to_csv(index_label="case"), "sheet.csv")
    text = (values.T if turned else values).to_csv()
    data = read(text, labels=sheet, annotations=["age"])
    assert_is_table(data)
    assert (data.annotations["age"] == 50).all()
    assert "drug" not in data.descriptors
    with pytest.raises(ValueError, match=r"disagree for S0.* in 'drug'.*`where`"):
        read(text, labels=sheet, annotations=["drug"])
    assert_is_table(read(text, labels=sheet, annotations=["drug"], where="drug=a"))


def test_unlabelled_blanks_may_disagree(read, save, values, labels, assert_is_table):
    blanks = pd.DataFrame({"plate": [1, 2]}, ["blank", "blank"])
    sheet = save(pd.concat([labels.assign(plate=1), blanks]).to_csv(), "sheet.csv")
    values.loc["blank"] = 0.5
    assert_is_table(read(values.to_csv(), labels=sheet, annotations=["plate"]))


def test_a_sheet_of_runs_joins_a_sheet_of_samples(read, save, values, labels, assert_is_table):
    runs = pd.DataFrame(
        {"Sample Name": [*IDS, "QC", "QC"], "run": [*(f"r{k}" for k in range(60)), "QC", "QC_2"]}
    )
    labels.loc["QC"] = None
    sheets = [save(labels.to_csv(index_label="Sample Name"), "s.csv"), save(runs, "a.csv")]
    table = (
        values.T.assign(a=1, b=2)
        .set_axis(runs["run"], axis=1)
        .rename_axis("metabolite_identification")
        .reset_index()
    )
    table.insert(0, "database_identifier", ["unknown", *(f"CHEBI:{k}" for k in range(11))])
    assert_is_table(read(table, labels=sheets))


@pytest.fixture
def follow_up(values):
    time, dead = 10.0 + np.arange(60) ** 2, np.arange(60) % 3 > 0
    return values.assign(
        death=np.where(dead, time, np.nan),
        seen=np.where(dead, np.where(np.arange(60) % 2, time - 5, np.nan), time),
        vital=np.where(dead, "Dead", "Alive"),
    )


def test_the_censored_are_not_dropped_for_lack_of_a_death(read, follow_up):
    with pytest.raises(ValueError, match="'death' is empty for 20 of the 20 samples whose 'vital'"):
        read(follow_up, target=["death", "vital"])


@pytest.mark.parametrize("target", [["death", "seen", "vital"], ["vital", "seen", "death"]])
def test_two_columns_of_times_are_one(read, follow_up, target):
    y = read(follow_up, target=target).y
    assert y.to_numpy().tolist() == [[10 + row**2, row % 3 > 0] for row in range(60)]


def test_a_negative_time_names_its_sample(read, values):
    table = values.assign(days=[5, 9, 4, -12, *range(20, 580, 10)], event=[0, 1] * 30)
    with pytest.raises(ValueError, match="'days' is -12 for S3"):
        read(table.to_csv(), target=["days", "event"])
    assert len(read(table.to_csv(), target=["days", "event"], where="days>=0").y) == 59


def test_a_sample_none_of_whose_rows_meets_the_condition_is_left_out(read, save, values, labels):
    rows = [labels.assign(drug=["c", *["a"] * 59]), labels.assign(drug="b")]
    sheet = save(pd.concat(rows).to_csv(), "sheet.csv")
    assert list(read(values.to_csv(), labels=sheet, where="drug=a").sample_ids) == IDS[1:]
