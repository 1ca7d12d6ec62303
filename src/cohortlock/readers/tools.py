"""What each tool's files look like, as data. docs/own-study.md lists the same tools."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from cohortlock.core.data import Scale
from cohortlock.readers.names import squeezed
from cohortlock.readers.study import Layout, Omics


class Rule(NamedTuple):
    """It marks a row if any of these columns has a cell that fits its pattern, whatever the letter case."""

    marks: str  # what such rows are, in the plural
    cells: dict[str, str]
    counted_by: Literal["sample", "feature"]
    leaves_out: bool = True  # or else they are only counted


CONTROLS = "control samples"
SUMMARIES = "no_feature|ambiguous|too_low_aqual|not_aligned|alignment_not_unique|empty|lowaqual|notaligned"
OLINK_CONTROL = r"(inc|amp|ext|det)[a-z]*[ _.](control|ctrl)([ _.]?\d+)?"
CONTROL_SAMPLE = r"(control_sample|sample_control|(neg|plate)[a-z]*_(control|ctrl)).*"
NOT_FEATURES = {  # names in any file
    "summary rows": rf"(x?_+)?({SUMMARIES})(_readpair_position)?|total|sum|unassigned_.+"
    "|n_(unmapped|multimapping|nofeature|ambiguous)",
    "decoys and contaminants": r"(rev__|con__|contam_|cont_|crap-|rev_(sp|tr)\||decoy_).+",
    "control assays": OLINK_CONTROL,
}
ANNOTATION = (  # the columns of a wide table that describe a sample
    r"index|row|order|unnamed: \d+|age|sex|gender|bmi|visit|site|cohort|group|lod|qc([ _.].*)?|.*[ _.]qc"
    r"|(plate|well|batch|run|injection|acquisition|sample|subject|patient)[ _.]?(id|no|nr|number|order|position|type)?"
    r"|(.*[ _.])?date|time[ _.]?point|barcode|lane|flow[ _.]?cell|operator|rin"
    r"|class|label|outcome|target|response|responder|diagnosis|condition|status|case"
)
NOT_MEASURED = r"(.*[ _.])?([pq][ _.]?val(ue)?|pep|fdr|lod|missingfreq)"  # columns that describe a measurement


@dataclass(frozen=True)
class Tool:
    name: str
    layout: Layout
    columns: tuple[str, ...]  # patterns that each fit one of its columns, by which it is recognised
    scale: Scale | None = None  # if the tool settles it
    feature: tuple[str, ...] = ()  # the first of these columns that is there, like the next two
    sample: tuple[str, ...] = ()
    value: tuple[str, ...] = ()  # in a wide table, what stands beside each sample's name
    tpm: str | None = None  # the value, if the scale is tpm
    choices: tuple[str, ...] = ()  # values among which only the user can choose
    rules: tuple[Rule, ...] = ()
    repeats: Literal["same", "sum"] | None = None  # a feature's several rows have one value, or are its peptides
    not_features: dict[str, str] = field(default_factory=lambda: NOT_FEATURES)
    annotation: str = ANNOTATION


MAXQUANT = (
    Rule(
        "decoys and contaminants", dict.fromkeys(["Reverse", "Potential contaminant", "Contaminant"], r"\+"), "feature"
    ),
    Rule("proteins only identified by site", {"Only identified by site": r"\+"}, "feature"),
)
DECOYS = (Rule("decoys", dict.fromkeys(["Decoy", "EG.IsDecoy", "Is Decoy"], "1|true"), "feature"),)
OLINK = (
    Rule(
        CONTROLS,
        {"SampleType": "(sample|plate|negative)[ _]control|(?-i:CONTROL)|calibrator"},
        "sample",
    ),
    Rule("control assays", {"AssayType": ".*(ctrl|control)"}, "feature"),
    Rule("samples' failed measurements", dict.fromkeys(["SampleQC", "QC_Warning"], "fail(ed)?|excluded"), "sample"),
    Rule("assays' failed measurements", dict.fromkeys(["AssayQC", "Assay_Warning"], "fail(ed)?|excluded"), "feature"),
    Rule(
        "samples with a QC warning", dict.fromkeys(["SampleQC", "QC_Warning"], "(manual_)?warn(ing)?"), "sample", False
    ),
    Rule("assays with a QC warning", dict.fromkeys(["AssayQC", "Assay_Warning"], "warn(ing)?"), "feature", False),
)
SOMASCAN = (
    Rule(CONTROLS, {"SampleType": "buffer|calibrator|qc"}, "sample"),
    Rule("samples with a QC warning", {"RowCheck": "flag"}, "sample", False),
)
SEQ_ID = r"(seq\.)?\d+[-.]\d+(_\d+)?"
SPECTRONAUT_IDS = ("PG.ProteinGroups", "PG.ProteinAccessions", "PG.UniProtIds", "PG.Genes")

TOOLS = (
    Tool(
        "MaxQuant",
        "features_by_samples",
        ("(majority )?protein ids|leading (razor )?proteins?", r"(lfq |reporter )?intensity .+"),
        "intensity",
        feature=("Protein IDs", "Majority protein IDs", "Sequence"),
        value=("LFQ intensity", "Reporter intensity corrected", "Intensity"),
        rules=MAXQUANT,
    ),
    Tool(
        "MaxQuant",
        "long",
        ("raw file", "leading razor protein|proteins", "intensity"),
        "intensity",
        feature=("Leading razor protein", "Proteins"),
        sample=("Experiment", "Raw file"),
        value=("Intensity",),
        rules=MAXQUANT,
        repeats="sum",
    ),
    Tool(
        "FragPipe",
        "features_by_samples",
        ("protein", ".+ (intensity|spectral count)"),
        "intensity",
        feature=("Modified Sequence", "Peptide Sequence", "Protein"),
        value=("MaxLFQ Intensity", "Intensity"),
    ),
    Tool(
        "FragPipe",
        "long",
        ("proteinname", "peptidesequence", "run", "intensity"),
        "intensity",
        feature=("ProteinName",),
        sample=("Run",),
        value=("Intensity",),
        repeats="sum",
    ),
    Tool(
        "DIA-NN",
        "long",
        (r"run|file\.name", r"protein\.group"),
        "intensity",
        feature=("Protein.Group",),
        sample=("Run", "File.Name"),
        value=("PG.MaxLFQ", "PG.Normalised", "PG.Quantity"),
        rules=DECOYS,
        repeats="same",
    ),
    Tool("DIA-NN", "features_by_samples", (r"protein\.group",), "intensity", ("Precursor.Id", "Protein.Group")),
    Tool(
        "Spectronaut",
        "long",
        (r"r\.(filename|label)", r"pg\..+"),
        "intensity",
        feature=SPECTRONAUT_IDS,
        sample=("R.FileName", "R.Label"),
        value=("PG.Quantity",),
        rules=DECOYS,
        repeats="same",
    ),
    Tool(
        "Spectronaut",
        "features_by_samples",
        (r"pg\..+", r".+\.pg\..+"),
        "intensity",
        feature=SPECTRONAUT_IDS,
        value=("PG.Quantity",),
        rules=DECOYS,
    ),
    Tool(
        "Olink",
        "long",
        ("npx", "assay|olinkid"),
        "continuous",
        feature=("Assay", "OlinkID"),
        sample=("SampleID",),
        value=("NPX",),
        rules=OLINK,
    ),
    Tool("Olink", "samples_by_features", ("assay|sample ?id", "qc[ _]warning"), sample=("Assay",), rules=OLINK),
    Tool(
        "SomaScan",
        "samples_by_features",
        ("sampleid", "plateid|sampletype", SEQ_ID),
        "intensity",
        sample=("SampleId",),
        rules=SOMASCAN,
        not_features={"control reagents": r".+ \(control\)"},
        annotation=f"(?!{SEQ_ID}).*",
    ),
    Tool("cBioPortal", "features_by_samples", ("hugo_symbol",), feature=("Hugo_Symbol",)),
    Tool("STAR", "per_sample", ("unstranded", "forward"), "counts", choices=("unstranded", "forward", "reverse")),
    Tool(
        "STAR",
        "per_sample",
        ("unstranded", "stranded_first"),
        "counts",
        feature=("gene_id",),
        tpm="tpm_unstranded",
        choices=("unstranded", "stranded_first", "stranded_second"),
    ),
    Tool(
        "RSEM",
        "per_sample",
        ("expected_count", "tpm"),
        "counts",
        ("transcript_id", "gene_id"),
        value=("expected_count",),
        tpm="TPM",
    ),
    Tool("Salmon", "per_sample", ("numreads", "tpm"), "counts", ("Name",), value=("NumReads",), tpm="TPM"),
    Tool("kallisto", "per_sample", ("est_counts", "tpm"), "counts", ("target_id",), value=("est_counts",), tpm="tpm"),
    Tool("HTSeq", "per_sample", ("feature", "count"), "counts", value=("count",)),
)
FIRST_RELEASE = {  # all that 0.1.0 left out. A lock of then needs its data read as they were.
    "features_by_samples": "__(no_feature|ambiguous|too_low_aqual|not_aligned|alignment_not_unique)|total|sum"
    "|n_(unmapped|multimapping|nofeature|ambiguous)",
    "long": r"ctrl|(inc|amp|ext|det)[a-z]*[ _](control|ctrl)([ _]?\d+)?",
}


def recognise(header: Sequence[str], layout: Layout | None = None) -> Tool | None:
    respelled = [form for name in header[:100] for form in (squeezed(name), name.replace(" ", "_"))]
    names = "\n".join([*header, *respelled])
    suitable = (tool for tool in TOOLS if layout in (None, tool.layout))
    return next((tool for tool in suitable if all(re.search(f"(?im)^({c})$", names) for c in tool.columns)), None)


def tool_for(header: Sequence[str], omics: Omics, layout: Layout) -> Tool:
    """A file of no known tool gets the conventions that hold for any."""
    if omics.conventions == "0.1.0":
        left_out = {"summary rows and control assays": FIRST_RELEASE[layout]} if layout in FIRST_RELEASE else {}
        return Tool("", layout, (), not_features=left_out, annotation="")
    return recognise(header, layout) or Tool("", layout, (), rules=OLINK if layout == "long" else ())
