"""What a check can find."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from cohortlock.caveats import Caveat


@dataclass(frozen=True)
class Finding:
    """One difference between the cohorts. A grave one stops the look unless it is accepted by name."""

    name: str
    seen: str  # with both cohorts' values
    way_on: str | None = None  # only a grave finding needs one

    @property
    def grave(self) -> bool:
        return self.way_on is not None


def finding_name(kind: str, subject: str) -> str:
    """Such as `units:age`, with nothing in it that a shell or a list of names would split."""
    return f"{kind}:" + re.sub(r"\W+", "_", subject).strip("_")


@dataclass(frozen=True)
class Check:
    """What can be learned about an external cohort's measurements without its labels."""

    findings: tuple[Finding, ...]

    @property
    def grave(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(finding.name for finding in self.findings if finding.grave))

    def obstacles(self, accepted: Collection[str]) -> list[Finding]:
        return [finding for finding in self.findings if finding.grave and finding.name not in accepted]

    def caveats(self, accepted: Collection[str]) -> list[Caveat]:
        """A grave finding that nobody accepted, as in a look made before there were checks, is a warning."""
        caveats = []
        for finding in self.findings:
            if not finding.grave:
                caveats.append(Caveat("note", finding.seen, finding.name))
            elif finding.name in accepted:
                caveats.append(Caveat("accepted", finding.seen, finding.name))
            else:
                caveats.append(Caveat("warning", finding.seen, finding.name))
        return caveats
