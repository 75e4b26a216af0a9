"""For every run that has a briefing, find the clusters that each text mentions, in what tone, and its points."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from shoal.arrays import Ints
from shoal.atomic import remove
from shoal.briefing.columns import read_respondents
from shoal.briefing.descriptions import read_assignments, with_questions
from shoal.briefing.mentions import MentionFinder, write_subjects
from shoal.briefing.points import find_point_texts, learn_points
from shoal.briefing.tones import choose_reader
from shoal.errors import ShoalError
from shoal.progress import progress
from shoal.settings.models import Settings
from shoal.store.encodings import made_on_same_device, read_encoder, read_encodings, recall, write_encodings
from shoal.store.layout import Layout
from shoal.store.parquet import ROW_GROUP, table_writer
from shoal.store.previous import read_previous
from shoal.store.tokens import read_tokens, read_vocabulary
from shoal.text.non_answers import NON_ANSWERS
from shoal.text.vocabulary import Vocabulary
from shoal.topics.describe import is_non_answer
from shoal.topics.distinct import spread
from shoal.topics.mentions import learn_subjects
from shoal.vectors.encoder import Encoder, phrase_encoder

SUBJECTS_SAMPLE = 30_000  # texts from which the subjects are learnt
POINTS_SAMPLE = 8000  # texts from which the points are learnt


def main(settings: Settings, paths: Layout) -> None:
    """Reuse the vectors and tones in this stage's last output, which DVC leaves in place."""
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
    """Learn one run's subjects and points from a sample, and then find them in every text, a batch at a time."""
    run = settings.runs[name]
    parts_table, leans_table = paths("parts", name), paths("leans", name)
    embed = phrase_encoder(encoder)
    with suppress(ShoalError):  # What a missing or damaged table held is encoded again.
        if embed and made_on_same_device(embed.encoder, parts_table):
            recall(embed.encoder, parts_table, embed.known)
    assignments = with_questions(read_assignments(run, paths, name), paths, run.corpus)
    vectors = read_encodings(paths("encodings", run.encoding)) if run.encoding and embed else None

    def with_vectors(finder: MentionFinder, rows: Ints) -> MentionFinder:
        texts = assignments["cleaned"].take(rows).to_pylist()
        return replace(finder, texts=texts, vectors=None if vectors is None else vectors[rows])

    clusters = np.asarray(assignments["cluster"])
    sample = spread(np.flatnonzero(clusters >= 0), SUBJECTS_SAMPLE)
    sample = sample[~is_non_answer(assignments["cleaned"].take(sample), NON_ANSWERS)]
    finder = with_vectors(MentionFinder(None, vocabulary, embed, None), sample)
    tokens = read_tokens(paths("tokens", run.corpus)).take(sample)
    subjects = learn_subjects(finder.texts, clusters[sample], tokens, finder.vectors, embed)
    write_subjects(subjects, paths("subjects", name))

    sample = spread(sample, POINTS_SAMPLE)
    finder = with_vectors(replace(finder, subjects=subjects), sample)
    if tone := choose_reader(settings.describe, vocabulary, finder.texts, embed, finder.unrecorded_embed):
        tone.recall(leans_table)
    finder = replace(finder, tone=tone)
    previous = read_previous(paths.previous(name))
    people = read_respondents(settings, paths, run.corpus)[sample]
    previous_points = previous.points if previous else None
    points = learn_points(finder, assignments.take(sample), people, previous_points, paths("raw_points", name))

    with (
        progress("Finding mentions and points", len(clusters)) as advance,
        table_writer(paths("raw_mentions", name), tone and tone.about) as write_mentions,
        table_writer(paths("raw_point_texts", name)) as write_point_texts,
    ):
        for offset in range(0, len(clusters), ROW_GROUP):
            batch = assignments.slice(offset, ROW_GROUP)
            finder = with_vectors(finder, np.arange(offset, offset + len(batch)))
            write_mentions(finder.find(batch))
            if points:
                write_point_texts(find_point_texts(finder, batch, points))
            advance(len(batch))
    remove(leans_table)
    if tone:
        tone.remember(leans_table)
    if embed:
        write_encodings(embed.encoder, embed.used(), parts_table)
    else:
        remove(parts_table)
