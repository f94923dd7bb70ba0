"""Tables as instruments and pipelines write them."""

import numpy as np
import pandas as pd
import pytest

IDS = [f"S{number}" for number in range(1, 13)]
PROTEINS = [f"P{number}" for number in range(40)]
STATUS = ["ill", "well"] * 6


@pytest.fixture
def levels(rng):
    return pd.DataFrame(rng.normal(20, 1, (12, 40)).round(2), IDS, PROTEINS)


@pytest.fixture
def counts(rng):
    return pd.DataFrame(
        rng.poisson(rng.gamma(1, 50, 40) * rng.gamma(9, 0.1, (12, 40))), IDS, PROTEINS
    )


@pytest.fixture
def sheet(save):
    return save(pd.DataFrame({"sample": IDS, "diagnosis": STATUS})[::-1], "sheet.csv")


@pytest.fixture
def assert_is_levels(levels):
    def check(data):
        np.testing.assert_array_equal(data.X, levels)
        assert (list(data.feature_names), list(data.sample_ids)) == (PROTEINS, IDS)
        assert data.y is None or list(data.y) == STATUS

    return check


def by_protein(levels, heading="{}"):
    return levels.T.rename(columns=heading.format).rename_axis("Protein IDs")


@pytest.mark.parametrize(
    "heading", ["{}", "bam/{}Aligned.out.bam", r"D:\runs\2024_{}.d", "[3] {}.raw.PG.Quantity"]
)
def test_the_sheet_decides_which_columns_are_samples(
    read, levels, sheet, assert_is_levels, heading
):
    table = by_protein(levels, heading).assign(Score=levels.T["S1"], Peptides=["2;1", *range(39)])
    assert_is_levels(read(table.to_csv(), labels=sheet))


def test_the_sheet_can_hold_the_longer_names(read, save, levels, assert_is_levels):
    files = pd.DataFrame({"file": [f"{id_}_R1.fastq" for id_ in IDS], "diagnosis": STATUS})
    assert_is_levels(read(levels.to_csv(), labels=save(files, "sheet.csv")))


def blocks(levels, *headings):
    tables = [by_protein(levels + shift, heading) for shift, heading in enumerate(headings)]
    return pd.concat(tables[::-1], axis=1).assign(Intensity=1.5)


@pytest.mark.parametrize(
    "headings",
    [
        ("LFQ intensity {}", "Intensity {}", "Peptides {}"),
        ("Intensity {}", "Peptides {}"),
        ("{} MaxLFQ Intensity", "{} Intensity", "{} Spectral Count"),
    ],
)
def test_of_several_blocks_the_intensities_are_taken(
    read, levels, sheet, assert_is_levels, headings
):
    text = blocks(levels, *headings).to_csv()
    assert_is_levels(read(text, labels=sheet))
    np.testing.assert_array_equal(read(text, target=None).X, levels)


def test_other_blocks_are_asked_about(read, levels, sheet, assert_is_levels):
    text = blocks(levels, "{}_count", "{}_fpkm").to_csv()
    with pytest.raises(ValueError, match=r"several columns: 'S1_fpkm', 'S1_count'.*`block`"):
        read(text, labels=sheet)
    with pytest.raises(ValueError, match="several columns"):
        read(text, target=None)
    assert_is_levels(read(text, labels=sheet, block="count"))


def test_a_name_that_holds_two_ids_matches_neither(read, levels, sheet):
    table = by_protein(levels, "run_{}").rename(columns={"run_S1": "pool_S1_S2"})
    assert list(read(table.to_csv(), labels=sheet).sample_ids) == IDS[1:]


def test_flagged_rows_are_left_out(read, levels, sheet):
    table = by_protein(levels).rename(index={"P2": "CON__P2"})
    table["Reverse"] = ["+", *[""] * 39]
    data = read(table.to_csv(), labels=sheet)
    assert data.left_out["rows flagged as contaminants or decoys"] == ["P0", "CON__P2"]
    assert "P0" in read(table.to_csv(), labels=sheet, keep=["P0"]).X


