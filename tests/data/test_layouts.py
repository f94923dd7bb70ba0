"""Which cells are the table, which way it lies, and that a new file is read as the model's was."""

import numpy as np
import pandas as pd
import pytest

from featsieve.data.reading import read_dataset

IDS = [f"S{number}" for number in range(1, 13)]
NAMES = [f"P{number}" for number in range(40)]
STATUS = ["ill", "well"] * 6


@pytest.fixture
def levels(rng):
    logs = rng.normal(20, 3, 40) + rng.normal(0, 0.4, (12, 40))
    return pd.DataFrame(logs.round(2), IDS, NAMES)


@pytest.fixture
def sheet(save):
    return save(pd.DataFrame({"sample": IDS, "diagnosis": STATUS})[::-1], "sheet.csv")


ANNOTATED = {
    "peaks": lambda rng: {"row ID": 7 * rng.permutation(40), "row m/z": rng.uniform(80, 900, 40)},
    "index": lambda rng: {"Index": NAMES, "NumberPSM": rng.poisson(9, 40), "Gene": NAMES[::-1]},
    "own words": lambda rng: {"Entry": NAMES, "Fit": rng.random(40), "Where": ["a", "b"] * 20},
}


@pytest.mark.parametrize("facts", ANNOTATED.values(), ids=ANNOTATED)
def test_annotations_beside_a_run_of_numbers(read, levels, rng, facts):
    table = pd.DataFrame(facts(rng)).join(levels.T.reset_index(drop=True))
    with pytest.raises(ValueError, match="samples or features"):
        read(table, target=None)
    np.testing.assert_array_equal(read(table, target=None, samples_in="columns").X, levels)


def test_a_table_of_patients_with_remarks_is_not_turned(read, levels):
    table = levels.assign(site=["a", "b"] * 6, length=range(50, 170, 10)).rename_axis("ID")
    assert list(read(table.to_csv(), target=None).sample_ids) == IDS


def test_a_sample_with_a_name_is_still_a_sample(read, levels):
    table = levels.rename({"S1": "Pool"}).T.rename_axis("gene")
    np.testing.assert_array_equal(read(table.to_csv(), target=None).X, levels)


def side_by_side(levels, *headings):
    tables = [(levels + k).T.rename(columns=name.format) for k, name in enumerate(headings)]
    return pd.concat(tables[::-1], axis=1).rename_axis("Protein")


@pytest.mark.parametrize(
    "headings",
    [
        ("{} Intensity", "{} Unique Intensity", "{} Total Intensity", "{} Spectral Count"),
        ("{} MaxLFQ Intensity", "{} MaxLFQ Total Intensity", "{} Intensity"),
        ("Abundances (Normalized): {}", "Abundance: {}", "Abundances Count: {}"),
        ("{}.mzML Peak area", "{}.mzML Peak height"),
    ],
)
def test_one_block_is_read(read, levels, sheet, headings):
    text = side_by_side(levels, *headings).to_csv()
    np.testing.assert_array_equal(read(text, labels=sheet).X, levels)
    np.testing.assert_array_equal(read(text, target=None).X, levels)


def test_blocks_that_a_row_above_names(read, levels, sheet):
    titles = ",Raw abundance" + "," * 12 + "Normalized abundance" + "," * 11 + "\n"
    text = titles + side_by_side(levels, "{}", "{}").to_csv()
    data = read(text, labels=sheet)
    np.testing.assert_array_equal(data.X, levels)
    assert (list(data.sample_ids), list(data.y)) == (IDS, STATUS)
    np.testing.assert_array_equal(read(text, labels=sheet, block="raw").X, levels + 1)


def test_blocks_without_names_stop_the_run(read, levels, sheet):
    text = side_by_side(levels, "{}", "{}").to_csv()
    with pytest.raises(ValueError, match=r"recur in 2 blocks.*block='\(1\)'"):
        read(text, labels=sheet)
    np.testing.assert_array_equal(read(text, labels=sheet, block="(2)").X, levels)


def test_a_new_file_is_read_from_the_same_block(read, levels, sheet):
    text = side_by_side(levels, "Intensity {}", "LFQ intensity {}").to_csv()
    layout = read(text, labels=sheet, block="Intensity").layout
    np.testing.assert_array_equal(read(text, target=None, usual_layout=layout).X, levels)
    other = side_by_side(levels, "LFQ intensity {}").to_csv()
    with pytest.raises(ValueError, match="trained on the columns headed 'intensity'"):
        read(other, target=None, usual_layout=layout)


