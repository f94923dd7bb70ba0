import numpy as np
import pytest

from featsieve.data.reading import read_dataset

SERIES = """!Series_title\t"A study"
!Sample_title\t"one"\t"two"\t"three"
!Sample_geo_accession\t"GSM1"\t"GSM2"\t"GSM3"
!Sample_characteristics_ch1\t"drug: A"\t"drug: A"\t"drug: B"
!Sample_characteristics_ch1\t"drug: C"\t"drug: D"\t"drug: D"
!Sample_characteristics_ch1\t""\t"liver"\t"lung"
!Sample_characteristics_ch1\t"old"\t"young"\t"old"
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"
{}!series_matrix_table_end
"""


@pytest.mark.parametrize(
    ("target", "labels"),
    [
        ("drug", ["A", "A", "B"]),
        ("drug (2)", ["C", "D", "D"]),
        ("characteristics_ch1", ["liver", "lung"]),
        ("characteristics_ch1 (2)", ["old", "young", "old"]),
    ],
)
def test_every_characteristic_is_kept(read, target, labels):
    assert list(read(SERIES.format("1\t1.5\t2.5\t3\n2\t4\t5\t6\n"), target=target).y) == labels


@pytest.mark.parametrize("header", ["three\tone\ttwo", "GSM3\tGSM1\tGSM2"])
def test_an_empty_series_matrix_labels_its_counts(save, header):
    counts = save(f"gene\t{header}\ng\t1\t2\t3\nh\t7\t4\t6\n")
    data = read_dataset(counts, labels=save(SERIES.format(""), "series.txt"), target="drug")
    assert list(data.y) == ["B", "A", "A"]


def test_gct_with_more_facts_than_genes(read):
    rows = [
        "id symbol a b c d",
        "site na Oslo Rome Oslo Bern",
        "sex na f m m f",
        "dose na 5 -666 10 20",
        "diagnosis na w x -666 x",
        "g G 1.5 2 3 -666",
        "h H 3 1 2 0.5",
    ]
    text = "\n".join(["#1.3", "2 4 1 4", *rows]).replace(" ", "\t")
    data = read(text, annotations=["dose"])
    assert (list(data.sample_ids), list(data.y)) == (["a", "b", "d"], ["w", "x", "x"])
    np.testing.assert_array_equal(data.X, [[1.5, 3], [2, 1], [np.nan, 0.5]])
    np.testing.assert_array_equal(data.annotations["dose"], [5, np.nan, 20])
    assert list(read(text, target="site", exclude=["b"]).y) == ["Oslo", "Oslo", "Bern"]


@pytest.mark.parametrize("labels", ["1 1 0", "2 2 1"])
def test_a_cls_file_that_reads_two_ways_stops_the_run(save, labels):
    gct = save("#1.2\n2\t3\nName\tDescription\ta\tb\tc\ng\tna\t1\t2\t3\nh\tna\t4\t5\t6\n")
    with pytest.raises(ValueError, match=r"'normal' to GenePattern.*'tumor' to GSEA"):
        read_dataset(gct, labels=save(f"3 2 1\n# tumor normal\n{labels}\n", "data.cls"))


def test_na_is_no_class(read):
    text = "#1.3\n2 3 0 1\nid a b c\ndiagnosis w na x\ng 1 2 3\nh 5 3 1\n".replace(" ", "\t")
    assert list(read(text).y) == ["w", "x"]
