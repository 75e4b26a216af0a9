"""Fit one method on one corpus under each variant of its settings. This stage never opens the labels that score it."""

import json
from contextlib import closing
from itertools import islice

from shoal.methods.fitting import fit_variants
from shoal.methods.registry import get_method
from shoal.progress import say
from shoal.run.fit import read_prepared
from shoal.settings.models import Settings
from shoal.store.layout import Layout
from shoal.store.tables import write_rows


def main(settings: Settings, paths: Layout, name: str) -> None:
    study, variants, rows = settings.studies[name], [], []
    prepared, seeds = read_prepared(study, paths), range(study.seed, study.seed + study.seeds)
    k, inputs = prepared.k(study), (prepared.features, seeds, prepared.word_vectors, prepared.training_labels)
    for changes in study.variants:
        method_settings, ratio = settings.variant(study, changes)
        variants.append((method_settings, k if k == "auto" else max(round(k * ratio), 1)))
    with closing(fit_variants(get_method(study.method), variants, *inputs)) as outcomes:
        for changes in study.variants:
            variant = json.dumps(changes)
            say(variant)
            for outcome in islice(outcomes, len(seeds)):
                rows.append({"variant": variant, "seed": outcome.seed, "clusters": outcome.clusters})
    write_rows(rows, paths("variants", name))
