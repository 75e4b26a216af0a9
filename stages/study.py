"""Fit one method on one corpus under each variant of its settings. This stage never opens the labels that score it."""

import json

from shoal.artefacts.layout import Layout
from shoal.artefacts.tables import write_rows
from shoal.methods.core.fitting import fit_corpus
from shoal.methods.registry import get_method
from shoal.progress import say
from shoal.project.fit_inputs import read_fit_inputs
from shoal.project.settings import Settings


def main(settings: Settings, paths: Layout, name: str) -> None:
    study, rows = settings.studies[name], []
    inputs = read_fit_inputs(study, paths)
    for changes in study.variants:
        say(variant := json.dumps(changes))
        method_settings, ratio = settings.variant(study, changes)
        scaled = inputs if inputs.k == "auto" else inputs._replace(k=max(round(inputs.k * ratio), 1))
        outcomes = fit_corpus(get_method(study.method), method_settings, *scaled)
        rows += [{"variant": variant, "seed": outcome.seed, "clusters": outcome.clusters} for outcome in outcomes]
    write_rows(rows, paths("variants", name))