def test_constant_bookkeeping_is_no_feature(read, levels):
    table = pd.DataFrame({"label": 0.03, "Group": IDS, "numOtus": 40}, IDS).join(levels)
    data = read(table, target=None)
    assert (list(data.feature_names), list(data.sample_ids)) == (NAMES, IDS)


def long_of(table, feature="what", value="level"):
    return table.rename_axis(index="SampleID", columns=feature).stack().reset_index(name=value)


@pytest.mark.parametrize("n_samples", [1, 3])
@pytest.mark.parametrize("absent", [0, np.nan])
def test_a_few_patients_are_read_as_many_are(read, rng, sheet, n_samples, absent):
    values = rng.geometric(0.03, (12, 40)) + (0.5 if absent else 0)
    table = pd.DataFrame(values, IDS, NAMES).mask(rng.random((12, 40)) < 0.5)
    layout = read(long_of(table).dropna(), labels=sheet).layout
    options = {"target": None, "only": NAMES, "usual_layout": layout}
    data = read(long_of(table[:n_samples]).dropna(), **options)
    np.testing.assert_array_equal(data.X, table[:n_samples].fillna(absent))
    np.testing.assert_array_equal(read(table.fillna(absent).to_csv(), **options).X[:1], data.X[:1])


def test_a_long_file_of_one_patient_suits_a_model_of_a_wide_one(read, levels):
    data = read(long_of(levels[:1], "Assay", "NPX").assign(LOD=0.8), target=None, only=NAMES[:3])
    assert (list(data.sample_ids), data.X.shape) == (["S1"], (1, 3))


def test_codes_for_missing_values_hold_for_new_files(read, levels):
    layout = read(levels.to_csv(), target=None, missing=["-999"]).layout
    levels.iloc[0, 0] = -999
    assert read(levels.to_csv(), target=None, usual_layout=layout).X.isna().sum().sum() == 1


@pytest.mark.parametrize(("feature", "value"), [("Target Name", "CT"), ("Target", "Cq")])
def test_replicate_wells_are_averaged(read, levels, sheet, feature, value):
    levels = levels.iloc[:, :4]
    wells = pd.concat([long_of(levels + shift, feature, value) for shift in (-0.25, 0.25)])
    wells = wells.astype({value: object}).assign(Well=range(96), **{"Ct Mean": 1.5})
    wells.iloc[[0, 1, 49], 2] = "Undetermined"
    expected = levels.copy()
    expected.iloc[0, :2] += [0.25, np.nan]
    text = "Block Type,96-Well\n\n" + wells.to_csv(index=False) + "\nAnalysis Type,Singleplex\n"
    np.testing.assert_allclose(read(text, labels=sheet).X, expected)


def test_a_protein_group_owns_its_quantities(read, levels, sheet):
    rows = long_of(levels, "Protein.Group", "PG.MaxLFQ").rename(columns={"SampleID": "Run"})
    precursors = [
        rows.assign(
            **{"Protein.Ids": rows["Protein.Group"] + k, "Genes": "G" + rows["Protein.Group"]}
        )
        for k in ("", ";Q1")
    ]
    data = read(pd.concat(precursors), labels=sheet)
    pd.testing.assert_frame_equal(data.X, levels.reset_index(drop=True), check_column_type=False)
    assert data.aliases[0] == "GP0"


@pytest.mark.parametrize("between", ["\n", "END\n[Other]\nunit,mg\n"])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_table_inside_a_longer_file(tmp_path, levels, between, suffix):
    lines = "key,value\n" * 150 + between.join(
        table.to_csv() for table in (-levels, levels, 2 * levels)
    )
    path = tmp_path / f"data.{suffix}"
    if suffix == "csv":
        path.write_text(lines)
    else:
        pd.DataFrame(dict(enumerate(line.split(","))) for line in lines.splitlines()).to_excel(
            path, header=False, index=False
        )
    data = read_dataset(path, header_line=164 + between.count("\n"))
    np.testing.assert_array_equal(data.X, levels)


def test_empty_lines_do_not_end_a_table(read, levels):
    text = levels.to_csv().replace("\n", "\n\n")
    np.testing.assert_array_equal(read(text, target=None, header_line=1).X, levels)


def test_somascan(read, levels):
    indent = "\t" * 4
    lines = [
        *("!Checksum\t0", "^HEADER", "!Title\tA study", "^TABLE_BEGIN"),
        "\t".join([indent + "SeqId", *(f"10-{j}" for j in range(40))]),
        "\t".join([indent + "Target", *NAMES]),
        "PlateId\tSampleId\tNormScale_20\tdiagnosis" + "\t" * 41,
        *(
            "\t".join(["A", id_, f"1.{row}", STATUS[row], "", *map(str, levels.loc[id_])])
            for row, id_ in enumerate(IDS)
        ),
    ]
    data = read("\n".join(lines))
    np.testing.assert_array_equal(data.X, levels)
    assert (data.feature_names[1], list(data.aliases)) == ("10-1", NAMES)
    assert (list(data.sample_ids), list(data.y)) == (IDS, STATUS)


