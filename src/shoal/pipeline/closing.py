"""Close a period: keep its pack as it is now, so that every later pack shows the same figures for it."""

from dataclasses import replace
from datetime import date
from pathlib import Path

from shoal.briefing.columns import read_slice
from shoal.briefing.pack import Packer
from shoal.counting.pack.calendar import Period, reaches_the_end, spell_day
from shoal.counting.pack.published import to_publish
from shoal.errors import ShoalError
from shoal.progress import counted
from shoal.store.closed import closed_file, write_closed


def close_period(packer: Packer, force: bool) -> tuple[Period, Path]:
    """Store the packs of the period that the settings name, one for everybody and one for each slice.

    Returns the period and the file that holds them.
    """
    if not (period := packer.period):
        raise ShoalError("Name the period to close, such as 2026-05.")
    if (path := closed_file(packer.paths.closed, period.label)).exists():
        raise ShoalError(f"{period.label} is closed already. To publish other figures for it, first delete {path}.")
    if period.end > date.today():
        raise ShoalError(f"{period.label} runs until {spell_day(period.last_day)}, so it cannot be closed yet.")
    if not force and not reaches_the_end(period, packer.days):
        raise ShoalError(
            f"The texts end on {spell_day(packer.days[-1])}, before the end of {period.words}, so its figures would be "
            "closed too low. Add the remaining texts first or, if there are none, use --force."
        )
    packs, corpus = {"": packer.pack()}, packer.settings.runs[packer.name].corpus
    for condition in counted("Counting each slice", packer.slices()):
        chosen, where = read_slice(packer.settings, packer.paths, corpus, [condition])
        packs[where[0]] = packer.pack(chosen, where)
    published = {where: to_publish(replace(pack, about=pack.about | {"closed": {}})) for where, pack in packs.items()}
    write_closed(published, packer.name, packer.ids, str(date.today()), path)
    return period, path
