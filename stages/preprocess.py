"""Turn one corpus's texts into a vocabulary and tokens."""

from shoal.artefacts.layout import Layout
from shoal.artefacts.tables import stream_column
from shoal.artefacts.tokens import write_tokens, write_vocabulary
from shoal.progress import say
from shoal.settings.models import Settings
from shoal.text.language import unload_identifier
from shoal.text.vocabulary import preprocess


def main(settings: Settings, paths: Layout, corpus: str) -> None:
    texts = stream_column(paths("texts", corpus), "text")
    vocabulary, tokens = preprocess(texts, settings.corpora[corpus].preprocess)
    unload_identifier()
    write_vocabulary(vocabulary, paths("vocabulary", corpus))
    write_tokens(tokens, paths("tokens", corpus))
    say(
        f"Kept {len(vocabulary):,} words (language: {vocabulary.tokenizer.language}). "
        f"Texts with no word left: {(tokens.lengths == 0).sum():,}."
    )
