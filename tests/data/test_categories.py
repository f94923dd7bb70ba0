"""Which columns of text are features."""

import numpy as np
import pandas as pd
import pytest

ROWS = np.arange(60)
PLANS = ["basic", "plus", "None"] * 20


def test_text_whose_values_recur_is_a_feature(read, table):
    table.insert(1, "plan", ["NA", " PLUS", *PLANS[2:]])
    table = table.assign(
        name=[f"n{row}" for row in ROWS],
        remark=[f"seen on ward {row % 25}" for row in ROWS],
        stage=["1", "2", "3a", "3b", "4"] * 12,
    )
    data = read(table)
    assert list(data.X.select_dtypes("category")) == ["plan", "stage"]
    assert list(data.feature_names[:3]) == ["g0", "plan", "g1"]
    assert data.X["plan"].isna()[0]
    assert list(data.X["plan"][1:]) == PLANS[1:]
    assert data.left_out == {"text": ["name", "remark"]}
    assert "plan" in data.descriptors


def test_a_few_text_columns_beside_many_measurements_are_annotations(read, table, rng):
    wide = table.join(pd.DataFrame(rng.normal(size=(60, 10))).add_prefix("p")).assign(plan=PLANS)
    assert read(wide).left_out == {"text": ["plan"]}
    assert list(read(wide, keep=["plan"]).X["plan"]) == PLANS


def test_without_a_target_text_is_no_feature(read, table):
    assert read(table, target=None).left_out == {"text": ["diagnosis"]}


def test_a_new_file_gives_a_category_however_few_its_rows(read, table):
    table = table.assign(plan=PLANS)
    for row in range(3):
        data = read(table[row : row + 1], target=None, only=["plan", "g0"])
        assert list(data.X["plan"]) == [PLANS[row]]
    assert list(read(table[:4], usual_features=["plan"]).X["plan"]) == PLANS[:4]


def test_a_kept_date_is_a_number_of_days(read, table):
    dates = [f"1970-02-{1 + row % 27:02}" for row in ROWS]
    assert list(read(table.assign(seen=dates), keep=["seen"]).X["seen"]) == list(31 + ROWS % 27)
    with pytest.raises(ValueError, match="needs dates such as"):
        read(table.assign(seen="01/02/2020"), keep=["seen"])


@pytest.mark.parametrize(
    "levels", [["0", "1", "3+"], ["30-50", "<30", ">50"], ["0", "1-4", ">=5"], ["<65", ">=65"]]
)
def test_grades_and_bands_are_categories(read, rng, table, levels):
    data = read(table.assign(band=rng.choice(levels, len(table))))
    assert list(data.X["band"].cat.categories) == levels
