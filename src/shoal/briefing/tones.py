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
    UNSURE_LOG_ODDS,
    load_tone_model,
    probabilities_by_classifier,
    probabilities_by_head,
    tone_by_rule,
)
from shoal.vectors.choice import sentence_encoder
from shoal.vectors.encoder import PhraseEncoder
from shoal.vectors.geometry import Embed
from shoal.vectors.known import text_keys
from shoal.vectors.transformer.hub import ENGLISH, ENGLISH_TONE, MULTILINGUAL

MAX_NEUTRAL_SHARE = 0.75  # `tone: auto` reads no tone if a larger share of the texts is neutral.
MIN_TEXTS_FOR_TONE = 50  # `tone: auto` reads no tone in fewer texts.


@dataclass
class ToneReader:
    """Reads the tone of passages by rules, a small head on an encoder's vectors, and a classifier.

    With a head, the classifier is asked only where the head is unsure. A passage's lean is the classifier's probability
    of positive, less that of negative.
    """

    model: str  # the classifier's name, or "" for none
    encoder: str = ""  # the encoder whose tone head is used, or "" for none
    neutral_share: float = 0  # the estimated share of the corpus that is neutral
    device: Device = "auto"
    _leans: dict[int, float] = field(default_factory=dict)  # a cache of the classifier's leans, by passage key
    _rows: dict[int, int] = field(default_factory=dict)  # by passage key: the first text of this run that had it

    @classmethod
    def from_about(cls, about: dict[str, Any]) -> "ToneReader":
        return cls(about["model"], about.get("encoder", ""), about.get("neutral_share", 0))

    @property
    def about(self) -> dict[str, Any]:
        """The reader's settings, for the metadata of `raw_mentions`."""
        return {"model": self.model, "encoder": self.encoder, "neutral_share": self.neutral_share}

    def embed_with(self, name: str | None, embed: Embed | None) -> Embed | None:
        """The function that gives the head its vectors: `embed`, unless the head needs another encoder than `name`."""
        if not self.encoder or name == self.encoder:
            return embed
        return PhraseEncoder(sentence_encoder(self.encoder, self.device)).unrecorded_embed()

    def chances(
        self, passages: Sequence[str], questions: Sequence[str], rows: Sequence[int], embed: Embed | None
    ) -> Floats:
        """The probability of each tone for each passage, as (passages, tones). `embed` is from `embed_with`."""
        by_rule = [tone_by_rule(*pair) for pair in zip(passages, questions, strict=True)]
        needs_classifier = np.array([tone is None for tone in by_rule], bool)
        asked = np.array(list(map(asks_for, questions)), float)
        if embed and (head := head_for(self.encoder)):
            neutral, positive = head.odds(embed(passages))
            neutral += neutral_shift(self.neutral_share) - PROMPTED_ODDS * abs(asked)
            positive += PROMPTED_ODDS * asked
            low, high = UNSURE_LOG_ODDS
            needs_classifier &= (low < positive) & (positive < high) & (neutral < 0) & bool(self.model)
            leans = self._classify(passages, rows, needs_classifier.tolist())
            probabilities = probabilities_by_head(neutral, positive, leans)
        else:
            probabilities = probabilities_by_classifier(
                self._classify(passages, rows, needs_classifier.tolist()), asked
            )
        for index, tone in enumerate(by_rule):
            if tone is not None:
                probabilities[index] = np.eye(len(TONES))[tone]
        return probabilities

    def recall(self, table: Path) -> None:
        """Load the cache of leans from a table, if the same classifier made it."""
        with suppress(ShoalError):  # What a missing or damaged table held is read again.
            if read_about(table) == self._fingerprint():
                earlier = read_table(table)
                self._leans.update(zip(earlier["key"].to_pylist(), earlier["lean"].to_pylist(), strict=True))

    def remember(self, table: Path) -> None:
        """Store the leans of this run's passages, for `recall`."""
        leans = np.array([self._leans[key] for key in self._rows], np.float32)
        write_table({"row": [*self._rows.values()], "key": [*self._rows], "lean": leans}, table, self._fingerprint())

    def _fingerprint(self) -> str:
        return self.model and on_device(self.device, lambda on: load_tone_model(self.model, on).classifier.fingerprint)

    def _classify(self, passages: Sequence[str], rows: Sequence[int], is_wanted: Sequence[bool]) -> Floats:
        """The classifier's lean of each passage that is wanted, and 0 for the others."""
        indices = np.flatnonzero(is_wanted).tolist()
        leans = np.zeros(len(passages))
        keys = text_keys([passages[index] for index in indices]).tolist()
        new = {key: passages[index] for key, index in zip(keys, indices, strict=True) if key not in self._leans}
        if new:
            with progress("Reading the tone", len(new)) as advance:
                new_leans = on_device(
                    self.device, lambda on: load_tone_model(self.model, on).leans([*new.values()], advance)
                )
            self._leans.update(zip(new, new_leans.tolist(), strict=True))
        for key, index in zip(keys, indices, strict=True):
            leans[index] = self._leans[key]
            self._rows.setdefault(key, rows[index])
        return leans


def choose_reader(
    settings: DescribeSettings,
    vocabulary: Vocabulary,
    texts: Sequence[str],
    encoder: PhraseEncoder | None,
    embed: Embed | None,
) -> ToneReader | None:
    """Choose the models that read a run's tone, or None if no tone is to be read.

    `texts` are a representative sample, and `embed` gives the `encoder`'s vectors.
    """
    name, device = (encoder.encoder.name, encoder.encoder.device) if encoder else ("", "auto")
    if not settings.tone:
        return None
    if settings.tone_model != "auto":
        return ToneReader(settings.tone_model, device=device)
    if settings.tone == "auto" and (not head_for(name) or len(texts) < MIN_TEXTS_FOR_TONE):
        return None
    is_english = vocabulary.tokenizer.language == "en" and not vocabulary.foreign
    head_encoder = name if head_for(name) else ENGLISH if is_english else MULTILINGUAL
    reader = ToneReader(ENGLISH_TONE if is_english else "", head_encoder, device=device)
    head = head_for(head_encoder)
    embed = reader.embed_with(name, embed)
    assert head
    assert embed
    reader.neutral_share = head.neutral_share(embed(texts))
    return None if settings.tone == "auto" and reader.neutral_share > MAX_NEUTRAL_SHARE else reader
