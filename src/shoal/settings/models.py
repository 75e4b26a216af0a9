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
    """One setting, and the values of it to compare."""

    setting: Annotated[str, Field(min_length=1)]
    """The setting to vary, as a dotted key of params.yaml, such as `runs.texts.k`."""
    values: Annotated[list[Any], Field(min_length=1)]
    """The values to try, each in a run of the pipeline."""


class Schedule(Section):
    """A timetable on which `shoal serve` runs a refresh or a sweep."""

    cron: str
    """When to run, as a cron expression: minute, hour, day, month and weekday. A sixth field is the second, and
    `@daily` and its like work too."""
    timezone: str = "UTC"
    """The time zone of `cron`, as an IANA name such as `Europe/Paris`."""
    jobs: PositiveInt = 1
    """How many stages may run side by side."""
    sweep: Sweep | None = None
    """A sweep to run on this schedule. With `null`, the schedule runs a refresh."""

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
    """A collection of texts: where they come from, and how they are preprocessed."""

    source: Source
    """Where the texts come from, and how they are read."""
    preprocess: PreprocessSettings
    """How the texts are cleaned and turned into tokens."""


class VectorSet(Section):
    """A set of word vectors for one corpus."""

    corpus: Name
    """The corpus whose words get vectors. It must be listed under `active`."""
    set: dict[str, Any] = Field(default_factory=dict)
    """Settings that override those under `word2vec`, for this set alone."""


class Encoding(EncoderSettings):
    """A vector for each text of one corpus, from one encoder."""

    corpus: Name
    """The corpus whose texts are encoded. It must be listed under `active`."""


class Run(Section):
    """One method fitted on one corpus."""

    corpus: Name
    """The corpus to cluster. It must be listed under `active`."""
    method: Name
    """The clustering method. It must have an entry under `methods`."""
    input: str
    """What the method reads: `encodings/<name>` for `blend`, `vectors/<name>` for a method that needs word vectors, and
    otherwise `tokens/<corpus>`."""
    k: int | Literal["labels", "auto"] = "labels"
    """The number of clusters, up to 5,000. `labels` takes the number of the corpus's labels, and `auto` estimates it
    from the texts."""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    """The random seed of the first fit, which gives the published result."""
    seeds: PositiveInt = 1
    """How many seeds to fit, starting at `seed`. All of them count in the statistics of the scores."""
    set: dict[str, Any] = Field(default_factory=dict)
    """Settings that override those under `methods.<method>`, for this run alone."""
    timed: bool = False
    """Whether to record the time of an epoch. It is the one output that differs each time the run is repeated."""
    briefing: bool = True
    """Whether the report has a briefing of this run. With `false`, each cluster is named by its first keyword, and no
    points or unusual texts are found."""
    map: bool = True
    """Whether to draw a map of this run's texts."""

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
        """The name of the word vectors that `input` refers to, or None for another kind of input."""
        return _named(self.input, "vectors")

    @property
    def encoding(self) -> str | None:
        """The name of the encoding that `input` refers to, or None for another kind of input."""
        return _named(self.input, "encodings")


class Study(Run):
    """A run repeated under several variants of its settings, of which only the scores are kept."""

    variants: Annotated[list[dict[str, Any]], Field(min_length=1)]
    """The changes to try, such as `[{epsilon: 0.3}, {k_ratio: 2}]`. Each holds settings of the method, and may have
    `k_ratio`, by which `k` is multiplied."""

    @model_validator(mode="after")
    def _require_a_k_to_multiply(self) -> Self:
        if self.k == "auto" and any("k_ratio" in variant for variant in self.variants):
            raise ValueError("k_ratio needs k to be a number, or labels.")
        return self


class Protocol(Design):
    """Train on a fraction of a labelled sample, and cluster other texts by the vectors that this gives them."""

    corpus: Name
    """The labelled corpus to sample from. It must be listed under `active`."""
    representation: Literal["attention", "doc2vec"] = "attention"
    """What gives each text its vector: `attention` is the attention network, trained on the labels, and `doc2vec` is
    Doc2Vec, which uses none."""
    input: str
    """What the representation reads: `vectors/<name>` for `attention`, and `tokens/<corpus>` for `doc2vec`."""
    algorithms: Annotated[tuple[Algorithm, ...], Field(min_length=1)] = ALGORITHMS
    """The clustering algorithms to run on the vectors. Each is scored separately."""
    set: dict[str, Any] = Field(default_factory=dict)
    """Settings that override those under `methods.attention`, or Doc2Vec's defaults, for this protocol alone."""

    @property
    def vector_set(self) -> str | None:
        return _named(self.input, "vectors")


