import bz2
import gzip
import io
import lzma
import sys
from itertools import product
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from featsieve.data.formats import delimited
from featsieve.data.reading import read_dataset


def csv(table, **options):
    return table.to_csv(index=False, **options)


def spelled(table, column, value, row=7):
    table = table.astype(object)
    table.loc[row, column] = value
    return table


SAVED_AS = {
    "tabs": lambda t: csv(t, sep="\t"),
    "semicolons": lambda t: csv(t, sep=";"),
    "bars": lambda t: csv(t, sep="|"),
    "write.table": lambda t: t.to_csv(sep=" ", index_label=False, quoting=2),
    "decimal commas": lambda t: csv(t, sep=";", decimal=","),
    "tabs and decimal commas": lambda t: csv(t, sep="\t", decimal=","),
    "quoted decimal commas": lambda t: csv(t, decimal=","),
    "quoted": lambda t: csv(t, quoting=1),
    "quoted with tabs": lambda t: csv(t, sep="\t", quoting=1),
    "crlf and bom": lambda t: csv(t, lineterminator="\r\n").encode("utf-8-sig"),
    "cr": lambda t: csv(t, lineterminator="\r"),
    "utf-16": lambda t: csv(t, sep="\t").encode("utf-16"),
    "title": lambda t: "By diagnosis, 2020\n\n" + csv(t),
    "title that names the target": lambda t: "Sorted by,diagnosis\n" + csv(t),
    "padded title": lambda t: "Outcome,diagnosis" + "," * 11 + "\n" + csv(t),
    "title with commas": lambda t: "Oslo, Bergen, 2020\n" + csv(t, sep=";", decimal=","),
    "group row": lambda t: "blood," * 12 + "clinic\n" + csv(t),
    "footer": lambda t: csv(t) + "\nSource: our clinic\n",
    "comments": lambda t: "# made by a script\n" + csv(t).replace("\n", "\n# batch 2\n", 1),
    "empty rows": lambda t: csv(t).replace("\n", "\n\n", 3) + "," * 12 + "\n",
    "spaces": lambda t: csv(t).replace(",", " , ").replace("\n", " \n"),
    "trailing commas": lambda t: csv(t).replace("\n", ",\n"),
    "trailing commas under the header": lambda t: (
        csv(t).replace("\n", ",\n").replace(",\n", "\n", 1)
    ),
    "capital target": lambda t: csv(t).replace("diagnosis", " Diagnosis"),
    "label case": lambda t: spelled(t, "diagnosis", " Z "),
    "pandas index": lambda t: t.to_csv(),
    "r row names": lambda t: t.to_csv(index_label=False),
    "ids and text": lambda t: t.assign(PatientID=t.index // 2, n=t.index + 5, site="Oslo"),
    "semicolons in a text column": lambda t: t.assign(terms="GO:1;GO:2"),
    "line breaks in a cell": lambda t: t.assign(note='seen\ntwice, "both" times'),
    "inches": lambda t: csv(t.assign(disk="5in")).replace("5in", '5" wide'),
    "unicode minus": lambda t: csv(t).replace("-", "\u2212"),
    "unlabelled rows": lambda t: csv(t) + "1," * 12 + "NA\n" + "2," * 12 + ".\n",
}


@pytest.mark.parametrize("as_saved", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_gives_the_same_table(read, table, assert_is_table, as_saved):
    assert_is_table(read(as_saved(table)))


@pytest.mark.parametrize("name", ["a;b", "a\tb"])
def test_a_mark_in_one_name_is_not_the_delimiter(read, table, name):
    narrow = table[["g0", "diagnosis"]].rename(columns={"g0": name})
    assert list(read(narrow).feature_names) == [name]


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_compressed_files(save, table, assert_is_table, module):
    suffix = {gzip: "gz", bz2: "bz2", lzma: "xz"}[module]
    packed = module.compress(csv(table).encode())
    assert_is_table(read_dataset(save(packed, f"data.csv.{suffix}"), target="diagnosis"))
    with pytest.raises(ValueError, match="as a compressed file"):
        read_dataset(save(packed[:-40], f"data.csv.{suffix}"))


def test_a_zipped_file(tmp_path, table, assert_is_table):
    with ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("data.csv", csv(table))
    assert_is_table(read_dataset(tmp_path / "data.zip", target="diagnosis"))


def test_standard_input(monkeypatch, table, assert_is_table):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(csv(table).encode())))
    assert_is_table(read_dataset("-", target="diagnosis"))


def test_blocks_of_rows_add_up(monkeypatch, read, table, assert_is_table):
    monkeypatch.setattr(delimited, "CELLS_A_BLOCK", 1)
    monkeypatch.setattr(delimited, "FEWEST_ROWS_A_BLOCK", 7)
    assert_is_table(read(table.assign(site="Oslo")))
    with pytest.raises(ValueError, match="'oops' at line 32"):
        read(spelled(table, "g2", "oops", row=30))


@pytest.mark.parametrize("gap", ["", "NA", "n/a", "#N/A", "NaN", "null", "None", "?", "-", "."])
def test_spellings_of_a_missing_value(read, table, gap):
    assert np.argwhere(read(spelled(table, "g2", gap)).X.isna()).tolist() == [[7, 2]]


@pytest.mark.parametrize("gap", ["ND", "-999"])
def test_further_spellings_of_a_missing_value(read, table, gap):
    data = read(spelled(table, "g2", gap), missing=[gap])
    assert np.argwhere(data.X.isna()).tolist() == [[7, 2]]


