"""When a flow runs. Every stage imports this, so it must not import Prefect."""

from datetime import datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import Field, PositiveInt, field_validator

from shoal.errors import did_you_mean
from shoal.section import Section


class Sweep(Section):
    setting: Annotated[str, Field(min_length=1)]
    values: Annotated[list[Any], Field(min_length=1)]


class Schedule(Section):
    """It runs the refresh flow, unless it names a sweep."""

    cron: str
    timezone: str = "UTC"
    jobs: PositiveInt = 1
    sweep: Sweep | None = None

    @field_validator("cron")
    @classmethod
    def _check_cron(cls, cron: str) -> str:
        fields = cron.split()
        try:
            # A sixth field is the second, which Prefect puts last and cronsim first.
            CronSim(" ".join(fields[5:] + fields[:5]), datetime.now())
        except CronSimError as error:
            raise ValueError(
                f'"{cron}" is not a cron expression: {str(error).lower()}. '
                'Give the minute, hour, day, month and weekday, such as "0 2 * * *" for 02:00 every day.'
            ) from None
        return cron

    @field_validator("timezone")
    @classmethod
    def _check_timezone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            hint = did_you_mean(name, available_timezones()) or " Use a name such as UTC or Europe/Paris."
            raise ValueError(f'there is no time zone "{name}".{hint}') from None
        return name
