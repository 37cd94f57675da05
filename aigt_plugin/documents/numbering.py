"""The numbers that Word shows before list items and headings, which are not in their text."""

import re
from collections import defaultdict
from typing import Any

_ONES = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


def _attribute(element: Any, name: str) -> str | None:
    return next((v for key, v in element.items() if key.endswith(f"}}{name}")), None)


def _value(element: Any, path: str) -> str | None:
    child = None if element is None else element.find(path)
    return None if child is None else _attribute(child, "val")


def _by(key: str, parent: Any, tag: str) -> dict[str | None, Any]:
    return {} if parent is None else {_attribute(at, key): at for at in parent.iterfind(tag)}


def _spelled(number: int, style: str) -> str:
    written = str(number)
    if style.endswith("Letter") and 0 < number <= 26:
        written = chr(ord("a") + number - 1)
    elif style.endswith("Roman") and 0 < number < 40:
        written = "x" * (number // 10) + _ONES[number % 10]
    return written.upper() if style.startswith("upper") else written


class Numbering:
    """Made from the parts of those names. `label` must see each paragraph once, in order."""

    def __init__(self, numbering: Any, styles: Any) -> None:
        self._lists = _by("numId", numbering, "{*}num")
        self._schemes = _by("abstractNumId", numbering, "{*}abstractNum")
        self._styles = _by("styleId", styles, "{*}style")
        self._counts: dict[str | None, dict[int, int]] = defaultdict(dict)
        self._restarted: set[tuple[str | None, int]] = set()

    def label(self, paragraph: Any) -> str:
        holders = (paragraph, self._styles.get(_value(paragraph, "{*}pPr/{*}pStyle")))
        key, level = (
            next(
                filter(None, (_value(at, f"{{*}}pPr/{{*}}numPr/{{*}}{tag}") for at in holders)), "0"
            )
            for tag in ("numId", "ilvl")
        )
        if key not in self._lists:
            return ""
        scheme = _value(self._lists[key], "{*}abstractNumId")
        levels = _by("ilvl", self._schemes.get(scheme), "{*}lvl")
        override = _by("ilvl", self._lists[key], "{*}lvlOverride").get(level)
        depth, counts = int(level), self._counts[scheme]
        if (start := _value(override, "{*}startOverride")) and (key, depth) not in self._restarted:
            self._restarted.add((key, depth))
            counts[depth] = int(start) - 1
        first = int(_value(levels.get(level), "{*}start") or 1)
        counts[depth] = counts.get(depth, first - 1) + 1
        for deeper in [at for at in counts if at > depth]:
            del counts[deeper]

        def number(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            return _spelled(counts.get(at, 1), _value(levels.get(str(at)), "{*}numFmt") or "")

        label, numbers = re.subn(r"%(\d)", number, _value(levels.get(level), "{*}lvlText") or "")
        return f"{label} " if numbers else ""
