"""Tell whether stored codes still follow the codebook, the coded texts and the settings."""

from shoal.coding.codebook_file import read_codebook
from shoal.coding.coded import read_coded
from shoal.formats import short_hash
from shoal.settings.models import Settings
from shoal.store.layout import Layout, Paths, path_if_stored
from shoal.store.tables import read_about


def taught_by(settings: Settings, paths: Layout) -> dict[str, str] | None:
    """Digests of the current settings, coded texts and codebook, or None if nothing is to be coded."""
    if not settings.coded_corpus:
        return None
    digests = {
        "settings": settings.codes.model_dump_json(exclude={"codebook"}),
        "coded": read_coded(paths.coded).digest,
    }
    codebook = read_codebook(paths.own_file(settings.codes.codebook)) if settings.codes.codebook else None
    return digests | {"codebook": short_hash([repr(codebook)])}


def stored_digests(stored: Paths, corpus: str) -> dict[str, str] | None:
    """The digests that were stored with a corpus's codes, or None if it has no codes."""
    return read_about(table)["taught_by"] if (table := path_if_stored(stored, "raw_codes", corpus)) else None
