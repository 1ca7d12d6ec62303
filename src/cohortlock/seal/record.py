"""What happened before the external cohort was scored. It cannot be recomputed, so it is frozen then."""

from dataclasses import dataclass

from cohortlock.caveats import Caveat
from cohortlock.core.choice import Margin
from cohortlock.core.development import Development
from cohortlock.core.registry import recipe_key, recipe_label


@dataclass(frozen=True)
class Record:
    candidates: tuple[str, ...]  # the recipes that the choice was made among, the primary first
    margin: Margin
    by_hand: bool
    recipes_tried: int
    bootstraps: int
    unpinned: bool
    sealed: bool = True
    earlier_looks: int = 0
    developed_on_before: bool = False
    other_outcomes: int = 0
    primary_first: bool = True  # false if the analyst named every candidate
    checks: int = 0  # of the external measurements, before the one that came with the look
    checks_with_other_locks: int = 0
    accepted: tuple[str, ...] = ()  # grave findings of the check
    mended: tuple[str, ...] = ()  # those of earlier checks that are gone
    changed_since_lock: tuple[str, ...] = ()  # the study's settings and files
    predicted_before: bool = False  # `predict` had scored some of the external samples
    other_looks: tuple[str, ...] = ()  # this study's earlier ones, at other samples
    other_locks: tuple[str, ...] = ()  # that the study had by then
    narrowed: bool = False  # development kept only the features whose names the external cohorts have
    cohort: str = ""  # the external one's name, if it has files of its own
    exported: bool = False  # the lock was scored from its file, without the development data

    @property
    def post_hoc(self) -> bool:
        return bool(self.earlier_looks or self.developed_on_before)

    @property
    def caveats(self) -> list[Caveat]:
        caveats = []
        if self.other_looks:
            others = f"This study has also looked at {'; '.join(self.other_looks)}."
            caveats.append(Caveat("warning", f"{others} Read the results together: the best of several flatters."))
        if self.other_locks:
            locks = "; ".join(self.other_locks)
            caveats.append(Caveat("note", f"Other locks that the study had made before this look: {locks}."))
        if self.exported:
            unknown = "An exported lock knows none of its development subjects, so nothing checked that none is here."
            caveats.append(Caveat("note", unknown))
        if self.predicted_before:
            seen = "`predict` had scored some of these samples before this look."
            caveats.append(Caveat("warning", f"{seen} What it showed may have shaped which samples are here."))
        if self.checks_with_other_locks:
            checked = "The external measurements were checked against another lock before this one was scored."
            caveats.append(Caveat("warning", f"{checked} What that showed may have shaped the choice of model."))
        if self.mended:
            refused = f"An earlier check refused the external cohort ({', '.join(self.mended)})."
            caveats.append(Caveat("note", f"{refused} That was mended before any label was read."))
        if self.changed_since_lock:
            changes = ", ".join(self.changed_since_lock)
            caveats.append(
                Caveat("note", f"Changed after the lock, with no effect on the development data: {changes}.")
            )
        return caveats


def development_record(development: Development, tried: set[str], unpinned: bool) -> Record:
    """`tried` holds the key of every recipe that was ever run on these data."""
    recipes = [candidate.recipe for candidate in development.candidates]
    return Record(
        candidates=tuple(map(recipe_label, recipes)),
        margin=development.protocol.margin,
        by_hand=development.named_by_analyst,
        recipes_tried=len(tried | set(map(recipe_key, recipes))),
        bootstraps=development.protocol.bootstraps,
        unpinned=unpinned,
        primary_first=development.candidates[0].origin == "primary",
    )
