"""Tables with one sample a column, and their sample sheets."""

import numpy as np
import pandas as pd
import pytest

from featsieve.data.reading import read_dataset

IDS = [f"{number}-A b" for number in range(60)]


@pytest.fixture
def genes(table):
    return table.iloc[:, :-1].set_axis(IDS).T


@pytest.fixture
def sheet(table):
    return pd.DataFrame({"run": range(60), "name": IDS, "diagnosis": table["diagnosis"]})


@pytest.mark.parametrize("row", [0, 12])
def test_labels_in_a_row(read, table, assert_is_table, row):
    table = table.set_axis(IDS)
    table.insert(row, "diagnosis", table.pop("diagnosis"))
    data = read(table.assign(site="Oslo").T.to_csv())
    assert_is_table(data)
    assert list(data.sample_ids) == IDS
    assert data.left_out == {"text": ["site"]}


def test_labels_as_the_header(read, table, assert_is_table):
    assert_is_table(read(table.set_index("diagnosis").T.to_csv(index_label="diagnosis")))


MANGLED = {
    "as they are": lambda id_: id_,
    "by R": lambda id_: "X" + id_.replace("-", ".").replace(" ", "."),
    "case and spaces": lambda id_: id_.upper().replace(" ", ""),
    "zeros": lambda id_: "00" + id_,
}


@pytest.mark.parametrize("mangle", MANGLED.values(), ids=MANGLED)
@pytest.mark.parametrize("turned", [False, True])
def test_a_sheet_is_joined_by_id(read, save, genes, sheet, assert_is_table, mangle, turned):
    labels = save(sheet.assign(name=sheet["name"].map(mangle))[::-1], "sheet.csv")
    data = read((genes.T if turned else genes).to_csv(), labels=labels, annotations=["run"])
    assert_is_table(data)
    assert data.annotations["run"].tolist() == list(range(60))


def test_unmatched_samples_are_named(read, save, genes, sheet):
    sheet.loc[3, "name"] = "stranger"
    notes = read(genes.to_csv(), labels=save(sheet, "sheet.csv")).notes
    assert "Left out, as columns that the sample sheet does not list: 3-A b." in notes
    assert "No sample matches 1 row of the sample sheet: stranger." in notes
    assert notes[0].startswith("Read 59 samples")


def test_ids_that_mangle_to_the_same_are_not_matched(read, save):
    labels = save("id,diagnosis\na.1,w\nb,x\nc,w\n", "sheet.csv")
    data = read("gene,a-1,a_1,b,c\ng,1,2,3,4\nh,5,6,7,9\n", labels=labels)
    assert list(data.sample_ids) == ["b", "c"]


@pytest.mark.parametrize(
    ("message", "spoil"),
    [
        ("No column of the sample sheet", lambda s: s.assign(name="s" + s["name"], run="r")),
        ("disagree for 0-A b", lambda s: pd.concat([s, s[:1].assign(diagnosis="x")])),
        ("both 'name' and 'twin'", lambda s: s.assign(twin=IDS[::-1])),
    ],
)
def test_a_sheet_that_does_not_fit_stops_the_run(read, save, genes, sheet, message, spoil):
    with pytest.raises(ValueError, match=message):
        read(genes.to_csv(), labels=save(spoil(sheet), "sheet.csv"))


def test_a_sheet_is_never_joined_by_position(read, save, table, sheet):
    with pytest.raises(ValueError, match="joined by sample id"):
        read(table.iloc[:, :-1], labels=save(sheet, "sheet.csv"))


def test_row_numbers_that_pandas_wrote_are_no_ids(read, save, table, sheet, assert_is_table):
    features = table.iloc[:, :-1]
    labels = save(sheet[["name", "diagnosis"]][::-1].reset_index(drop=True).to_csv(), "sheet.csv")
    assert_is_table(read(features.assign(name=IDS)[["name", *features]].to_csv(), labels=labels))
    with pytest.raises(ValueError, match="No column of the sample sheet"):
        read(features.to_csv(), labels=labels)


def test_a_count_table(read, save, rng):
    counts = pd.DataFrame(rng.poisson(50, (600, 4)), columns=list("abcd"))
    facts = pd.DataFrame({"EntrezGeneID": 7 * np.arange(600), "Strand": "+", "Length": 900})
    data = read(pd.concat([facts, counts], axis=1), target=None)
    np.testing.assert_array_equal(data.X, counts.T)
    assert data.feature_names[1] == "7"
    assert data.left_out == {"columns that describe the features": ["Strand", "Length"]}