@pytest.mark.parametrize("place", [0, 12])
@pytest.mark.parametrize("remarks", [PROTEINS, ["High", "Low"] * 20])
def test_a_matrix_is_not_read_sideways(read, levels, place, remarks):
    table = (levels + np.arange(40)).T.rename_axis("Entry")
    table.insert(place, "Remark", remarks)
    with pytest.raises(ValueError, match="samples or features"):
        read(table.to_csv(), target=None)


@pytest.mark.parametrize("nothing", [0, np.nan])
@pytest.mark.parametrize("turned", [False, True])
def test_an_empty_sample_is_named_and_not_used(read, counts, sheet, nothing, turned):
    counts = counts.astype(float)
    counts.loc["S3"] = nothing
    data = read((counts.T if turned else counts).to_csv(), labels=sheet)
    assert list(data.sample_ids) == [id_ for id_ in IDS if id_ != "S3"]
    assert any(": S3" in note for note in data.notes)


def test_a_row_of_zeros_among_sparse_rows_stays(read, rng):
    mutations = pd.DataFrame(1 * (rng.random((60, 30)) < 0.05)).add_prefix("g")
    assert not mutations.any(axis=1).all()
    assert len(read(mutations.assign(diagnosis=STATUS * 5)).X) == 60


def test_zeros_stay_as_they_are_written(read, levels, sheet, rng):
    intensities = (2**levels).round().mask(rng.random(levels.shape) < 0.2)
    data = read(intensities.fillna(0).T.to_csv(), labels=sheet)
    np.testing.assert_array_equal(data.X, intensities.fillna(0))


def test_a_hash_is_no_number(read, counts, sheet):
    hashes = ["82e3000000000ab", "41e72255267", *PROTEINS[2:]]
    text = counts.T.set_axis(hashes).to_csv(index_label="#OTU ID")
    assert list(read("# From a biom file\n" + text, labels=sheet).feature_names) == hashes


def test_comments_above_a_sheet(read, save, levels, assert_is_levels):
    rows = "".join(f"{id_}\t{status}\n" for id_, status in zip(IDS, STATUS, strict=True))
    for head in (
        "#Patient\tDiagnosis\n#STRING\tTEXT\n#1\t1\nPATIENT_ID\tDIAGNOSIS\n",
        "#SampleID\tdiagnosis\n",
    ):
        assert_is_levels(read(levels.T.to_csv(), labels=save(head + rows, "sheet.txt")))


def test_classes_above_or_below_the_ids(read, levels, assert_is_levels):
    ids, classes = ",".join(["sample_id", *IDS]), ",".join(["diagnosis", *STATUS])
    for first, second in ((classes, ids), (ids, classes)):
        assert_is_levels(read(f"{first}\n{second}\n{levels.T.to_csv(header=False)}"))


def test_names_above_the_header_and_summaries_below(read, levels, assert_is_levels):
    assays = [f"IL{number}" for number in range(40)]
    table = levels.assign(**{"": "Pass"})
    table.loc["LOD"], table.loc["Normalization"] = [*[0.5] * 40, ""], [*[1] * 40, ""]
    titles = ",".join(["Panel", *["A"] * 41]) + "\n" + ",".join(["Assay", *assays, "QC"])
    text = titles + "\n" + table.to_csv(index_label="OlinkID")
    data = read(text, target=None)
    assert_is_levels(data)
    assert (list(data.aliases), data.left_out["text"]) == (assays, ["QC"])


def test_a_class_at_the_foot_is_no_summary(read, table):
    table = table.assign(diagnosis=["poor", "good", "average"] * 20).iloc[:, ::-1]
    assert len(read(table).X) == 60


