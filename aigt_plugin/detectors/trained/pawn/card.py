"""A head's model card."""

from jinja2 import Environment, StrictUndefined

from aigt_plugin.detectors.trained.pawn.head import HeadConfig
from aigt_plugin.markdown import escape

_CARD = """\
---
library_name: aigt-plugin
tags: [ai-generated-text-detection, {{ head.detector }}]
---
# A `{{ head.detector }}` head for {{ head.backbone | text }}

It gives a text one logit, above 0 for machine-generated text. That threshold suits only text like
the training rows: on other domains it flags many human writers. Use the head as the `head` setting
of aigt-plugin, which refuses it on any other backbone.

| Backbone | |
|---|---|
| Name | {{ head.backbone | text }} |
| Revision | {{ head.revision or "not recorded" }} |
| Weights, SHA-256 | {{ head.identity.weights }} |

## What it has seen

{% for facet, values in head.seen.items() %}
- {{ facet }}: {{ values | join(", ") | text }}
{% else %}
The training rows named no domain or generator.
{% endfor %}
{% for stage in head.stages %}

## Training{{ ", stage %d" % loop.index if loop.length > 1 else "" }}

| Rows | Human | Machine | Chosen from | Data | Licence of the data |
|---|---|---|---|---|---|
{% for role in ("train", "valid") %}
{% set rows = stage[role] %}
| {{ role }} | {{ rows.human }} | {{ rows.machine }} | {{ rows.rows_selected }} \
| {{ (rows.file or "given in Python") | text }}\
{{ "" if rows.official or not rows.file else " (not the official file)" }} \
| {{ (rows.licence or "not stated") | text }} |
{% endfor %}

| Setting | Value |
|---|---|
| precision | {{ stage.precision }} |
| max_tokens | {{ stage.max_tokens }} |
| normalize | {{ stage.get("normalize", False) }} |
| training rows too short to use | {{ stage.unscored }} |
{% for name, value in stage.training.items() if name != "validation_losses" %}
| {{ name }} | {{ value }} |
{% endfor %}
{% endfor %}

## Licence

{{ (head.licence or "None stated. The terms of the backbone and of the data may apply.") | text }}
"""


def card(head: HeadConfig) -> str:
    environment = Environment(
        trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined
    )
    environment.filters["text"] = escape
    return environment.from_string(_CARD).render(head=head)
