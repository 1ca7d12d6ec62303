"""One invented set of values, as each tool writes it. A new tool needs one function here."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd

IDS = [f"S{i}" for i in (1, 2, 3, 4, 5, 10, 11, 12)]
NAMES = [f"P{j:02}" for j in range(11)] + ["CTRL"]
_rng = np.random.default_rng(15)
_logs = _rng.normal(0, 1.5, (12, 1)) + _rng.normal(0, 0.6, (12, 8))
COUNTS = pd.DataFrame(np.round(200 * np.exp(_logs)), NAMES, IDS).astype(int)
NPX = pd.DataFrame(_logs.round(3), NAMES, IDS)
INTENSITY = pd.DataFrame(np.round(1e7 * np.exp(_logs)), NAMES, IDS).mask(_rng.random((12, 8)) < 0.1)
ZEROS = INTENSITY.fillna(0)
SHEET = pd.DataFrame({"sample": IDS, "group": ["case", "control"] * 4, "age": [41, 52, 63, 34, 45, 56, 67, 38]})
WRITERS = []


class Written(NamedTuple):
    tool: str
    files: str
    scale: str
    values: pd.DataFrame  # features x samples, as they should be read
    notes: tuple[str, ...] = ()
    answer: str = ""  # to a real ambiguity


def writer(function):
    WRITERS.append(function)
    return function


def tsv(frame, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(path, sep="\t", **{"index": False} | options)
    return path.name


def with_rows(frame, *names):
    return frame.reindex([*frame.index, *names], fill_value=9e6)


def melted(frame, sample, feature, value):
    return frame.rename_axis(index=feature, columns=sample).melt(ignore_index=False, value_name=value).reset_index()


@writer
def maxquant_protein_groups(folder):
    values = with_rows(ZEROS, "REV__P1", "CON__P2", "P98", "P99")
    columns = [(2 * values).add_prefix("Intensity "), values.add_prefix("LFQ intensity ")]
    frame = pd.concat([*columns, (values > 0).astype(int).add_prefix("Peptides ")], axis=1)
    frame.insert(0, "Protein IDs", values.index)
    marks = {"Reverse": "REV__P1", "Potential contaminant": "P98", "Only identified by site": "P99"}
    frame = frame.assign(**{column: np.where(values.index == name, "+", "") for column, name in marks.items()})
    file = tsv(frame.assign(Intensity=1, id=range(16)), folder / "proteinGroups.txt")
    return Written("MaxQuant", file, "intensity", INTENSITY, ("3 decoys and contaminants", "1 proteins only"))


@writer
def maxquant_evidence(folder):
    rows = melted(with_rows(ZEROS, "P98") / 2, "Raw file", "Leading razor protein", "Intensity")
    rows["Reverse"] = np.where(rows["Leading razor protein"] == "P98", "+", "")
    file = tsv(pd.concat([rows, rows]).assign(PEP=0.01), folder / "evidence.txt")
    return Written("MaxQuant", file, "intensity", INTENSITY, ("1 decoys", "the sum of its rows"))


@writer
def fragpipe_combined_protein(folder):
    values = with_rows(ZEROS, "contam_sp|P1|X")
    kinds = {" Spectral Count": 0, " Intensity": 3, " MaxLFQ Intensity": 1, " MaxLFQ Unique Intensity": 2}
    frame = pd.concat([(times * values).add_suffix(kind) for kind, times in kinds.items()], axis=1)
    file = tsv(frame.rename_axis("Protein").reset_index().assign(Gene=""), folder / "combined_protein.tsv")
    return Written("FragPipe", file, "intensity", INTENSITY, ("1 decoys and contaminants",))


@writer
def fragpipe_msstats(folder):
    rows = melted(INTENSITY / 2, "Run", "ProteinName", "Intensity")
    pd.concat([rows.assign(PeptideSequence=each) for each in ("AK", "CK")]).to_csv(folder / "MSstats.csv", index=False)
    return Written("FragPipe", "MSstats.csv", "intensity", INTENSITY)


@writer
def diann_report(folder):
    rows = melted(with_rows(ZEROS, "P98", ""), "Run", "Protein.Group", "PG.MaxLFQ")
    rows["Run"] = "2024010" + rows["Run"].str[-1] + "_QE_" + rows["Run"]
    rows["Decoy"] = (rows["Protein.Group"] == "P98").astype(int)
    rows = pd.concat([rows.assign(**{"Q.Value": q, "Precursor.Quantity": 7 * q}) for q in (0.001, 0.002, 0.003)])
    rows.to_parquet(folder / "report.parquet", index=False)
    return Written("DIA-NN", "report.parquet", "intensity", INTENSITY, ("1 decoys", "24 rows without a feature name"))


@writer
def diann_matrix(folder):
    frame = INTENSITY.set_axis([rf"D:\raw\{sample}_Slot1-{i}_1_{800 + i}.d" for i, sample in enumerate(IDS)], axis=1)
    file = tsv(frame.rename_axis("Protein.Group").reset_index().assign(Genes="G"), folder / "report.pg_matrix.tsv")
    return Written("DIA-NN", file, "intensity", INTENSITY, ("8 sample names were matched",))


@writer
def spectronaut_long(folder):
    rows = melted(INTENSITY, "R.FileName", "PG.ProteinGroups", "PG.Quantity").assign(**{"EG.IsDecoy": False})
    decoys = rows.assign(**{"EG.IsDecoy": True, "PG.Quantity": 1.5})
    file = tsv(pd.concat([rows, rows, decoys]).assign(**{"PG.Qvalue": 0.001}), folder / "Report.tsv", na_rep="NaN")
    return Written("Spectronaut", file, "intensity", INTENSITY)


@writer
def spectronaut_pivot(folder):
    def columns(values, kind):
        return values.set_axis([f"[{i + 1}] {sample}.raw.PG.{kind}" for i, sample in enumerate(IDS)], axis=1)

    frame = pd.concat([columns(COUNTS, "NrOfPrecursorsIdentified"), columns(INTENSITY, "Quantity")], axis=1)
    file = tsv(frame.rename_axis("PG.ProteinGroups").reset_index(), folder / "Pivot.tsv", na_rep="Filtered")
    return Written("Spectronaut", file, "intensity", INTENSITY)


@writer
def olink_long(folder):
    rows = melted(with_rows(NPX, "Plate check").assign(PC1=1.0, NC1=0.5), "SampleID", "Assay", "NPX")
    rows["OlinkID"] = "OID" + rows["Assay"]
    rows["SampleType"] = rows["SampleID"].map({"PC1": "PLATE_CONTROL", "NC1": "NEGATIVE_CONTROL"}).fillna("SAMPLE")
    rows["AssayType"] = np.where(rows["Assay"] == "Plate check", "ext_ctrl", "assay")
    rows["SampleQC"] = rows["SampleID"].map({"S1": "FAIL", "S2": "WARN", "S3": "WARN"}).fillna("PASS")
    rows["AssayQC"] = np.where(rows["Assay"] == "P01", "WARN", "PASS")
    rows.to_csv(folder / "npx.csv", sep=";", index=False)
    notes = ("2 control samples", "1 control assays", "as failed: 'S1'", "2 samples with a QC", "1 assays with a QC")
    return Written("Olink", "npx.csv", "continuous", NPX.drop(columns="S1"), notes)


@writer
def olink_wide(folder):
    rows = [["A study", "NPX Signature"], ["NPX data"], ["Panel", *["Immune"] * 15]]
    rows += [["Assay", *NAMES, "Plate ID", "QC Warning", "QC Deviation from median"]]
    rows += [["Uniprot ID", *NAMES], ["OlinkID", *(f"OID{name}" for name in NAMES)], []]
    rows += [[sample, *NPX[sample], "plate 1", "Warning" if sample == "S2" else "Pass", 0.02] for sample in IDS]
    rows += [[], ["LOD", *[0.5] * 12], ["Missing Data freq.", *["3%"] * 12]]
    pd.DataFrame([row + [""] * (16 - len(row)) for row in rows]).to_excel(
        folder / "npx.xlsx", header=False, index=False
    )
    return Written("Olink", "npx.xlsx", "continuous", NPX, ("1 samples with a QC warning",))


@writer
def somascan_adat(folder):
    values = (COUNTS + 0.4).set_axis([f"1{j:04}-1" for j in range(12)])
    rows = [["^HEADER"], ["!Version", "1.2"], ["^COL_DATA"], ["!Name", "SeqId", "Type"], ["!Type", "String", "String"]]
    rows += [["^ROW_DATA"], ["!Name", "PlateId", "SampleId", "SampleType"], ["!Type", *["String"] * 3]]
    rows += [["^TABLE_BEGIN"], ["", "", "", "SeqId", *values.index, "2171-12"]]
    rows += [["", "", "", "Type", *["Protein"] * 12, "Hybridization Control Elution"]]
    rows += [["PlateId", "SampleId", "SampleType", *[""] * 14]]
    rows += [["P1", sample, "Sample", "", *values[sample], 5.5] for sample in IDS]
    rows += [["P1", "200170", "QC", "", *[9.5] * 13]] * 2
    (folder / "soma.adat").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return Written("SomaScan", "soma.adat", "intensity", values, ("2 control samples", "1 control reagents"))


@writer
def htseq(folder):
    for sample in IDS:
        counts = with_rows(COUNTS, "__no_feature", "__ambiguous")[sample].astype(int)
        tsv(counts, folder / f"GSM{sample[1:]}_{sample}.htseq.txt.gz", index=True, header=False)
    return Written("HTSeq", "*.txt.gz", "counts", COUNTS, ("2 summary rows",))


@writer
def star(folder):
    for sample in IDS:
        counts = COUNTS[sample].reindex(["N_unmapped", "N_noFeature", *NAMES], fill_value=99)
        strands = pd.concat([counts + 3, counts // 50, counts], axis=1)
        tsv(strands, folder / f"{sample}_ReadsPerGene.out.tab", index=True, header=False)
    return Written("STAR", "*.tab", "counts", COUNTS, ("2 summary rows",), answer="reverse")


@writer
def star_from_the_gdc(folder):
    for sample in IDS:
        counts = COUNTS[sample].reindex(["N_unmapped", *NAMES], fill_value=99).rename_axis("gene_id")
        frame = pd.DataFrame({"gene_name": "G", "unstranded": counts, "stranded_first": counts // 2})
        frame = frame.assign(stranded_second=counts // 2, tpm_unstranded=0.5)
        (folder / f"{sample}.star_gene_counts.tsv").write_text("# gene-model: GENCODE v36\n" + frame.to_csv(sep="\t"))
    return Written("STAR", "*.tsv", "counts", COUNTS, answer="unstranded")


def quantified(folder, file, feature, count, tpm):
    for sample in IDS:
        frame = pd.DataFrame({feature: NAMES, "length": 900, tpm: 2.5, count: COUNTS[sample] + 0.25})
        tsv(frame, folder / file.replace("*", sample))
    return file, "counts", COUNTS + 0.25


@writer
def rsem(folder):
    return Written("RSEM", *quantified(folder, "*.genes.results", "gene_id", "expected_count", "TPM"))


@writer
def salmon(folder):
    return Written("Salmon", *quantified(folder, "quants/*_quant/quant.sf", "Name", "NumReads", "TPM"))


@writer
def kallisto(folder):
    return Written("kallisto", *quantified(folder, "out/*/abundance.tsv", "target_id", "est_counts", "tpm"))


@writer
def gct_1_2(folder):
    frame = NPX.rename_axis("Name").reset_index()
    frame.insert(1, "Description", "na")
    (folder / "data.gct").write_text("#1.2\n12\t8\n" + frame.to_csv(sep="\t", index=False))
    return Written("GCT", "data.gct", "continuous", NPX)


@writer
def gct_1_3(folder):
    frame = pd.concat([SHEET.set_index("sample").T, NPX]).rename_axis("id").reset_index()
    frame.insert(1, "symbol", "na")
    (folder / "data.gct").write_text("#1.3\n12\t8\t1\t2\n" + frame.to_csv(sep="\t", index=False))
    return Written("GCT", "data.gct", "continuous", NPX, ("2 rows that describe the samples",))


@writer
def cbioportal(folder):
    described = "#Sample Identifier\tGroup\tAge\n#Which\tArm\tYears\n#STRING\tSTRING\tNUMBER\n#1\t1\t1\n"
    sheet = SHEET.set_axis(["SAMPLE_ID", "GROUP", "AGE"], axis=1)
    (folder / "samples.csv").write_text(described + sheet.to_csv(sep="\t", index=False))
    frame = pd.concat([NPX, NPX[:1], NPX[:2].set_axis(["", ""])]).rename_axis("Hugo_Symbol").reset_index()
    frame.insert(1, "Entrez_Gene_Id", range(900, 915))
    notes = ("2 rows without a feature name",)
    return Written("cBioPortal", tsv(frame, folder / "data_mrna.txt"), "continuous", NPX, notes)


@writer
def anndata_file(folder):
    import anndata

    with warnings.catch_warnings(action="ignore"), pd.option_context("future.infer_string", False):  # for anndata
        samples = pd.DataFrame(SHEET.to_dict("list"), IDS)
        values = COUNTS.T.to_numpy(np.float32)
        data = anndata.AnnData(values, samples, pd.DataFrame(index=NAMES), layers={"twice": 2 * values})
        data.write_h5ad(folder / "bulk.h5ad")
    return Written("AnnData", "bulk.h5ad", "counts", COUNTS)
