import pytest

from featsieve.data.matching import matched, matched_features


@pytest.mark.parametrize(
    ("wanted", "names", "position"),
    [
        ("CD4+", ["CD4-"], -1),
        ("CD4+", ["CD4"], -1),
        ("CD4+", ["cd4-", "cd4+"], 1),
        ("CD4+", ["CD4."], 0),
        ("CD4+", ["CD4.", "CD4..1"], -1),
        ("A-1", ["A_1"], -1),
        ("A-1", ["A1"], -1),
        ("-1", ["1"], -1),
        ("=G1", ["'=G1"], 0),
        ("TBCE (1)", ["TBCE.1"], -1),
        ("TBCE (1)", ["TBCE"], -1),
        ("TBCE (2)", ["TBCE..1.", "TBCE..2."], 1),
    ],
)
@pytest.mark.parametrize("match", [matched, matched_features])
def test_a_mark_matches_only_itself_or_a_dot(match, wanted, names, position):
    assert match([wanted], names).tolist() == [position]


@pytest.mark.parametrize("header", ["A,A,A", "A,A.1,A.2", "A (1),A (2),A (3)"])
@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_repeated_feature_is_found_by_its_occurrence(read, header, number):
    data = read(f"{header}\n1,2,3\n1.5,2.5,3.5\n", target=None, only=[f"A ({number})"])
    assert data.X.to_numpy().ravel().tolist() == [number, number + 0.5]


def test_a_sample_is_not_given_the_label_of_its_opposite(read, save):
    labels = save("id,diagnosis\nm1-,w\nb,x\nc,w\n", "sheet.csv")
    assert list(read("gene,m1+,b,c\ng,1,3,4\nh,5,7,9\n", labels=labels).sample_ids) == ["b", "c"]


@pytest.mark.parametrize(
    ("wanted", "names", "position"),
    [
        ("ENSG01.13", ["ENSG02.13", "ENSG01.14"], 1),
        ("ENSMUST01.2", ["ENSMUST01"], 0),
        ("NM_01", ["NM_01.6"], 0),
        ("ENSG01.13", ["ENSG01.12", "ENSG01.14"], -1),
        ("AL01.1", ["AL01.2"], -1),
    ],
)
def test_an_accession_matches_in_another_version(wanted, names, position):
    assert matched_features([wanted], names).tolist() == [position]
