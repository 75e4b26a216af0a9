"""The checks on settings that need the methods' own code or the machine."""

from collections.abc import Mapping

from shoal.device import resolve_device
from shoal.errors import ShoalError
from shoal.methods.registry import get_method
from shoal.settings.models import Encoding, Protocol, Run, Settings, VectorSet
from shoal.settings.section import Section
from shoal.vectors.pretrained import check_source


def check_settings(settings: Settings) -> None:
    """Raise an error for a setting that cannot work, such as a missing file, an unusable device or a wrong input."""
    for method in settings.methods:
        settings.method_settings(method)
    for name in settings.vectors:
        if (source := settings.vector_settings(name).pretrained) is not None:
            check_source(source)
    for name, encoding in settings.encodings.items():
        _check_device(encoding)
        if encoding.path and not encoding.path.exists():
            raise ShoalError(f"encodings.{name}.encoder: there is no file {encoding.path}. Give its full path.")
    if settings.coded_corpus:
        _check_device(settings.encodings[settings.coded_encoding])
    for name, study in settings.studies.items():
        for variant in study.variants:
            settings.variant(study, variant, f"studies.{name}.variants")
    for place, run in settings.fits.items():
        _check_device(settings.method_settings(run.method, run.set, f"{place}.set"))
        _check_input(settings, place, run, run.method, input_kind(run.method))
    for name, protocol in settings.protocols.items():
        _check_device(settings.representation_settings(name))
        representation = protocol.representation
        _check_input(
            settings,
            f"protocols.{name}",
            protocol,
            representation,
            "vectors" if representation == "attention" else "tokens",
        )


def _check_device(section: Section) -> None:
    if (device := getattr(section, "device", "auto")) != "auto":
        resolve_device(device)


def _check_input(settings: Settings, place: str, fit: Run | Protocol, consumer: str, kind: str) -> None:
    """Require the `input` of a run or protocol to be of its own corpus, and of the kind that its method needs."""
    sets: dict[str, Mapping[str, VectorSet | Encoding]] = {"vectors": settings.vectors, "encodings": settings.encodings}
    names = [name for name, entry in sets[kind].items() if entry.corpus == fit.corpus] if kind in sets else [fit.corpus]
    if fit.input not in (inputs := [f"{kind}/{name}" for name in names]):
        cure = f"Use {' or '.join(inputs)}" if inputs else f"Under {kind}, add `{fit.corpus}: {{corpus: {fit.corpus}}}`"
        raise ShoalError(f'{place}.input: {consumer} cannot take "{fit.input}". {cure}.')


def input_kind(method: str) -> str:
    """The folder under data/ that a method's runs take their input from."""
    needs = get_method(method)
    return "encodings" if needs.needs_text_vectors else "vectors" if needs.needs_word_vectors else "tokens"
