"""The text of result.md, with gaps for the numbers and the verdict."""

import html
import re
from collections.abc import Iterable, Sequence

from cohortlock.caveats import Caveat
from cohortlock.publish import prose
from cohortlock.readers.study import Study
from cohortlock.seal.record import Record

HEADINGS = ["Model", "Internal out-of-fold AUROC", "Mean AUROC within folds", "External AUROC"]
HEADINGS += ["External calibration slope", "External calibration intercept", "External sensitivity"]
HEADINGS += ["External specificity", "External PPV", "External NPV"]


def result_template(
    study: Study, design: prose.Design, record: Record, caveats: Sequence[Caveat], software: str
) -> str:
    """For `str.format`, with the names that `result_numbers` gives."""
    rows = [HEADINGS, ["---"] * len(HEADINGS)]
    rows += [[f"{view.letter} ({_text(name)})", f"{{row_{view.letter}}}"] for view, name in study.view_names.items()]
    methods = [f"{step}: {how}." for step, how in prose.methods(study, design, record).items()]
    sample_size = prose.sample_size("{internal_size}", "{external_size}")
    blocks = [
        f"# {_text(prose.title(study, record))}",
        *(f"**{mark}**" for mark in prose.marks(study, record)),
        "## 1. Results\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows),
        "Internal: {internal_size} subjects ({internal_positive} positive). External: {external_size} subjects "
        "({external_positive} positive). The internal out-of-fold AUROC is that of the submitted rows. Pooling folds "
        "pulls it down on a weak signal; the mean within folds, over all repeats, has no such bias. Sensitivity, "
        "specificity, PPV and NPV are at threshold 0.50. The calibration slope and intercept are fitted together, "
        "without penalty, on the logit of the probability.",
        "## 2. Uncertainty of the external AUROC difference\n"
        "C minus A is {gain}. Its 95% confidence interval is {interval}, from each AUROC's score interval (Newcombe "
        "2006) and their correlation (Zou and Donner 2008). By DeLong's paired method, cut at -1 and 1, it is "
        "{delong}.",
        "## 3. Comparison statement\n"
        f"{{verdict}}{prose.qualification(caveats)} The external AUROC is {{auroc_C}} for C and {{auroc_A}} for A, a "
        f"difference of {{gain}} (95% interval {{interval}}).{_bullets(map(str, caveats))}",
        "## 4. Methods"
        + _bullets([*methods, *study.disclosures, f"Software: {software}; environment.txt pins every version."]),
        f"## 5. Limitations\n- {sample_size}{_bullets(prose.other_limitations(study, record, external=True))}",
        f"## 6. External-validation integrity declaration\n{_text(prose.declaration(study, record))}",
    ]
    return "\n\n".join(blocks) + "\n"


def markdown_text(text: str) -> str:
    escaped = re.sub(r"[\\`*\[\]|#~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    return html.escape(escaped, quote=False).replace("&gt;=", ">=")


def _text(text: str) -> str:
    """Neither Markdown nor `str.format` will take it for anything else."""
    return markdown_text(text).replace("{", "{{").replace("}", "}}")


def _bullets(items: Iterable[str]) -> str:
    return "".join(f"\n- {_text(item)}" for item in items)
