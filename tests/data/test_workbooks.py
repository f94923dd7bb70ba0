import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from featsieve.data.reading import read_dataset


@pytest.fixture
def edited(tmp_path):
    """Saves rows as a workbook, after a change to its sheet."""

    def write(rows, change=lambda sheet: None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        change(book.active)
        book.save(tmp_path / "data.xlsx")
        return tmp_path / "data.xlsx"

    return write


def rows_of(table):
    return [list(table.columns), *table.to_numpy().tolist()]


def test_a_workbook_as_people_lay_it_out(tmp_path, table, assert_is_table):
    typed = table.astype(object).assign(seen=datetime.date(2020, 1, 2))
    typed.loc[3, "g0"] = str(typed.loc[3, "g0"])
    with pd.ExcelWriter(tmp_path / "data.xlsx") as book:
        pd.DataFrame({"About": ["Our study"]}).to_excel(book, sheet_name="Notes", index=False)
        typed.to_excel(book, sheet_name="Data", startrow=3, startcol=2, index=False)
        book.sheets["Data"]["C1"] = "Table S1"
        book.sheets["Data"]["C70"] = "Levels are in mg/l"
    data = read_dataset(tmp_path / "data.xlsx", target="diagnosis")
    assert_is_table(data)
    assert data.left_out == {"dates": ["seen"]}
    with pytest.raises(ValueError, match=r"several sheets: Notes, Data.*`sheet`"):
        read_dataset(tmp_path / "data.xlsx")
    assert read_dataset(tmp_path / "data.xlsx", sheet="data").X.shape == (60, 12)


def test_text_that_is_named_as_a_workbook(save, table, assert_is_table):
    assert_is_table(read_dataset(save(table, "data.xls"), target="diagnosis"))


def test_errors_are_read_as_in_a_csv_file(edited, table):
    rows = rows_of(table)
    rows[3][1], rows[8][2] = "#N/A", "#DIV/0!"
    with pytest.raises(ValueError, match="'#DIV/0!' at row 9"):
        read_dataset(edited(rows), target="diagnosis")
    data = read_dataset(edited(rows), target="diagnosis", missing=["#DIV/0!"])
    assert np.argwhere(data.X.isna()).tolist() == [[2, 1], [7, 2]]


def test_merged_labels_count_for_every_row(edited, table):
    def merge(sheet):
        for cells in "A1:M1", "M3:M32", "M33:M62", "A63:M63":
            sheet.merge_cells(cells)

    labelled = table.assign(diagnosis=np.repeat(["w", "x"], 30))
    path = edited([["Table S1"], *rows_of(labelled), ["Levels are in mg/l"]], merge)
    data = read_dataset(path, target="diagnosis")
    np.testing.assert_allclose(data.X, table.iloc[:, :-1])
    assert list(data.y) == list(labelled["diagnosis"])


def test_merged_labels_count_for_every_column(edited):
    def merge(sheet):
        sheet.merge_cells("B2:C2")
        sheet.merge_cells("D2:E2")

    rows = [["gene", *"abcd"], ["kind", "w", None, "x"], ["g", 1.5, 2, 3, 1], ["h", 3, 1, 2, 0.5]]
    assert list(read_dataset(edited(rows, merge), target="kind").y) == list("wwxx")


def test_a_hidden_sheet_is_read_only_by_name(edited, table, assert_is_table):
    def hide_a_copy(sheet):
        copy = sheet.parent.copy_worksheet(sheet)
        copy.title, copy.sheet_state = "Old", "hidden"
        copy.delete_cols(1)

    path = edited(rows_of(table), hide_a_copy)
    assert_is_table(read_dataset(path, target="diagnosis"))
    assert read_dataset(path, target="diagnosis", sheet="Old").X.shape == (60, 11)


@pytest.mark.parametrize("samples_in", ["rows", "columns"])
def test_a_gene_that_became_a_date_is_noted(edited, rng, samples_in):
    genes = ["TP53", datetime.date(2021, 9, 2), "MYC", "JUN"]
    rows = [["id", *genes], *([id_, *rng.normal(size=4)] for id_ in "abc")]
    rows = rows if samples_in == "rows" else list(zip(*rows, strict=True))
    notes = read_dataset(edited(rows), samples_in=samples_in).notes
    assert any("1 date among the names: 2021-09-02" in note for note in notes)
