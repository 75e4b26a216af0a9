"""The base of every settings class."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from shoal.errors import ShoalError, did_you_mean


class Section(BaseModel):
    """A frozen group of settings that refuses keys it does not know."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                hint = did_you_mean(str(key), cls.model_fields)
                raise ValueError(f'there is no setting "{key}".{hint} Known: {", ".join(cls.model_fields)}.')
        return values

    @classmethod
    def parse(cls, values: object, place: str = "") -> Self:
        """Validate `values`, naming each fault by its dotted path below `place`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise ShoalError("\n".join(_explain(fault, place) for fault in error.errors())) from None


def _explain(fault: Mapping[str, Any], place: str) -> str:
    """Word one of pydantic's validation errors as a line for the user."""
    path = ".".join(str(part) for part in (place, *fault["loc"]) if part != "")
    if fault["type"] == "value_error":
        cause = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        cause = "this setting is required."
    else:
        cause = f"{fault['msg']}, not {fault['input']!r}."
    return f"{path}: {cause}" if path else cause