def test_either_name_names_a_feature(read, levels, sheet):
    table = by_protein(levels).assign(symbol=[f"G{number // 2 or number}" for number in range(40)])
    table.loc["P39", "symbol"] = "MYC"
    text = table.to_csv()
    assert read(text, labels=sheet).aliases[[0, 39]].tolist() == ["G0", "MYC"]
    assert read(text, labels=sheet, exclude=["g5"]).left_out["excluded"] == ["P10", "P11"]
    data = read(text, labels=sheet, only=["MYC", "P0"])
    np.testing.assert_array_equal(data.X, levels[["P39", "P0"]])
    assert list(data.aliases) == ["P39", "G0"]
    with pytest.raises(ValueError, match="lacks 1 of the 1"):
        read(text, labels=sheet, only=["G5"])


@pytest.fixture
def long(levels, rng):
    table = levels.rename_axis("SampleID").reset_index().assign(diagnosis=STATUS, age=50.5)
    table = table.melt(["SampleID", "diagnosis", "age"], var_name="Assay", value_name="NPX")
    return table.assign(OlinkID="OID" + table["Assay"], LOD=rng.normal(size=len(table)))


def test_a_long_table_is_pivoted(read, long, sheet, assert_is_levels):
    data = read(long, annotations=["age"])
    assert_is_levels(data)
    assert (data.aliases[1], data.annotations["age"][0]) == ("OIDP1", 50.5)
    assert_is_levels(read(long.drop(columns="diagnosis"), labels=sheet))
    assert np.argwhere(read(long.drop(index=13)).X.isna()).tolist() == [[1, 1]]


def test_the_columns_of_a_long_table_can_be_named(read, long, assert_is_levels):
    long = long.drop(columns="OlinkID").rename(columns={"NPX": "level"})
    with pytest.raises(ValueError, match="among level, LOD with `value_column`"):
        read(long)
    long = long.rename(columns={"SampleID": "who", "Assay": "what"})
    assert_is_levels(read(long, id_column="who", feature_column="what", value_column="level"))
    assert_is_levels(read(long.drop(columns="LOD")))


def test_an_assay_that_two_panels_hold_goes_by_its_id(read, long):
    data = read(long.replace({"Assay": {"P1": "P0"}}))
    assert (list(data.feature_names[:2]), list(data.aliases[:2])) == (
        ["OIDP0", "OIDP1"],
        ["P0", "P0"],
    )


def test_two_values_for_one_cell_stop_the_run(read, long, assert_is_levels):
    long = pd.concat([long.assign(QC="pass"), long[:1].assign(NPX=1, QC="fail")])
    with pytest.raises(ValueError, match="two values of 'P0' for 'S1', at line 2 and line 482"):
        read(long)
    assert_is_levels(read(long, where="QC!=fail"))


def test_controls_that_the_sheet_does_not_list_may_recur(read, long, sheet, assert_is_levels):
    controls = long[:24].assign(SampleID="CONTROL").drop(columns="diagnosis")
    assert_is_levels(read(pd.concat([long, controls]), labels=sheet))


def test_a_slip_in_one_label_does_not_unmake_a_long_table(read, long, assert_is_levels):
    long.loc[12, "diagnosis"] = "Ill"
    assert_is_levels(read(long))
    long.loc[12, "diagnosis"] = "well"
    with pytest.raises(ValueError, match="'diagnosis' has several values for 'S1'"):
        read(long)


def test_a_column_of_flags_does_not_name_the_features(read, levels, sheet, assert_is_levels):
    table = by_protein(levels).reset_index().assign(strand=["+", "-", "both", "+"] * 10)
    assert_is_levels(read(table[["strand", *IDS, "Protein IDs"]], labels=sheet))


