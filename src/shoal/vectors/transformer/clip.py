"""Make any string fit for a tokenizer."""

CHARACTERS_PER_TOKEN = 32  # Far more than any prose has, so that the cut falls in what the model would not read.


def clip(text: str, most_tokens: int) -> str:
    """A tokenizer reads all of a text before it truncates, and refuses lone surrogates."""
    return text.strip()[: most_tokens * CHARACTERS_PER_TOKEN].encode(errors="replace").decode()