def test_mwtab(read, save, levels):
    header, *rows = levels.T.to_csv(sep="\t", index_label="Samples").splitlines()
    head = [
        "#METABOLOMICS WORKBENCH STUDY_ID:ST0",
        'PR:PROJECT_SUMMARY   \t"An open quotation',
        *(
            f"SUBJECT_SAMPLE_FACTORS  \t-\t{id_}\tdiagnosis:{status} | Time:2 h\tage=5{id_[1]}; x=1"
            for id_, status in zip(IDS[::-1], STATUS[::-1], strict=True)
        ),
    ]
    table = ["MS_METABOLITE_DATA_START", header, "Factors" + "\ta:b" * 12, *rows]
    tail = ["MS_METABOLITE_DATA_END", "METABOLITES_START", "metabolite_name\tmass", "P0\t1"]
    data = read("\n".join([*head, *table, *tail]), annotations=["age"])
    np.testing.assert_array_equal(data.X, levels)
    assert (list(data.y), data.annotations["age"][1]) == (STATUS, 52)
    assert list(read(levels.to_csv(), labels=save("\n".join(head), "study.txt")).y) == STATUS
    table[-1] = table[-1].rpartition("\t")[0]
    assert np.isnan(read("\n".join([*head, *table, *tail])).X.iloc[-1, -1])


@pytest.mark.parametrize("as_json", [False, True])
def test_biom(tmp_path, levels, as_json):
    biom = pytest.importorskip("biom")
    taxa = [{"taxonomy": ["Bacteria", name]} for name in NAMES]
    table = biom.Table(levels.T.to_numpy(), NAMES, IDS, taxa, [{"status": one} for one in STATUS])
    path = tmp_path / "table.biom"
    if as_json:
        path.write_text(table.to_json("a test"))
    else:
        biom.save_table(table, str(path))
    data = read_dataset(path, target="status")
    np.testing.assert_array_equal(data.X, levels)
    assert (list(data.y), data.aliases[1]) == (STATUS, "Bacteria; P1")
    path.write_text(biom.Table(levels.T.to_numpy(), NAMES, IDS).to_json("a test"))
    assert list(read_dataset(path).sample_ids) == IDS


def test_titles_that_do_not_begin_their_blocks_name_none(read, levels, sheet):
    titles = "," * 12 + "Raw abundance" + "," * 12 + "Normalized abundance\n"
    with pytest.raises(ValueError, match="recur in 2 blocks"):
        read(titles + side_by_side(levels, "{}", "{}").to_csv(), labels=sheet)


def test_a_model_of_a_long_table_meets_other_layouts(read, levels, sheet):
    layout = read(long_of(levels, "gene", "NPX"), labels=sheet).layout
    options = {"target": None, "only": NAMES, "usual_layout": layout}
    np.testing.assert_array_equal(read(levels.T.to_csv(index_label="gene"), **options).X, levels)
    other = long_of(levels, "gene", "counts")
    with pytest.raises(ValueError, match=r"trained on 'NPX'.*'counts'.*`value_column`"):
        read(other, **options)
    np.testing.assert_array_equal(read(other, value_column="counts", **options).X, levels)


def test_totals_and_statistics_are_neither_genes_nor_samples(read, levels):
    table = levels.T.assign(baseMean=levels.mean(), padj=0.5, tax_id=range(40)).rename_axis("gene")
    table = table.reset_index().set_axis(["unknown", *NAMES[1:]])
    table.loc["Total"] = ["", *table.iloc[:, 1:].sum()]
    np.testing.assert_array_equal(read(table.to_csv(), target=None).X, levels)


def test_each_assay_keeps_its_layout_under_a_new_name(save, levels, sheet):
    long, wide = long_of(levels.iloc[:, :20]), levels.iloc[:, 20:]
    files = [save(long, "olink.csv"), save(wide.to_csv(), "rna.csv")]
    layout = read_dataset(files, labels=sheet).layout
    files = [save(wide[:1].to_csv(), "rna_new.csv"), save(long[:20], "olink_new.csv")]
    np.testing.assert_array_equal(
        read_dataset(files, only=NAMES, usual_layout=layout).X, levels[:1]
    )
