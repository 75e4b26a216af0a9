"""Refuse bad settings and edits before DVC deletes any result, and stamp the code that other stages depend on."""

from shoal.edits.file import check_edits
from shoal.formats import write_text
from shoal.pipeline.links import link_code, prepare_inputs
from shoal.pipeline.stamps import stamps
from shoal.pipeline.upgrade import upgrade_folder
from shoal.settings.checks import check_settings
from shoal.settings.models import Settings
from shoal.settings.params import PIPELINE
from shoal.store.layout import PRIVATE, Layout


def main(settings: Settings, paths: Layout) -> None:
    if PIPELINE in upgrade_folder(paths.root):  # The `dvc repro` that is under way still goes by the old file.
        write_text(settings.codes.model_dump_json(), paths.root / PRIVATE / "codes/settings")
    check_settings(settings)
    check_edits(paths.edits, settings.runs)
    if settings.codes.codebook:
        from shoal.coding.codebook_file import read_codebook
        from shoal.coding.coded import read_coded

        codebook = read_codebook(paths.own_file(settings.codes.codebook))
        for entry in read_coded(paths.coded).coded:
            entry.places(codebook)
    link_code(paths.root)
    prepare_inputs(paths.root, settings)
    for name, stamp in stamps().items():
        write_text(f"{stamp}\n", paths.root / PRIVATE / "stamps" / name)
    write_text("The settings are valid.\n", paths.root / "data/checked")  # If data/ is emptied, this stage runs again.
