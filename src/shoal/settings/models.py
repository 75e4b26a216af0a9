"""What params.yaml may hold."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    field_validator,
    model_validator,
)

from shoal.coding.settings import CodeSettings
from shoal.corpora.source import Source
from shoal.counting.pack.calendar import LATEST, Period
from shoal.errors import ShoalError, did_you_mean
from shoal.evaluation.settings import Design, RetrievalSettings
from shoal.methods.attention.settings import ALGORITHMS, Algorithm
from shoal.methods.registry import get_method
from shoal.settings.section import Section
from shoal.text.settings import PreprocessSettings
from shoal.topics.settings import DescribeSettings
from shoal.vectors.settings import NO_ENCODER, Doc2VecSettings, EncoderSettings, Word2VecSettings


class Sweep(Section):
    setting: Annotated[str, Field(min_length=1)]
    values: Annotated[list[Any], Field(min_length=1)]


class Schedule(Section):
    """It runs the refresh flow, unless it names a sweep."""

    cron: str
    timezone: str = "UTC"
    jobs: PositiveInt = 1
    sweep: Sweep | None = None

    @field_validator("cron")
    @classmethod
    def _check_cron(cls, cron: str) -> str:
        from croniter import CroniterError, croniter  # Prefect has a copy of it, which is slow to import.

        try:
            croniter(cron).get_next()
        except CroniterError as error:
            raise ValueError(
                f'"{cron}" is not a cron expression: {str(error).rstrip(".")}. '
                'Give the minute, hour, day, month and weekday, such as "0 2 * * *" for 02:00 every day.'
            ) from None
        return cron

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            hint = did_you_mean(name, available_timezones()) or " Use a name such as UTC or Europe/Paris."
            raise ValueError(f'there is no time zone "{name}".{hint}') from None
        return name


MAX_CLUSTERS = 5000

# A name goes into paths, shell commands and DVC's dotted keys.
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]


class Corpus(Section):
    source: Source
    preprocess: PreprocessSettings


class VectorSet(Section):
    corpus: Name
    set: dict[str, Any] = Field(default_factory=dict)  # over those of word2vec


class Encoding(EncoderSettings):
    corpus: Name


class Run(Section):
    corpus: Name
    method: Name
    input: str
    k: int | Literal["labels", "auto"] = "labels"
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    seeds: PositiveInt = 1
    set: dict[str, Any] = Field(default_factory=dict)  # over those of methods.<method>
    timed: bool = False  # Times differ from run to run, so they are kept only on request.
    briefing: bool = True  # False names the clusters by keywords, and gives the page no briefing of this run.
    map: bool = True

    @field_validator("k", mode="before")
    @classmethod
    def _check_k(cls, k: object) -> object:
        if k in ("labels", "auto"):
            return k
        if not str(k).isdecimal() or not 1 <= int(str(k)) <= MAX_CLUSTERS:
            raise ValueError(f"the number of clusters must be auto, labels, or 1 to {MAX_CLUSTERS:,}, not {k}.")
        return int(str(k))

    @property
    def vector_set(self) -> str | None:
        return _named(self.input, "vectors")

    @property
    def encoding(self) -> str | None:
        return _named(self.input, "encodings")


class Study(Run):
    """A run repeated under several variants of its settings, of which only the scores are kept.

    Beside the method's settings, a variant may have `k_ratio`, by which k is multiplied.
    """

    variants: Annotated[list[dict[str, Any]], Field(min_length=1)]

    @model_validator(mode="after")
    def _require_a_k_to_multiply(self) -> Self:
        if self.k == "auto" and any("k_ratio" in variant for variant in self.variants):
            raise ValueError("k_ratio needs k to be a number, or labels.")
        return self


class Protocol(Design):
    """Train on a fraction of a labelled sample, and cluster other texts by the vectors that this gives them."""

    corpus: Name
    representation: Literal["attention", "doc2vec"] = "attention"
    input: str
    algorithms: Annotated[tuple[Algorithm, ...], Field(min_length=1)] = ALGORITHMS
    set: dict[str, Any] = Field(default_factory=dict)  # over those of methods.attention, or Doc2Vec's defaults

    @property
    def vector_set(self) -> str | None:
        return _named(self.input, "vectors")


class Report(Section):
    title: str = ""  # Without one, the page has the profile's name.
    mask: bool = True  # e-mail addresses, phone numbers, handles and links
    quotes: bool = True  # False leaves out all quotations and small counts.
    period: str = ""  # such as 2026-05, or latest. Without one, all texts are counted together.
    each: str = ""  # a column. A project writes a pack for each of its values.
    template: str = ""  # a PowerPoint file whose design the slides take

    @field_validator("period", "each", mode="before")
    @classmethod
    def _accept_a_number_or_a_date(cls, value: object) -> str:
        return "" if value is None else str(value).strip()

    @field_validator("period")
    @classmethod
    def _check_period(cls, period: str) -> str:
        if period.lower() in ("", "all"):
            return ""
        return period.lower() if LATEST.fullmatch(period.lower()) else Period.parse(period).label


class Gate(Section):
    """How far a refresh may fall below the last version. None turns a check off."""

    max_input_drop: Annotated[float, Field(ge=0, le=1)] | None = 0.0
    max_score_drop: NonNegativeFloat | None = 0.1


class Refresh(Section):
    settle_seconds: NonNegativeFloat = 3.0
    share: bool = False  # True pulls the team's versions before a refresh, and pushes after it.
    gate: Gate = Gate()
    keep: Annotated[int, Field(ge=2)] | None = None  # the last so many versions, and the first of each month
    git_timeout: PositiveFloat = 60.0  # seconds that a fetch from the git remote, or a push to it, may take


class Settings(Section):
    format: Literal[2]
    profile: str
    downloads: list[Name]
    active: list[Name]
    vectors: dict[Name, VectorSet]
    encodings: dict[Name, Encoding] = Field(default_factory=dict)
    runs: dict[Name, Run]
    studies: dict[Name, Study] = Field(default_factory=dict)
    protocols: dict[Name, Protocol] = Field(default_factory=dict)
    corpora: dict[Name, Corpus]
    word2vec: Word2VecSettings
    methods: dict[Name, dict[str, Any]]
    retrieval: RetrievalSettings
    describe: DescribeSettings
    codes: CodeSettings = CodeSettings()
    report: Report = Report()
    refresh: Refresh = Refresh()
    schedules: dict[Name, Schedule] = Field(default_factory=dict)

    @property
    def own_corpora(self) -> list[str]:
        """The active corpora whose files the user supplies."""
        return [corpus for corpus in self.active if corpus not in self.downloads]

    @property
    def own_files(self) -> list[str]:
        """The files inside the project that the settings name."""
        template = Path(self.report.template)
        is_inside = self.report.template and not template.expanduser().is_absolute() and ".." not in template.parts
        return [*self.codes.own_files, *([str(template)] if is_inside else [])]

    @property
    def coded_corpus(self) -> str | None:
        """None unless there is a codebook, or a column of people's codes."""
        corpus = self.codes.corpus or "".join(self.active[:1])
        return corpus if corpus and (self.codes.codebook or self.corpora[corpus].source.coded) else None

    @property
    def coded_encoding(self) -> str:
        found = [name for name, encoding in self.encodings.items() if encoding.corpus == self.coded_corpus]
        if not found:
            raise ShoalError(
                f"Codes need a vector for each text of {self.coded_corpus}. Give --codebook to `shoal cluster`, "
                f"or in params.yaml add under encodings: {self.coded_corpus}: {{corpus: {self.coded_corpus}}}"
            )
        return found[0]

    @property
    def fits(self) -> dict[str, Run]:
        """The runs and the studies, by their keys in params.yaml."""
        runs = {f"runs.{name}": run for name, run in self.runs.items()}
        return runs | {f"studies.{name}": study for name, study in self.studies.items()}

    def method_settings(self, method: str, changes: Mapping[str, Any] | None = None, place: str = "") -> Section:
        values = {**self.methods[method], **(changes or {})}
        settings: Section = get_method(method).settings.parse(values, place or f"methods.{method}")
        return settings

    def vector_settings(self, name: str) -> Word2VecSettings:
        return Word2VecSettings.parse({**self.word2vec.model_dump(), **self.vectors[name].set}, f"vectors.{name}.set")

    def representation_settings(self, name: str) -> Section:
        protocol, place = self.protocols[name], f"protocols.{name}.set"
        if protocol.representation == "doc2vec":
            return Doc2VecSettings.parse(protocol.set, place)
        return self.method_settings("attention", protocol.set, place)

    def recipe(self, run: Run) -> dict[str, Any]:
        """All that shapes a run's model, as `--set` takes it."""
        method = self.method_settings(run.method, run.set)
        sections = [("preprocess.", self.corpora[run.corpus].preprocess), ("", method)]
        if run.vector_set:
            sections.append(("word2vec.", self.vector_settings(run.vector_set)))
        if run.encoding:
            sections.append(("", self.encodings[run.encoding]))
            if self.encodings[run.encoding].encoder == NO_ENCODER:
                sections.append(("word2vec.", self.word2vec))
        return {
            f"{prefix}{key}": value
            for prefix, section in sections
            for key, value in section.model_dump(mode="json").items()
            if key not in ("language", "corpus")
        }

    def variant(self, study: Study, changes: Mapping[str, Any], place: str = "") -> tuple[Section, float]:
        """The method's settings and the `k_ratio` of one of a study's variants."""
        values = {**study.set, **changes}
        ratio = values.pop("k_ratio", 1)
        if not isinstance(ratio, int | float) or not 0 < ratio <= 10:
            raise ShoalError(f"{place}: k_ratio must be above 0 and at most 10, not {ratio}.")
        return self.method_settings(study.method, values, place), ratio

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        for corpus in self.active:
            _require(corpus, self.corpora, "active", "corpora")
        if self.codes.corpus:
            _require(self.codes.corpus, self.active, "codes.corpus", "active")
        for corpus in self.downloads:
            _require(corpus, self.active, "downloads", "active")
            source = self.corpora[corpus].source
            if source.reader in ("files", "stackexchange_dump") and not source.files:
                raise ValueError(
                    f'downloads: "{corpus}" has nothing to download, and DVC would empty data/raw/{corpus}. '
                    "List it only under active."
                )
        for name, vectors in self.vectors.items():
            _require(vectors.corpus, self.active, f"vectors.{name}.corpus", "active")
        for name, encoding in self.encodings.items():
            _require(encoding.corpus, self.active, f"encodings.{name}.corpus", "active")
        if both := self.runs.keys() & self.studies.keys():
            raise ValueError(f'"{min(both)}" names both a run and a study. Rename one.')
        for place, run in self.fits.items():
            _require(run.corpus, self.active, f"{place}.corpus", "active")
            _require(run.method, self.methods, f"{place}.method", "methods")
        for name, protocol in self.protocols.items():
            if name in self.runs or name in self.studies:
                raise ValueError(f'"{name}" names both a protocol and a run or study. Rename one.')
            _require(protocol.corpus, self.active, f"protocols.{name}.corpus", "active")
            _require("attention", self.methods, f"protocols.{name}", "methods")
        return self


def _named(source: str, folder: str) -> str | None:
    kind, _, name = source.partition("/")
    return name if kind == folder else None


def _require(name: str, known: list[str] | dict[str, Any], place: str, listing: str) -> None:
    if name not in known:
        raise ValueError(f'{place}: "{name}" is not listed under {listing}.{did_you_mean(name, known)}')
