"""Find the clusters that each text mentions, and the tone of each mention, for every run that has a briefing."""

from contextlib import suppress
from functools import partial

import numpy as np

from shoal.atomic import remove
from shoal.briefing.descriptions import read_assignments, with_questions
from shoal.briefing.mentions import MentionFinder, ToneReader, write_subjects
from shoal.edits.model import NON_ANSWERS
from shoal.errors import ShoalError
from shoal.progress import progress
from shoal.settings.models import Settings
from shoal.store.encodings import read_encoder, read_encodings, recall, would_repeat, write_encodings
from shoal.store.layout import Layout
from shoal.store.parquet import ROW_GROUP, table_writer
from shoal.store.tokens import read_tokens, read_vocabulary
from shoal.text.vocabulary import Vocabulary
from shoal.topics.describe import is_non_answer
from shoal.topics.distinct import spread
from shoal.topics.mentions import learn_subjects
from shoal.topics.tone import choose_tone_model
from shoal.vectors.encoder import Encoder, phrase_encoder

SAMPLE = 30_000  # texts from which the subjects are learnt


def main(settings: Settings, paths: Layout) -> None:
    """The last result is this stage's own output, which DVC leaves in place."""
    briefed = {name: run for name, run in settings.runs.items() if run.briefing}
    paths.keep_only("raw_mentions", briefed)
    for name, run in briefed.items():
        vocabulary = read_vocabulary(paths("vocabulary", run.corpus))
        find = partial(_find, settings, paths, name, vocabulary)
        if run.encoding:
            read_encoder(paths("encodings", run.encoding), vocabulary).on_one_device(find)
        else:
            find(None)


def _find(settings: Settings, paths: Layout, name: str, vocabulary: Vocabulary, encoder: Encoder | None) -> None:
    run, table, parts = settings.runs[name], paths("raw_mentions", name), paths("parts", name)
    embed, tone = phrase_encoder(encoder), None
    with suppress(ShoalError):  # What a missing or damaged table held is encoded again.
        if embed and would_repeat(embed.encoder, parts):
            recall(embed.encoder, parts, embed.known)
    if settings.describe.tone:
        device = embed.encoder.device if embed else "auto"
        tone = ToneReader(choose_tone_model(settings.describe.tone_model, vocabulary), device)
        tone.recall(table)

    assignments = with_questions(read_assignments(run, paths, name), paths, run.corpus)
    clusters = np.asarray(assignments["cluster"])
    sample = spread(np.flatnonzero(clusters >= 0), SAMPLE)
    sample = sample[~is_non_answer(assignments["cleaned"].take(sample), NON_ANSWERS)]
    texts, tokens = assignments["cleaned"].take(sample).to_pylist(), read_tokens(paths("tokens", run.corpus))
    vectors = read_encodings(paths("encodings", run.encoding))[sample] if run.encoding and embed else None
    subjects = learn_subjects(texts, clusters[sample], tokens.take(sample), vectors, embed)
    write_subjects(subjects, paths("subjects", name))

    finder = MentionFinder(subjects, vocabulary, embed, tone)
    about = {"model": tone.model, "fingerprint": tone.fingerprint} if tone else None
    with progress("Finding mentions", len(clusters)) as advance, table_writer(table, about) as write:
        for first in range(0, len(clusters), ROW_GROUP):
            write(finder.find(batch := assignments.slice(first, ROW_GROUP)))
            advance(len(batch))
    if embed:
        write_encodings(embed.encoder, embed.used(), parts)
    else:
        remove(parts)
