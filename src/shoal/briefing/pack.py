"""Make a run's pack from its facts: for the period that the settings name, with closed periods as published."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from shoal.arrays import Bools, Floats
from shoal.briefing.columns import NO_DATES, read_question, read_rating
from shoal.briefing.counted import Gathered
from shoal.briefing.quotations import choose_quotations
from shoal.counting.counts import MEASURES, Group
from shoal.counting.pack.calendar import Period, choose_period, spell_day
from shoal.counting.pack.lines import EVERYBODY, list_lines, point_coverage, thanks_shares
from shoal.counting.pack.published import with_published
from shoal.counting.pack.tables import PackTables, Ratings, Responses, count_pack
from shoal.counting.periods import without_strays
from shoal.errors import ShoalError
from shoal.settings.models import Settings
from shoal.store.closed import read_closed
from shoal.store.layout import Layout
from shoal.text.language import stop_words
from shoal.text.verdicts import BLAME, FAULTS, PRAISE
from shoal.text.words import split_words
from shoal.topics.distinct import spread
from shoal.topics.naming.personal import TITLED

MAX_SLICES = 60  # values of a column that each get their top items
STEM_LENGTH = 4  # Words that share so many first letters are taken for forms of one word.
MAX_KEYWORDS = 4  # of a cluster, by which a quotation is known to be on its subject
MAX_TEXTS_FOR_LEAN = 20_000  # that are searched for words of praise and blame, where no tone was read

_ADDRESSEES = re.compile(r"^(?:@\w+\s+)+")  # the handles that open a tweet


@dataclass(frozen=True)
class Packer:
    """Makes the pack of a run, or of any slice of it.

    The lines, the period and the rating's scale come from the `whole` run, so every slice has the same.
    """

    settings: Settings
    paths: Layout
    name: str
    whole: Gathered

    @cached_property
    def period(self) -> Period | None:
        """The period to report on, or None for all texts."""
        if not self.settings.report.period:
            return None
        if not self.days:
            raise ShoalError(NO_DATES)
        return choose_period(self.settings.report.period, self.days, date.today())

    def pack(self, chosen: Bools | None = None, where: Sequence[str] = ()) -> PackTables:
        """Count the pack of the whole run, or of the `chosen` texts, which are those that meet `where`."""
        gathered = self.whole if chosen is None else self.whole.among(chosen)
        categories = gathered.categories(MAX_SLICES)
        if where:
            categories = {column: (of_text, names) for column, (of_text, names) in categories.items() if len(names) > 1}
        ratings = self._ratings and replace(self._ratings, people=gathered.everybody)
        responses = Responses(gathered.tabulator, gathered.times, gathered.copies, categories, ratings)
        pack = count_pack(responses, self._lines, self.period, self.days)
        pack.lines["quote"] = self._quotes(gathered, responses, pack.lines)
        closed = read_closed(self.paths.closed, pack.figures["period"].unique(), self.name, " and ".join(where))
        pack = with_published(pack, self.ids, {label: published for label, published in closed.items() if published})
        bases = pack.figures[(pack.figures["line"] == EVERYBODY) & (pack.figures["period"] == pack.about["period"])]
        if self.period and not where and not bases["count"].any():
            first, last = spell_day(self.days[0]), spell_day(self.days[-1])
            raise ShoalError(f"No text is from {self.period.words}. The texts run from {first} to {last}.")
        still_open = [label for label, published in closed.items() if not published]  # closed, but not for this slice
        return replace(pack, about=pack.about | {"open": still_open})

    def slices(self) -> list[str]:
        """A condition, such as "Site=North", for each value of the --by categories and of `report.each`."""
        columns = {name: by.options[:MAX_SLICES] for name, by in self.whole.columns.items() if by.numbers is None}
        each = self.slices_of(self.settings.report.each) if self.settings.report.each else []
        conditions = [f"{name}={value}" for name, values in columns.items() for value in values]
        return list(dict.fromkeys([*conditions, *each]))

    def slices_of(self, given: str) -> list[str]:
        """The condition for each value of a column, the commonest first."""
        corpus = self.settings.runs[self.name].corpus
        name, column = read_question(self.settings, self.paths, corpus, given, "report.each")
        return [f"{name}={value}" for value in column.options]

    @property
    def ids(self) -> str:
        """The identifier of the run's numbering of clusters and themes."""
        return self.whole.edited.corrections.grouping.ids

    @cached_property
    def days(self) -> list[date]:
        """The days that have texts, in order, without stray dates."""
        times = np.sort(self.whole.times[~np.isnat(self.whole.times)].astype("M8[s]"))
        days: list[date] = np.unique(without_strays(times).astype("M8[D]")).tolist() if len(times) else []
        return days

    @cached_property
    def _lines(self) -> pd.DataFrame:
        edited, said = self.whole.edited, self.whole.said
        names: dict[Group, str] = {("theme", one.theme): one.name for one in edited.themes}
        names |= {("cluster", one.cluster): one.name for one in edited.clusters if one.cluster in edited.theme_of}
        names |= {("point", point): wording for point, wording in said.points[["point", "wording"]].to_numpy()}
        names |= {("code", code): name for code, name in enumerate(self.whole.code_names)}
        coverage = point_coverage(said.mentions, said.points, said.point_texts) if said.has_tone else {}
        thanks = thanks_shares(said.mentions, edited.assignments["cleaned"])
        overall = self.whole.tabulator.count(measures=MEASURES)
        return list_lines(names, overall, said.points, said.has_tone, coverage, thanks)

    @cached_property
    def _ratings(self) -> Ratings | None:
        rating = read_rating(self.settings, self.paths, self.settings.runs[self.name].corpus, self._leans)
        return rating and Ratings(rating[1], rating[0], self.whole.everybody)

    def _leans(self) -> Floats:
        """How positive each text is: by its tone or, where none was read, by its words of praise and blame."""
        said, texts = self.whole.said, self.whole.edited.assignments["cleaned"]
        if said.has_tone:
            return np.asarray(said.mentions.groupby("row")["lean"].mean().reindex(range(len(texts))), float)
        leans = np.full(len(texts), np.nan)
        rows = spread(np.arange(len(texts)), MAX_TEXTS_FOR_LEAN)
        words = (set(split_words(text)) for text in texts.take(rows).to_pylist())
        leans[rows] = [bool(PRAISE & text_words) - bool(BLAME & text_words) for text_words in words]
        return leans

    def _quotes(self, gathered: Gathered, responses: Responses, lines: pd.DataFrame) -> list[str | None]:
        """Each line's quotation from the period. Only a cluster or code that is ranked in a tone gets one."""
        mentions, given, period = gathered.said.mentions, gathered.given, self.period
        if not gathered.said.has_tone:
            return [None] * len(lines)
        in_period = responses.between(period.start, period.end) if period else np.ones(len(gathered.times), bool)
        quoted = choose_quotations(
            mentions[in_period[mentions["row"]]],
            None if given is None else given[in_period[given["row"]]],
            gathered.edited,
        )
        keywords = {("cluster", one.cluster): list(one.keywords[:MAX_KEYWORDS]) for one in gathered.edited.clusters}
        return [
            _best_supporting(
                [quote["words"] for quote in quoted.get((kind, group), ()) if quote["why"] == tone],
                name,
                keywords.get((kind, group)),
                tone,
            )
            if pd.notna(ranked_in)
            else None
            for kind, group, tone, name, ranked_in in lines[["kind", "id", "measure", "name", "ranked_in"]].to_numpy()
        ]


