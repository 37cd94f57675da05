"""The Python files that docs/adding-a-detector.md shows, by the name in their first line."""

import re
from pathlib import Path

PAGE = (Path(__file__).parents[1] / "docs" / "adding-a-detector.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"```python\n# (\S+)\n(.*?)```", PAGE, re.DOTALL))
