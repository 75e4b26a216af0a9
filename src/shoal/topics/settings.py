"""How clusters are described."""

from pydantic import PositiveInt

from shoal.section import Section


class DescribeSettings(Section):
    keywords: PositiveInt = 10
    examples: PositiveInt = 5
