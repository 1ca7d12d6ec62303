"""Each reader, from the file to the joined cohort matrix, against `pandas.read_csv` alone. Every sample is read."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import header, row, timed

from cohortlock.readers.source import Source, open_source
from cohortlock.readers.study import Omics, Outcome, Samples, Study


def files(times):
    """Name, layout, frame and how to save it, at the usual size or a multiple of it."""
    rng = np.random.default_rng(0)

    def matrix(n, p, counts):
        values = rng.poisson(np.exp(rng.normal(3, 2, p)), (n, p)) if counts else rng.normal(3, 2, (n, p)).round(4)
        return pd.DataFrame(values, pd.Index([f"S{i}" for i in range(n)], name="SampleID"), [f"G{j}" for j in range(p)])

    counts, proteins = matrix(60 * times, 25_000, True), matrix(90 * times, 1500, False)
    long = proteins.melt(ignore_index=False, var_name="Assay", value_name="NPX")
    long = long.assign(OlinkID="OID" + long["Assay"], Panel="Oncology", PlateID="P1", QC_Warning="PASS", LOD=0.25)
    yield "counts.tsv", "features_by_samples", counts.T, {"sep": "\t"}
    yield "counts.tsv.gz", "features_by_samples", counts.T, {"sep": "\t"}
    yield "wide.csv", "samples_by_features", proteins, {}
    yield "olink.csv", "long", long, {"sep": ";"}
    yield "olink, decimal commas.csv", "long", long, {"sep": ";", "decimal": ","}
    yield "series_matrix.txt", "geo_series_matrix", matrix(40 * times, 22_000, False).T, {"sep": "\t"}
    yield "samples.csv", None, matrix(100 * times, 25, False), {}


def per_sample_files(samples=500, genes=60_000):
    """HTSeq's and Salmon's, against a loop of `read_csv` and one `concat`."""
    header("500 files of 60,000 genes", "pandas, s", "cohortlock, s", "Ratio")
    rng, ids = np.random.default_rng(0), [f"S{i}" for i in range(samples)]
    names = pd.Index([f"ENSG{j:011}" for j in range(genes)], name="Name")
    counts = pd.Series(rng.poisson(np.exp(rng.normal(3, 2, genes))), names, name="NumReads")
    salmon = pd.DataFrame(
        {"Length": 1500, "EffectiveLength": 1320.5, "TPM": (counts / 7).round(6), "NumReads": counts + 0.5}
    )
    for tool, text, options in (
        ("HTSeq", counts.to_csv(sep="\t", header=False) + "__no_feature\t9\n", {"header": None}),
        ("Salmon", salmon.to_csv(sep="\t"), {"usecols": ["Name", "NumReads"]}),
    ):
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder) / f"{sample}.tsv" for sample in ids]
            for path in paths:
                path.write_text(text)
            study = Study(
                "x", Samples(("S0.tsv",), ""), Omics(("*.tsv",), "per_sample", "counts"), Outcome("y", "1", "0")
            )

            def loop(paths=paths, options=options):
                return pd.concat([pd.read_csv(path, sep="\t", index_col=0, **options) for path in paths], axis=1)

            theirs = timed(loop)[0]
            ours, block = timed(Source(study, {}, tuple(paths)).measurements, ids, ids)
            assert block.values.shape == (samples, genes)
            row(tool, f"{theirs:.1f}", f"{ours:.1f}", f"{ours / theirs:.2f}")


def readers():
    per_sample_files()
    header("File", "MB", "pandas, ms", "cohortlock, ms", "Ratio")
    for times in (1, 10):
        for name, layout, frame, options in files(times):
            with tempfile.TemporaryDirectory() as folder:
                path, ids = (
                    Path(folder) / name,
                    list(dict.fromkeys(frame.columns if frame.index.name is None else frame.index)),
                )
                frame.to_csv(
                    path, **options, compression={"method": "gzip", "compresslevel": 1} if name.endswith("gz") else None
                )
                if layout == "geo_series_matrix":
                    path.write_text(f"!series_matrix_table_begin\n{path.read_text()}!series_matrix_table_end\n")
                    options |= {"comment": "!"}
                study = Study(
                    "x",
                    Samples((name,), "SampleID"),
                    Omics((name,), layout or "long", "continuous"),
                    Outcome("y", "1", "0"),
                )
                source = open_source(study, Path(folder))
                call = (
                    (source.measurements, ids, ids)
                    if layout
                    else (lambda study=study, folder=folder: open_source(study, Path(folder)).table,)
                )
                theirs = min(timed(pd.read_csv, path, **options)[0] for _ in range(7))
                ours = min(timed(*call)[0] for _ in range(7))
                row(
                    name,
                    f"{path.stat().st_size / 1e6:.2f}",
                    f"{theirs * 1e3:.1f}",
                    f"{ours * 1e3:.1f}",
                    f"{ours / theirs:.2f}",
                )
