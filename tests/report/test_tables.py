import pandas as pd
import pytest

from featsieve.model.storage.staging import staged
from featsieve.report.tables import delimited


def test_text_that_a_spreadsheet_would_run_stays_text():
    cells = ["=1+1", "+A1", "-2+3", "@SUM(1)", " =1", "-1.5", "HLA-A"]
    lines = delimited(pd.DataFrame({"=name": cells, "value": -1.0})).splitlines()
    expected = ["'=name", *(f"'{cell}" for cell in cells[:5]), *cells[5:]]
    assert [line.split(",")[0] for line in lines] == expected
    assert lines[1].endswith(",-1.0")


def test_an_interruption_leaves_the_folder_as_it_was(tmp_path):
    def interrupted():
        with staged(tmp_path) as scratch:
            (scratch / "panel.csv").write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "panel.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [
        ("panel.csv", "earlier")
    ]


@pytest.mark.parametrize("cell", ["+/+", "-/-", "-", "+/-; -/-", "-1e-5", "+.5"])
def test_signs_and_numbers_are_left_as_they_are(cell):
    assert delimited(pd.DataFrame({"kind": [cell]}), "\t").splitlines()[1] == cell


@pytest.mark.parametrize("cell", ["+/+cmd|'x'!A1", "-\nSUM(A1)", "-1e1+A1", "--A1"])
def test_signs_before_a_call_are_guarded(cell):
    assert "'" + cell in delimited(pd.DataFrame({"kind": [cell]}), "\t")
