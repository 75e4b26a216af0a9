"""Read the tone of passages with a run's models. The slow one, a classifier, reads no passage twice."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from shoal.arrays import Floats
from shoal.device import Device, on_device
from shoal.errors import ShoalError
from shoal.progress import progress
from shoal.store.tables import read_about, read_table, write_table
from shoal.text.vocabulary import Vocabulary
from shoal.topics.questions import asks_for
from shoal.topics.settings import TONES, DescribeSettings
from shoal.topics.tone.head import head_for, neutral_shift
from shoal.topics.tone.reading import (
    PROMPTED_ODDS,
    SURE,
    by_turn_of_phrase,
    chances_by_classifier,
    chances_by_head,
    load_tone_model,
)
from shoal.vectors.choice import sentence_encoder
from shoal.vectors.encoder import PhraseEncoder
from shoal.vectors.geometry import Embed
from shoal.vectors.known import text_keys
from shoal.vectors.transformer.hub import ENGLISH, ENGLISH_TONE, MULTILINGUAL

MAX_NEUTRAL, MIN_TEXTS = 0.75, 50  # for `tone: auto` to read any tone: a share of the texts; texts


@dataclass
class ToneReader:
    model: str  # the classifier, if there is one
    encoder: str = ""  # whose head is used, if one is
    neutral_share: float = 0
    device: Device = "auto"
    _leans: dict[int, float] = field(default_factory=dict)  # the classifier's, by the passage's key
    _rows: dict[int, int] = field(default_factory=dict)  # the first text that had each passage in this run

    @classmethod
    def from_about(cls, about: dict[str, Any]) -> "ToneReader":
        return cls(about["model"], about.get("encoder", ""), about.get("neutral_share", 0))

    @property
    def about(self) -> dict[str, Any]:
        """For the metadata of `raw_mentions`."""
        return {"model": self.model, "encoder": self.encoder, "neutral_share": self.neutral_share}

    def embed_with(self, name: str | None, embed: Embed | None) -> Embed | None:
        """What gives the head its vectors. That is `embed`, if the run's encoder has that `name` too."""
        if not self.encoder or name == self.encoder:
            return embed
        return PhraseEncoder(sentence_encoder(self.encoder, self.device)).in_passing()

    def chances(
        self, passages: Sequence[str], questions: Sequence[str], rows: Sequence[int], embed: Embed | None
    ) -> Floats:
        """(passages, tones). `embed` is from `embed_with`."""
        ruled = [by_turn_of_phrase(*pair) for pair in zip(passages, questions, strict=True)]
        is_open, asked = np.array([one is None for one in ruled], bool), np.array(list(map(asks_for, questions)), float)
        if embed and (head := head_for(self.encoder)):
            neutral, positive = head.odds(embed(passages))
            neutral += neutral_shift(self.neutral_share) - PROMPTED_ODDS * abs(asked)
            positive += PROMPTED_ODDS * asked
            is_open &= (abs(positive) < SURE) & (neutral < 0) & bool(self.model)
            chances = chances_by_head(neutral, positive, self._read(passages, rows, is_open.tolist()))
        else:
            chances = chances_by_classifier(self._read(passages, rows, is_open.tolist()), asked)
        for place, tone in enumerate(ruled):
            if tone is not None:
                chances[place] = np.eye(len(TONES))[tone]
        return chances

    def recall(self, table: Path) -> None:
        with suppress(ShoalError):  # What a missing or damaged table held is read again.
            if read_about(table) == self._fingerprint():
                earlier = read_table(table)
                self._leans.update(zip(earlier["key"].to_pylist(), earlier["lean"].to_pylist(), strict=True))

    def remember(self, table: Path) -> None:
        leans = np.array([self._leans[key] for key in self._rows], np.float32)
        write_table({"row": [*self._rows.values()], "key": [*self._rows], "lean": leans}, table, self._fingerprint())

    def _fingerprint(self) -> str:
        return self.model and on_device(self.device, lambda on: load_tone_model(self.model, on).classifier.fingerprint)

    def _read(self, passages: Sequence[str], rows: Sequence[int], is_wanted: Sequence[bool]) -> Floats:
        """The classifier's lean of each passage that is wanted, and 0 for the others."""
        places, leans = np.flatnonzero(is_wanted).tolist(), np.zeros(len(passages))
        keys = text_keys([passages[place] for place in places]).tolist()
        if new := {key: passages[place] for key, place in zip(keys, places, strict=True) if key not in self._leans}:
            with progress("Reading the tone", len(new)) as advance:
                read = on_device(
                    self.device, lambda on: load_tone_model(self.model, on).leans([*new.values()], advance)
                )
            self._leans.update(zip(new, read.tolist(), strict=True))
        for key, place in zip(keys, places, strict=True):
            leans[place] = self._leans[key]
            self._rows.setdefault(key, rows[place])
        return leans


def choose_reader(
    settings: DescribeSettings,
    vocabulary: Vocabulary,
    texts: Sequence[str],
    encoder: PhraseEncoder | None,
    embed: Embed | None,
) -> ToneReader | None:
    """None if no tone is wanted. `texts` are a fair sample, and `embed` gives the `encoder`'s vectors."""
    name, device = (encoder.encoder.name, encoder.encoder.device) if encoder else ("", "auto")
    if not settings.tone:
        return None
    if settings.tone_model != "auto":
        return ToneReader(settings.tone_model, device=device)
    if settings.tone == "auto" and (not head_for(name) or len(texts) < MIN_TEXTS):
        return None
    is_english = vocabulary.tokenizer.language == "en" and not vocabulary.foreign
    with_head = name if head_for(name) else ENGLISH if is_english else MULTILINGUAL
    reader = ToneReader(ENGLISH_TONE if is_english else "", with_head, device=device)
    head, embed = head_for(with_head), reader.embed_with(name, embed)
    assert head
    assert embed
    reader.neutral_share = head.neutral_share(embed(texts))
    return None if settings.tone == "auto" and reader.neutral_share > MAX_NEUTRAL else reader
