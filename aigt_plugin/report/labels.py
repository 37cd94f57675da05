"""A detector's label in a result."""

import re
from dataclasses import dataclass

_LABEL = re.compile(r"(.*?)(?:@(\d[\d.]*(?:e[+-]\d+)?))?(?::(\d+))?", re.DOTALL)


@dataclass(frozen=True)
class Label:
    """`temptest@0.7:50` in its parts."""

    name: str
    temperature: float | None
    length: int | None

    @classmethod
    def parse(cls, text: str) -> Label:
        match = _LABEL.fullmatch(text)
        assert match
        name, temperature, length = match.groups()
        return cls(
            name, float(temperature) if temperature else None, int(length) if length else None
        )

    def __str__(self) -> str:
        temperature = f"@{self.temperature}" if self.temperature else ""
        return self.name + temperature + (f":{self.length}" if self.length else "")
