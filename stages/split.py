"""Draw one protocol's sample and split it. Only the labels of the texts to train on are passed on."""

from shoal.evaluation.splits import make_splits
from shoal.settings.models import Settings
from shoal.store.layout import Layout
from shoal.store.tables import read_label_codes, write_rows
from shoal.store.tokens import read_tokens


def main(settings: Settings, paths: Layout, name: str) -> None:
    protocol = settings.protocols[name]
    tokens, labels = read_tokens(paths("tokens", protocol.corpus)), read_label_codes(paths("labels", protocol.corpus))
    write_rows([vars(split) for split in make_splits(tokens, labels, protocol)], paths("splits", name))