def _best_supporting(passages: Sequence[str], name: str, keywords: Sequence[str] | None, tone: str) -> str | None:
    """The passage whose words best support a line, or None if none does. A code has no `keywords`.

    It must have a word of the line's name or keywords, and none of the other tone, as among a month's few texts even
    the model's best passage may be misjudged. For a code, whose name may be abstract, a word of the tone will do.
    A passage that names somebody by a title is never quoted.
    """
    agreeing, opposed = (BLAME | FAULTS, PRAISE) if tone == "negative" else (PRAISE, BLAME)
    unopposed = [one for one in passages if opposed.isdisjoint(split_words(one)) and not TITLED.search(one)]
    subjects = [_stems(name), _stems(" ".join(keywords or ()))]
    supporting = [one for subject in subjects for one in unopposed if subject & _stems(one)]
    if keywords is None:
        supporting += [one for one in unopposed if not agreeing.isdisjoint(split_words(one))]
    return _ADDRESSEES.sub("", supporting[0]) if supporting else None


def _stems(text: str) -> set[str]:
    """The first letters of each word. Words of one or two Latin letters, and English stop words, are left out."""
    words = (word for word in split_words(text) if len(word) > 2 or not word.isascii())
    return {word[:STEM_LENGTH] for word in words if word not in stop_words("en")}