def test_repeated_visits_are_no_long_table(read, table):
    visits = table.assign(patient=table.index // 3, visit=["a", "b", "c"] * 20)
    visits["diagnosis"] = np.repeat(STATUS[:10] * 2, 3)
    assert len(read(visits).X) == 60
    one_measurement = visits[["patient", "visit", "g0", "diagnosis"]]
    with pytest.raises(ValueError, match=r"looks long.*value_column.*samples_in"):
        read(one_measurement)
    assert len(read(one_measurement, samples_in="rows").X) == 60


def test_facts_about_proteins_are_no_samples_without_a_sheet(read, levels, assert_is_levels):
    facts = {"N.Sequences": range(3, 43), "# PSMs": 7, "Precursor.Charge": 2}
    assert_is_levels(read(by_protein(levels).assign(**facts).to_csv(), target=None))


def test_a_filtered_value_is_a_gap(read, levels, sheet):
    levels.iloc[2, 3] = np.nan
    data = read(by_protein(levels).to_csv(na_rep="Filtered"), labels=sheet)
    np.testing.assert_array_equal(data.X, levels)


def test_numbered_taxa_are_features_without_a_sheet(read, counts):
    table = counts.T.set_axis(pd.Index(range(4000, 4400, 10), name="#OTU ID"))
    assert list(read(table.to_csv(), target=None).sample_ids) == IDS


def test_a_gene_without_a_symbol_goes_by_its_id(read, levels, sheet):
    table = levels.T.set_axis(pd.Index(["", *PROTEINS[1:]], name="Hugo_Symbol"))
    table.insert(0, "Entrez_Gene_Id", range(700, 740))
    assert list(read(table.to_csv(), labels=sheet).feature_names) == ["700", *PROTEINS[1:]]


def test_a_long_table_of_taxa_leaves_out_its_zeros(read, rng, counts, sheet):
    counts = (counts * (rng.random(counts.shape) < 0.6)).add_prefix("k__Bacteria; p__A; g__")
    rows = counts.stack().rename_axis(["sample", "lineage"]).reset_index(name="reads")
    data = read(rows[rows["reads"] > 0], labels=sheet)
    seen = counts.loc[:, counts.any()]
    np.testing.assert_array_equal(data.X[seen.columns], seen)


def test_a_long_table_of_three_columns_may_have_few_features(read, levels, sheet):
    rows = levels.iloc[:, :4].stack().rename_axis(["Sample", "Target"]).reset_index(name="Cq")
    np.testing.assert_array_equal(read(rows, labels=sheet).X, levels.iloc[:, :4])


def test_a_single_code_far_below_an_amount_is_no_label(read, table):
    data = read(table.assign(diagnosis=[-9, *(170 + table["g0"][1:] + table["g1"][1:])]))
    assert len(data.y) == 59


def test_plink_has_two_codes_for_no_label(read, rng):
    pedigree = {
        "#FID": 0,
        "IID": range(101, 141),
        "PAT": 0,
        "MAT": 0,
        "PHENOTYPE": [-9, 0, *[1, 2] * 19],
    }
    genotypes = pd.DataFrame(rng.binomial(2, 0.3, (40, 12))).add_prefix("rs")
    data = read(pd.DataFrame(pedigree).join(genotypes), target="PHENOTYPE")
    assert list(data.y) == [1, 2] * 19
    assert list(data.feature_names) == list(genotypes)


def wells(levels, sample="Sample", gene="Gene", value="Cq", well="Replicate"):
    long = levels.iloc[:, :5].rename_axis(index=sample, columns=gene).stack().rename(value)
    both = pd.concat({1: long - 0.5, 2: long + 0.5}, names=[well])
    return both.reset_index()[[sample, gene, well, value]]


@pytest.mark.parametrize(
    "headings", [("Patient", "Primer", "Ct value", "Replicate"), ("Name", "Gene", "Cp", "Pos")]
)
def test_replicates_are_averaged_under_other_headings(read, levels, sheet, headings):
    data = read(wells(levels, *headings), labels=sheet)
    np.testing.assert_allclose(data.X, levels.iloc[:, :5])


def test_time_points_are_not_averaged_as_replicates(read, levels, sheet):
    table = wells(levels, well="Visit")
    with pytest.raises(ValueError, match=r"two values.*where"):
        read(table, labels=sheet)
    data = read(table, labels=sheet, where="Visit=2")
    np.testing.assert_allclose(data.X, levels.iloc[:, :5] + 0.5)


def test_a_model_knows_which_columns_are_no_samples(read, levels, sheet, rng):
    levels += rng.normal(0, 3, 40)
    table = by_protein(levels).assign(CalcMz=rng.uniform(100, 900, 40))
    layout = read(table.to_csv(), labels=sheet).layout
    one = read(table[["CalcMz", "S3"]].to_csv(), target=None, only=PROTEINS, usual_layout=layout)
    assert list(one.sample_ids) == ["S3"]


def test_blocks_that_pandas_has_numbered_are_not_stacked(read, levels, sheet):
    text = pd.concat([by_protein(levels), by_protein(levels + 1, "{}.1")], axis=1).to_csv()
    with pytest.raises(ValueError, match="recur in 2 blocks"):
        read(text, target=None)
    np.testing.assert_array_equal(read(text, labels=sheet, block="(2)").X, levels + 1)


def test_indented_rows_about_samples_are_not_the_header(read, levels, sheet, assert_is_levels):
    table = by_protein(levels)
    table.insert(0, "Adduct", "[M+H]+")
    table.insert(1, "Average Mz", np.linspace(100.5, 900.5, 40))
    above = [["", "", "Type", *["Sample"] * 12], ["", "", "Order", *map(str, range(12))]]
    text = "".join(",".join(row) + "\n" for row in above) + table.to_csv()
    assert_is_levels(read(text, labels=sheet))


def test_a_sheet_of_text_is_found_under_its_titles(read, save, levels, assert_is_levels):
    rows = "".join(f"{id_},{status},ACGT\n" for id_, status in zip(IDS, STATUS, strict=True))
    text = f"[Header],,\nDate,today,\n[Data],,\nSample_ID,diagnosis,index\n{rows}"
    assert_is_levels(read(levels.to_csv(), labels=save(text, "sheet.csv")))


def test_regions_without_names_are_not_taken_for_samples(read, rng):
    table = pd.DataFrame(rng.poisson(rng.gamma(1, 200, (40, 1)), (40, 12)), columns=IDS)
    regions = pd.DataFrame({"Chr": "chr1", "Start": range(0, 4000, 100)}).join(table)
    with pytest.raises(ValueError, match="samples_in"):
        read(regions, target=None)


def test_wells_without_a_sample_are_skipped(read, levels):
    table = wells(levels).to_csv(index=False) + ",P0,1,38.5\n,P1,1,Undetermined\n"
    assert list(read(table, target=None).sample_ids) == IDS


def test_one_patient_may_lack_the_whole_panel(read, levels, sheet):
    long = levels.rename_axis(index="Run", columns="Protein").stack().rename("Intensity")
    layout = read(long.to_csv(), labels=sheet).layout
    options = {"target": None, "only": ["P39"], "usual_layout": layout}
    patient = long.iloc[:39]
    assert read(patient.to_csv(), **options).X["P39"].isna().tolist() == [True]
    with pytest.raises(ValueError, match="lacks 1 of the 1"):
        read(patient.rename(str.lower, level="Protein").to_csv(), **options)


def test_a_few_analytes_in_duplicate_are_a_long_table(read, levels, sheet):
    table = wells(levels, gene="Assay", value="Calc. Conc", well="Well").astype({"Well": str})
    table["Well"] = "A" + table["Well"]
    np.testing.assert_allclose(read(table, labels=sheet).X, levels.iloc[:, :5])


def test_the_block_without_a_word_holds_the_values(read, levels, assert_is_levels):
    table = by_protein(levels).join(by_protein(levels / 100, "{}.Detection Pval"))
    assert_is_levels(read(table.to_csv(), target=None))
