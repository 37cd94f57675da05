"""lm-eval's output folders as a leaderboard. Imports neither torch nor lm-eval."""

from aigt_plugin.report.outline import build_report
from aigt_plugin.report.render import as_html, as_markdown

__all__ = ["as_html", "as_markdown", "build_report"]
