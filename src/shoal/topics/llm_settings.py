"""Which language model names the clusters, if any."""

from shoal.settings.section import Section


class LanguageModel(Section):
    url: str = ""  # of an OpenAI-compatible endpoint. Empty sends nothing.
