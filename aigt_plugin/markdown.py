"""Users' text in the Markdown that this package writes."""

import re

_MARKUP = re.compile(r"[\\`*\[\]<>|~&$!]|(?<![^\W_])_|_(?![^\W_])")


def escape(text: object) -> str:
    """On one line, and with nothing in it that a renderer would take for markup."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(text).split()))