@pytest.mark.parametrize(
    ("other", "cell", "decimal", "value"),
    [
        ("0,5", "1,790", None, 1.79),
        ("0,5", "1.700", None, 1700),
        ("0.5", "1,790", None, 1790),
        ("0.5", "1.700", None, 1.7),
        ("5", "1.234,5", None, 1234.5),
        ("5", "1 234", None, 1234),
        ("5", "1,790", ",", 1.79),
        ("5", "1,790", ".", 1790),
        ("5", "1.700", ",", 1700),
    ],
)
def test_thousands_and_decimals(read, other, cell, decimal, value):
    data = read(f"a;b;diagnosis\n{other};950;w\n3;{cell};x\n", decimal=decimal)
    assert data.X["b"].tolist() == [950, value]


@pytest.mark.parametrize(("mark", "cell"), [*product(";\t", ["1,790", "1.700"])])
def test_a_number_that_reads_two_ways_stops_the_run(read, mark, cell):
    with pytest.raises(ValueError, match=f"'{cell}' at line 3.*decimal="):
        read(f"a;b;diagnosis\n5;950;w\n300;{cell};x\n".replace(";", mark))


@pytest.mark.parametrize("row", [0, 137])
def test_a_point_among_counts_may_divide_thousands(read, rng, row):
    counts = pd.DataFrame(rng.poisson(9, (200, 4)), [f"ENSG{n}.1" for n in range(200)], [*"abcd"])
    counts = spelled(counts.assign(diagnosis="w"), "b", "3.030", f"ENSG{row}.1")
    with pytest.raises(ValueError, match=r"'3\.030'.*two ways"):
        read(counts.to_csv(sep="\t"))
    counts = spelled(counts, "c", "0.25", "ENSG75.1")
    assert read(counts.to_csv(sep="\t")).X["b"].iloc[row] == 3.03


def test_three_decimals_beside_a_column_of_whole_numbers(read):
    data = read("age\ta\tdiagnosis\n41\t7.125\tw\n57\t0\tx\n30\t8.500\tx\n")
    assert data.X["a"].tolist() == [7.125, 0, 8.5]


@pytest.mark.parametrize("hash_", ["82e3000000000ab", "1E+2147483648f"])
def test_a_hash_that_begins_like_a_number(read, table, assert_is_table, hash_):
    hashes = [hash_, *(f"f{row}" for row in range(59))]
    assert_is_table(read(table.assign(checksum=hashes)))


def test_a_very_long_cell(read, table, assert_is_table):
    evidence = ["1,2;" * 50_000, *(f"e{row}" for row in range(59))]
    assert_is_table(read(table.assign(evidence=evidence)))


def test_row_names_do_not_hang_on_the_first_row(read, table):
    table = table[["diagnosis", "g0", "g1"]].copy()
    table.loc[0, "g1"] = np.nan
    data = read(table.set_axis([f"s{row}" for row in table.index]).to_csv(index_label=False))
    np.testing.assert_array_equal(data.X, table[["g0", "g1"]])
    assert data.sample_ids[0] == "s0"


def test_a_table_without_a_header(read, table):
    with pytest.raises(ValueError, match="Line 1 looks like data"):
        read(csv(table, header=False), target="w")
    assert read(csv(table, header=False), target="column 13", header_line=0).X.shape == (60, 12)


def test_wavelengths_are_names(read, table):
    names = [str(400.5 + step) for step in range(12)]
    assert list(read(table.set_axis([*names, "diagnosis"], axis=1)).feature_names) == names


def test_a_class_is_not_a_column(read, table):
    with pytest.raises(ValueError, match="'x' is no column, but a value in 'diagnosis'"):
        read(table, target="x")


BAD = {
    "'g2' holds infinity at line 9": lambda t: spelled(t, "g2", "inf"),
    "'g2' holds numbers, but 'oops' at line 9.*missing='oops'.*exclude='g2'": lambda t: spelled(
        t, "g2", "oops"
    ),
    "'\\(1.5\\)' at line 2": lambda t: t.assign(g2=["(1.5)", "(2)", "(3)", "4"] * 15),
    "No row has a label": lambda t: t.assign(diagnosis=""),
    "Did you mean 'diagnoses'": lambda t: t.rename(columns={"diagnosis": "diagnoses"}),
    "Several columns": lambda t: t.rename(columns={"g0": "diagnosis"}),
    "no column to use": lambda t: t[["diagnosis"]].assign(site="Oslo"),
    "line 62 has 15 cell": lambda t: csv(t) + "1," * 14 + "w\n",
    "line 2 has 13 cell.*header has 12": lambda t: csv(t).replace("g5,", ""),
    "line 62 has 3 cell": lambda t: csv(t) + "1,2,3",
    "opened on line 9 is not closed": lambda t: csv(spelled(t, "g2", "Q")).replace("Q", '"1'),
    "header and no rows": lambda t: t[:0],
    "no header": lambda t: "",
    "not a text file": lambda t: np.random.default_rng(0).bytes(2000),
}


@pytest.mark.parametrize(("message", "spoil"), BAD.items(), ids=BAD)
def test_bad_input_gets_one_message(read, table, message, spoil):
    with pytest.raises(ValueError, match=message):
        read(spoil(table))


def test_long_names_are_cut_short_in_messages(read, table):
    with pytest.raises(ValueError, match=r"ggg\.\.\.") as caught:
        read(spelled(table, "g2", "o" * 5000).rename(columns={"g2": "g" * 5000}))
    assert len(str(caught.value)) < 500


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "h5ad", "mat", "csv.gz"])
def test_a_missing_file(tmp_path, suffix):
    with pytest.raises(FileNotFoundError):
        read_dataset(tmp_path / f"absent.{suffix}")
