"""How clusters are described."""

from pydantic import Field, PositiveInt

from shoal.section import Section


class DescribeSettings(Section):
    keywords: PositiveInt = 10
    examples: PositiveInt = 5  # typical texts, and as many borderline ones
    map_texts: int = Field(default=3000, ge=0, le=5000)  # 0 turns the map off; a run keeps vectors for 5,000 texts
