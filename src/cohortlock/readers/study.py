"""A study: the data and the question."""

from dataclasses import dataclass, field, replace
from typing import Literal

from cohortlock.core.data import Scale
from cohortlock.core.views import VIEWS, View
from cohortlock.readers.names import plain

Role = Literal["development", "external"]
Layout = Literal["features_by_samples", "samples_by_features", "long", "per_sample", "geo_series_matrix"]
Decimal = Literal["point", "comma"] | None
MISSING: tuple[str, ...] = ("", ".", "?", "--", "---", "'--", "na", "n/a", "n.a", "n.a.", "#n/a", "<na>", "nan", "null")
MISSING += ("nd", "n/d", "n/k", "unk", "unknown", "missing", "no data", "not available", "not applicable", "not done")
MISSING += ("not determined", "not recorded", "not reported", "not known", "not tested", "not assessed")
MISSING += ("not evaluated", "[not available]", "[not applicable]", "[not evaluated]", "[not reported]", "[unknown]")
MISSING += ("[discrepancy]", "[pending]")


@dataclass(frozen=True)
class Samples:
    files: tuple[str, ...] = field(metadata={"min_length": 1})
    id: str
    layout: Literal["table", "geo_series_matrix"] = "table"
    subject: str | None = None
    keep: dict[str, tuple[str, ...]] = field(default_factory=dict)
    first_by: tuple[str, ...] = ()
    site: str | None = None
    time: str | None = None
    describe: tuple[str, ...] = ()
    missing: tuple[str, ...] = MISSING
    decimal: Decimal = None
    sheet: str | None = None  # of a workbook
    without_omics: Literal["leave_out", "refuse"] | None = None  # None: leave them out where that is plainly right

    @property
    def id_column(self) -> str:
        """An empty name is that of an unnamed first column."""
        return self.id or "(column 1)"


@dataclass(frozen=True)
class ColumnRange:
    first: str
    last: str


@dataclass(frozen=True)
class Omics:
    files: tuple[str, ...] = field(metadata={"min_length": 1})
    layout: Layout
    scale: Scale
    sample: str | None = None
    feature: str | None = None
    value: str | None = None
    batch: str | None = None
    panel: str | None = None
    repeats: Literal["mean", "sum"] | None = None
    features: ColumnRange | None = None
    decimal: Decimal = None
    sheet: str | None = None  # of a workbook, or the layer of an AnnData file
    insist: bool = False  # on a scale or a value column that the files contradict
    conventions: Literal["0.1.0"] | None = None  # a lock of that release needs its files read as they were then


@dataclass(frozen=True)
class Outcome:
    column: str
    positive: str
    negative: str

    @property
    def names(self) -> tuple[str, str, str]:
        return (self.column, self.positive, self.negative)


@dataclass(frozen=True)
class Covariate:
    """Found by `column`, else by the one column that the pattern `match` finds, else by `name`."""

    name: str
    column: str | None = None
    match: str | None = None
    type: Literal["number", "category"] | None = None


@dataclass(frozen=True)
class DeclaredComparator:
    """A signature's genes, or with `gmt` the names of sets there; or else a `column` that holds a score."""

    up: tuple[str, ...] = ()
    down: tuple[str, ...] = ()
    gmt: str | None = None
    column: str | None = None


@dataclass(frozen=True)
class Cohorts:
    column: str
    development: str
    external: str

    def name_of(self, role: Role) -> str:
        return self.development if role == "development" else self.external


@dataclass(frozen=True)
class Pin:
    file: str
    url: str
    bytes: int
    sha256: str = field(metadata={"pattern": "^[0-9a-f]{64}$"})


@dataclass(frozen=True)
class Expected:
    """Positive and negative subjects in each cohort, and how their sample ids end."""

    development: tuple[int, int] | None = None
    external: tuple[int, int] | None = None
    id_suffix: str = ""


@dataclass(frozen=True)
class External:
    """A cohort with files of its own. In a study file, what it leaves out is as at the top level."""

    samples: Samples
    omics: Omics
    columns: dict[str, str] = field(default_factory=dict)
    values: dict[str, dict[str, str | None]] = field(default_factory=dict)
    id_map: str | None = None  # a table of its feature ids and development's

    @property
    def files(self) -> tuple[str, ...]:
        return (*self.samples.files, *self.omics.files, *filter(None, [self.id_map]))


@dataclass(frozen=True)
class Study:
    name: str = field(metadata={"min_length": 1, "max_length": 100})
    samples: Samples
    omics: Omics
    outcome: Outcome
    clinical: tuple[Covariate, ...] = ()
    cohorts: Cohorts | None = None
    title: str | None = None
    simulated: bool = False
    pins: tuple[Pin, ...] = ()
    expected: Expected = Expected()
    views: tuple[str, str, str] = ("clinical_only", "omics_only", "combined")
    splits: tuple[str, str] = ("internal_oof", "external")
    limitations: tuple[str, ...] = ()
    disclosures: tuple[str, ...] = ()
    columns: dict[str, str] = field(default_factory=dict)  # as written -> as meant
    values: dict[str, dict[str, str | None]] = field(default_factory=dict)  # the same, for each column's cells
    external: dict[str, External] = field(default_factory=dict)
    comparators: dict[str, DeclaredComparator] = field(default_factory=dict)

    @property
    def external_names(self) -> list[str]:
        return [*([self.cohorts.external] if self.cohorts else []), *self.external]

    @property
    def mixes_scales(self) -> bool:
        return any(cohort.omics.scale != self.omics.scale for cohort in self.external.values())

    def cohort_called(self, name: str) -> str:
        """A record names only a cohort with files of its own."""
        return name or (self.cohorts.external if self.cohorts else "")

    def of_external(self, name: str) -> "Study":
        """The study whose files hold just this cohort."""
        own = self.external[name]
        reading = replace(self, samples=own.samples, omics=own.omics, columns=own.columns, values=own.values)
        return replace(reading, cohorts=None, external={}, pins=(), expected=Expected())

    def with_covariates_of(self, locked: "Study") -> "Study":
        """Those of a lock's study, each found as this study says if it names it too."""
        own = {plain(covariate.name): covariate for covariate in self.clinical}
        clinical = tuple(replace(own.get(plain(each.name), each), name=each.name) for each in locked.clinical)
        return replace(self, clinical=clinical)

    def read_as(self, locked: "Study") -> "Study":
        """With a lock's conventions; and its spellings of a missing value, unless this has a list of its own."""
        missing = locked.samples.missing if self.samples.missing == MISSING else self.samples.missing
        omics = replace(self.omics, conventions=locked.omics.conventions)
        return replace(self, samples=replace(self.samples, missing=missing), omics=omics)

    @property
    def view_names(self) -> dict[View, str]:
        return dict(zip(VIEWS, self.views, strict=True))

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.samples.files + self.omics.files))