def test_the_names_of_the_genes_can_be_in_any_column(read):
    data = read("a,b,name\n1,2,TP53\n3,5,MYC\n", target=None, samples_in="columns")
    assert data.X.to_dict("list") == {"TP53": [1, 2], "MYC": [3, 5]}
    with pytest.raises(ValueError, match="no column names the features"):
        read("a,b\n1.5,2\n0.5,5\n", target=None, samples_in="columns")


def test_tallies_are_not_genes(read):
    data = read("gene,a,b\nTP53,1,2\nMYC,3,5\n__no_feature,900,800\nTotal,904,807\n", target=None)
    assert list(data.feature_names) == ["TP53", "MYC"]


def test_an_unclear_orientation_stops_the_run(read, rng):
    text = pd.DataFrame(rng.normal(size=(600, 4))).add_prefix("s").add_prefix("g", axis=0).to_csv()
    with pytest.raises(ValueError, match="samples_in"):
        read(text, target=None)
    assert read(text, target=None, samples_in="rows").X.shape == (600, 4)
    assert read(text, target=None, samples_in="columns").X.shape == (4, 600)


def test_only_tells_the_orientation(read, genes, table):
    data = read(genes.to_csv(), target=None, only=["g7", "g2"])
    np.testing.assert_array_equal(data.X, table[["g7", "g2"]])


def test_stray_text_is_placed(read, genes):
    genes = genes.astype(object)
    genes.loc["g2", "5-A b"] = "oops"
    with pytest.raises(ValueError, match="Row 'g2' holds numbers, but 'oops' at column '5-A b'"):
        read(genes.to_csv(), target=None, samples_in="columns")


GEO = """!Series_title\t"A study"

!Sample_title\t"one"\t"two"\t"three"
!Sample_geo_accession\t"GSM1"\t"GSM2"\t"GSM3"
!Sample_characteristics_ch1\t"drug: n/a"\t"age: 40"\t"drug: A: high"
!Sample_characteristics_ch1\t"age: 31"\t"drug: B"\t""
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"
1\t1.5\t2.5\tnull
2\t4\t5\t6
!series_matrix_table_end
"""


def test_a_geo_series_matrix(read):
    data = read(GEO, target="drug", annotations=["age"])
    np.testing.assert_array_equal(data.X, [[1.5, 4], [2.5, 5], [np.nan, 6]])
    np.testing.assert_array_equal(data.annotations["age"], [31, 40, np.nan])
    assert list(data.y) == ["n/a", "B", "A: high"]
    assert list(read(GEO, target="drug", missing=["n/a"]).sample_ids) == ["GSM2", "GSM3"]


def test_a_series_matrix_without_its_table(read):
    with pytest.raises(ValueError, match="cut short"):
        read(GEO[:-30])
    with pytest.raises(ValueError, match="supplementary"):
        read(GEO.replace("1\t1.5\t2.5\tnull\n2\t4\t5\t6\n", ""))


GCT = "#1.2\n2\t3\nName\tDescription\ts 1\ts 2\ts 3\ng\tna\t1\t2\t3\nh\t7\t-4\t5\t6\n"


@pytest.mark.parametrize("labels", ["0 1 1", "ALL AML AML", "1 2 2"])
def test_gct_with_cls(save, labels):
    cls = save(f"3 2 1\n#ALL AML\n{labels}\n", "data.cls")
    data = read_dataset(save(GCT, "data.gct"), labels=cls)
    np.testing.assert_array_equal(data.X, [[1, -4], [2, 5], [3, 6]])
    assert list(data.y) == ["ALL", "AML", "AML"]


def test_gct_with_its_own_labels(read):
    text = "#1.3\n2\t2\t1\t1\nid\tsize\ta\tb\ndose\tna\t5\t10\ng\t9\t1\t2\nh\t8\t3\t1\n"
    data = read(text, target="dose")
    assert (data.X.to_numpy().tolist(), list(data.y)) == ([[1, 3], [2, 1]], [5, 10])
    assert read(text, target=None).X.shape == (2, 2)


def test_sizes_that_disagree_stop_the_run(save):
    with pytest.raises(ValueError, match="promises 5 genes"):
        read_dataset(save(GCT.replace("2\t3\nName", "5\t3\nName")))
    with pytest.raises(ValueError, match="2 labels, but the data has 3"):
        read_dataset(save(GCT), labels=save("2 2 1\n# a b\n0 1\n", "data.cls"))
