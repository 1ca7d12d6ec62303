"""What became of each run of a study, as tags and links. They are worked out from the runs, so they cannot disagree."""

from collections import defaultdict
from collections.abc import Iterator

from mlflow.entities import Run

from cohortlock.tracking.store import Store
from cohortlock.tracking.views import DESCRIPTION_TAG

PARENTS = {"development_run": "its development run", "lock_run": "its lock", "reproduces": "the look that it repeats"}


def look_of(tags: dict[str, str]) -> str:
    """Of a final run."""
    if "reproduces" in tags:
        return "repeated look"
    return "post hoc look" if tags.get("post_hoc") == "true" else "first look"


def retell(store: Store, runs: list[Run]) -> None:
    """For a study's finished runs. Text that someone has added to a description stays."""
    runs = sorted(runs, key=lambda run: run.info.start_time)
    by_id = {run.info.run_id: run for run in runs}
    children: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        for parent in (run.data.tags[tag] for tag in PARENTS if tag in run.data.tags):
            children[parent].append(run)
    for run in runs:
        own = run.data.tags
        later = children[run.info.run_id]
        links = [(text, by_id[own[tag]]) for tag, text in PARENTS.items() if own.get(tag) in by_id]
        links += [(_called(child), child) for child in later]
        tags = {"history": _history(run, later), DESCRIPTION_TAG: _linked(own.get(DESCRIPTION_TAG, ""), links)}
        if own["stage"] == "develop" and any(child.data.tags["stage"] == "lock" for child in later):
            tags |= {"chosen": "true", "locked": "true"}
        store.set_tags(run.info.run_id, {key: value for key, value in tags.items() if value != own.get(key, "")})


def _history(run: Run, later: list[Run]) -> str:
    tags = run.data.tags
    if tags["stage"] == "final":
        return ", ".join(filter(None, [look_of(tags), tags.get("cohort")]))
    if tags["stage"] not in ("develop", "lock"):
        return ""
    locked = tags["stage"] == "lock" or any(child.data.tags["stage"] == "lock" for child in later)
    return ", ".join(["locked", *dict.fromkeys(_looks(later))]) if locked else "candidate"


def _looks(later: list[Run]) -> Iterator[str]:
    words = {"first look": "validated", "post hoc look": "post hoc"}
    finals = (look_of(run.data.tags) for run in later if run.data.tags["stage"] == "final")
    return (words[look] for look in finals if look in words)


def _called(run: Run) -> str:
    stage = run.data.tags["stage"]
    return f"the {look_of(run.data.tags)}" if stage == "final" else f"the {stage} run"


def _linked(description: str, links: list[tuple[str, Run]]) -> str:
    for text, run in links:
        address = f"#/experiments/{run.info.experiment_id}/runs/{run.info.run_id}"
        if address not in description:
            description += f"\n\nGo to [{text}, {run.info.run_id[:8]}]({address})."
    return description.strip()