class Report(Section):
    """What the page, the workbook and the slides show."""

    title: str = ""
    """The heading of the report. If it is empty, Shoal chooses one, such as the profile's name."""
    mask: bool = True
    """Whether to hide e-mail addresses, phone numbers, handles and links."""
    quotes: bool = True
    """Whether to quote texts. `false` leaves out all quotations, and hides counts under five."""
    period: str = ""
    """The period to report on, such as `2026-05`, `2026-Q2`, or `latest` for the last whole month. If it is empty or
    `all`, all texts are counted together."""
    each: str = ""
    """The name of a column. A project writes a separate pack for each of its values, or none if this is empty."""
    template: str = ""
    """A PowerPoint file whose layouts, fonts and colours the slides take. If it is empty, they have Shoal's design."""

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
    """How far a refresh may fall below the last version before it is held back."""

    max_input_drop: Annotated[float, Field(ge=0, le=1)] | None = 0.0
    """The largest share of a corpus's texts that may go missing since the last version, however many are new. `null`
    turns this check off, and also the check for new texts that lack a `--by` or `--rating` column."""
    max_score_drop: NonNegativeFloat | None = 0.1
    """The most by which a run's NMI, ARI, ACC, silhouette or coherence may fall. `null` turns this check off."""


class Refresh(Section):
    """How a refresh takes its inputs, and checks, shares and keeps versions."""

    settle_seconds: NonNegativeFloat = 3.0
    """How many seconds the input files must stay unchanged before a refresh copies them."""
    share: bool = False
    """Whether a refresh pulls the team's versions before it starts, and pushes its own afterwards."""
    gate: Gate = Gate()
    """The checks that a refresh must pass to become a version."""
    keep: Annotated[int, Field(ge=2)] | None = None
    """How many of the latest versions to keep, besides the first of each month. `null` keeps every version."""
    git_timeout: PositiveFloat = 60.0
    """How many seconds a fetch from the git remote, or a push to it, may take."""


class Settings(Section):
    """The whole of params.yaml."""

    format: Literal[2]
    """The version of this file's format. Leave it as it is."""
    profile: str
    """The name of the profile that `shoal use` last applied, or a title for your own texts. The report shows it unless
    `report.title` is set."""
    downloads: list[Name]
    """The active corpora whose files the pipeline fetches. You put the others' files in `data/raw/<corpus>/`
    yourself."""
    active: list[Name]
    """The corpora to read, each from `data/raw/<corpus>/`. Each needs an entry under `corpora`."""
    vectors: dict[Name, VectorSet]
    """The sets of word vectors to make, by name. A run uses one with `input: vectors/<name>`."""
    encodings: dict[Name, Encoding] = Field(default_factory=dict)
    """The sets of text vectors to make, by name. A run uses one with `input: encodings/<name>`."""
    runs: dict[Name, Run]
    """The runs to fit, by name. Each is one method on one corpus."""
    studies: dict[Name, Study] = Field(default_factory=dict)
    """Runs that are repeated under several variants of their settings, by name. Only their scores are kept."""
    protocols: dict[Name, Protocol] = Field(default_factory=dict)
    """The attention experiments, by name. Each trains on part of a labelled sample, and clusters other texts."""
    corpora: dict[Name, Corpus]
    """The source and the preprocessing of each corpus, by name. Only those under `active` are read."""
    word2vec: Word2VecSettings
    """How word vectors are made, for the sets under `vectors` and for `encoder: none`."""
    methods: dict[Name, dict[str, Any]]
    """The settings of each clustering method, by its name."""
    retrieval: RetrievalSettings
    """The retrieval experiment, which measures how much a run's clusters help a search."""
    describe: DescribeSettings
    """How clusters are named, illustrated, grouped into themes and counted."""
    codes: CodeSettings = CodeSettings()
    """The codebook, and how it is applied to the texts."""
    report: Report = Report()
    """What the page, the workbook and the slides show."""
    refresh: Refresh = Refresh()
    """How a refresh takes its inputs, and checks, shares and keeps versions."""
    schedules: dict[Name, Schedule] = Field(default_factory=dict)
    """The schedules that `shoal serve` runs, by name."""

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
        """The corpus whose texts get codes, or None if there is neither a codebook nor a column of people's codes."""
        corpus = self.codes.corpus or "".join(self.active[:1])
        return corpus if corpus and (self.codes.codebook or self.corpora[corpus].source.coded) else None

    @property
    def coded_encoding(self) -> str:
        """The name of the first encoding of the coded corpus, whose vectors the coder uses."""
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
        """A method's validated settings, with any `changes` laid over those in params.yaml."""
        values = {**self.methods[method], **(changes or {})}
        settings: Section = get_method(method).settings.parse(values, place or f"methods.{method}")
        return settings

    def vector_settings(self, name: str) -> Word2VecSettings:
        """The word2vec settings of one vector set, with its overrides applied."""
        return Word2VecSettings.parse({**self.word2vec.model_dump(), **self.vectors[name].set}, f"vectors.{name}.set")

    def representation_settings(self, name: str) -> Section:
        """The settings of a protocol's attention network or Doc2Vec, with its overrides applied."""
        protocol, place = self.protocols[name], f"protocols.{name}.set"
        if protocol.representation == "doc2vec":
            return Doc2VecSettings.parse(protocol.set, place)
        return self.method_settings("attention", protocol.set, place)

    def recipe(self, run: Run) -> dict[str, Any]:
        """The settings that shape a run's model, under the keys that `--set` takes."""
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
    """The name in an `input` such as `vectors/<name>`, or None if the input is not under `folder`."""
    kind, _, name = source.partition("/")
    return name if kind == folder else None


def _require(name: str, known: list[str] | dict[str, Any], place: str, listing: str) -> None:
    if name not in known:
        raise ValueError(f'{place}: "{name}" is not listed under {listing}.{did_you_mean(name, known)}')
