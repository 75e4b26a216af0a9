"""The checks on settings that need the methods' own code or the machine."""

from shoal.device import resolve_device
from shoal.errors import ShoalError
from shoal.methods.registry import get_method
from shoal.project.settings import Protocol, Run, Settings
from shoal.vectors.pretrained import check_source


def check_settings(settings: Settings) -> None:
    for method in settings.methods:
        settings.method_settings(method)
    for name in settings.vectors:
        if (source := settings.vector_settings(name).pretrained) is not None:
            check_source(source)
    for name, study in settings.studies.items():
        for variant in study.variants:
            settings.variant(study, variant, f"studies.{name}.variants")
    for place, run in settings.fits.items():
        resolve_device(getattr(settings.method_settings(run.method, run.set, f"{place}.set"), "device", "cpu"))
        _check_input(settings, place, run, run.method, get_method(run.method).needs_word_vectors)
    for name, protocol in settings.protocols.items():
        resolve_device(getattr(settings.representation_settings(name), "device", "cpu"))
        user = protocol.representation
        _check_input(settings, f"protocols.{name}", protocol, user, needs_word_vectors=user == "attention")


def _check_input(settings: Settings, place: str, fit: Run | Protocol, user: str, needs_word_vectors: bool) -> None:
    inputs = [f"tokens/{fit.corpus}"]
    if needs_word_vectors:
        inputs = [f"vectors/{key}" for key, vectors in settings.vectors.items() if vectors.corpus == fit.corpus]
    if fit.input not in inputs:
        cure = f"Use {' or '.join(inputs)}" if inputs else f"Add a set for {fit.corpus} under vectors"
        raise ShoalError(f'{place}.input: {user} cannot take "{fit.input}". {cure}.')
