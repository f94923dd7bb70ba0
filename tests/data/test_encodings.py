import pytest

from featsieve.data.files import Source
from featsieve.data.reading import read_dataset

WESTERN = ["é", "µg", "Größe", "café ±", "TNF\u2013a", "IL\u00d71", "a€", "°C", "Åsa", "œ"]
OTHERS = {"cp1251": "белок", "mac-roman": "Größe", "gbk": "蛋白", "utf-16-le": "Größe"}


def named(name):
    return f"{name},b,diagnosis\n1.5,2,w\n0.5,7,x\n2.5,2,x\n"


def notes_on_encoding(data):
    return [note for note in data.notes if "`encoding`" in note]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("n_rows", [1, 4, 5000])
def test_one_unusual_letter_early_or_late(save, encoding, n_rows):
    rows = [f"s{row},{row / 7:.2f},a" for row in range(n_rows)]
    for word in WESTERN:
        for lines in ([f"id,{word},y", *rows], ["id,g,y", *rows, f"x,1,{word}"]):
            assert Source(save("\r\n".join(lines).encode(encoding))).lines == lines


def test_text_full_of_symbols_is_still_utf_8(read):
    data = read("a,b,diagnosis\n" + "\u22121.5,\u22122,\u2265 3 \u00b5m\n" * 2)
    assert (data.X.iloc[0, 0], data.y.iloc[0]) == (-1.5, "\u2265 3 \u00b5m")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_utf_8_needs_no_note(read, encoding):
    assert not notes_on_encoding(read(named("é").encode(encoding)))
    assert not notes_on_encoding(read(named("é").encode(encoding), encoding=encoding))


@pytest.mark.parametrize(("saved", "shown"), [("cp1251", "windows-1252"), ("utf-16", "utf-16")])
def test_any_other_encoding_is_named(read, saved, shown):
    (note,) = notes_on_encoding(read(named("белок").encode(saved)))
    assert f"data.csv as {shown}" in note


@pytest.mark.parametrize(("encoding", "name"), OTHERS.items())
def test_an_encoding_that_is_given(read, encoding, name):
    data = read(named(name).encode(encoding), encoding=encoding)
    assert data.feature_names[0] == name
    assert encoding in notes_on_encoding(data)[0]


@pytest.mark.parametrize(
    ("name", "labels"),
    [("s.csv", "id,y\ns1,да\ns2,нет\ns3,нет\n"), ("s.cls", "3 2 1\n# да нет\n0 1 1\n")],
)
def test_the_encoding_of_a_sample_sheet(save, name, labels):
    table = save("id,a,b\ns1,1.5,2\ns2,0.5,7\ns3,2.5,2\n")
    sheet = save(labels.encode("cp1251"), name)
    (note,) = notes_on_encoding(read_dataset(table, labels=sheet))
    assert f"{name} as windows-1252" in note
    assert list(read_dataset(table, labels=sheet, encoding="cp1251").y) == ["да", "нет", "нет"]


@pytest.mark.parametrize(
    ("saved", "given", "message"),
    [
        ("cp1252", "utf-8", "not a text file in utf-8"),
        ("mac-roman", None, "not a text file in UTF-8, UTF-16 or Windows-1252.*`encoding`"),
        ("utf-16-le", None, "not a text file"),
        ("utf-8", "klingon", "`encoding` takes a name"),
    ],
)
def test_text_that_does_not_decode_stops_the_run(read, saved, given, message):
    with pytest.raises(ValueError, match=message):
        read(named("façade").encode(saved), encoding=given)
