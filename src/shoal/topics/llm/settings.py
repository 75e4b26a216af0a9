"""Which language model names the clusters, if any."""

import re
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from shoal.settings.section import Section

# The name is fixed. If it were a setting, a shared params.yaml could send any environment variable anywhere.
KEY_VARIABLE = "SHOAL_LLM_KEY"


class LanguageModel(Section):
    """The language model that writes names. Its key is read from the environment variable `SHOAL_LLM_KEY`."""

    url: str = ""
    """The address of an OpenAI-compatible endpoint, such as `http://127.0.0.1:8080/v1`. If empty, nothing is sent, and
    names are quoted from the texts.
    """
    model: str = ""
    """The name of a model that the endpoint serves. It is required if there is a `url`."""
    timeout: float = Field(default=60.0, gt=0, le=3600)
    """How many seconds to wait for one answer."""

    @field_validator("url", "model", mode="before")
    @classmethod
    def _accept_nothing(cls, value: Any) -> Any:
        return "" if value is None else value

    @field_validator("url")
    @classmethod
    def _refuse_credentials(cls, url: str) -> str:
        """Refuse an address that is malformed or could hold a key. No message repeats the address."""
        if re.search(r"[@?#]", url):
            raise ValueError(
                "settings are stored, so the address may have no user, password or query. "
                f"Put the key in the environment variable {KEY_VARIABLE}."
            )
        if url and not re.fullmatch(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/\S*)?", url):
            raise ValueError("write an address such as http://127.0.0.1:8080/v1.")
        return url

    @model_validator(mode="after")
    def _require_model(self) -> Self:
        if self.url and not self.model:
            raise ValueError("there is a url and no model. Set describe.llm.model to a model that the endpoint serves.")
        return self
