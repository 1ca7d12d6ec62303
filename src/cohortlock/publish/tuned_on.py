"""The studies that the defaults were chosen on. A result on one of them flatters cohortlock."""

import re
from pathlib import Path

from cohortlock.caveats import Caveat
from cohortlock.readers.study import Study

TUNED_ON = {  # by their folders among the benchmarks' data
    "tb": "GSE107991, GSE107992",
    "nafld": "GSE135251",
    "atrpred": "ATRPred",
    "gisby": "Gisby 2021",
    "breast_pcr_panel": "GSE20194, GSE22226, GSE25055, GSE25065, GSE32646",
    "breast_relapse": "NKI, VDX",
    "dlbcl_survival": "GSE10846",
    "ibd_stool_two_layers": "Franzosa 2019",
    "leukemia_golub": "Golub 1999",
    "melanoma_anti_pd1": "Gide 2019, Hugo 2016, Liu 2019, Riaz 2017",
    "pertussis_vaccine": "CMI-PB",
    "tb_active_mixed": "GSE19439, GSE41055, GSE69581, GSE107104",
    "tb_progression": "GSE94438",
}
COMMON = {"tb", "nafld", "hugo", "liu", "nki"}  # words that other studies' files may have too


def tuning_caveats(study: Study, folder: Path) -> list[Caveat]:
    """By the names of the study, its folder and its files."""
    files = [*study.files, *(file for cohort in study.external.values() for file in cohort.files)]
    names = " ".join([study.name, study.title or "", folder.name, *files]).lower()
    for key, sources in TUNED_ON.items():
        words = {key, *(source.split()[0].lower() for source in sources.split(", "))} - COMMON
        if not study.simulated and any(re.search(rf"(?<![a-z0-9]){word}(?![a-z0-9])", names) for word in words):
            text = f"By its names, this is a study that cohortlock's defaults were tuned on ({sources})."
            return [Caveat("warning", f"{text} That flatters them here.")]
    return []
