"""A head's model card."""

from typing import Any

from jinja2 import Environment, StrictUndefined

from aigt_plugin.markdown import escape

_CARD = """\
---
library_name: aigt-plugin
tags: [ai-generated-text-detection, {{ head.detector }}]
---
{% if head.identity %}
# `{{ head.detector }}` head for {{ head.backbone | text }}
{% else %}
# `{{ head.detector }}` head
{% endif %}

Use it as the `head` setting of aigt-plugin. Its scores, and any threshold on them, suit only text
like the training rows: on other domains it may flag many human writers.
{% if head.identity %}

It is refused on any other backbone than this one.

| Backbone | |
|---|---|
| Name | {{ head.backbone | text }} |
| Revision | {{ head.revision or "not recorded" }} |
| Weights, SHA-256 | {{ head.identity.weights }} |
{% endif %}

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
{% for name in ("precision", "max_tokens", "normalize") if name in stage %}
| {{ name }} | {{ stage[name] }} |
{% endfor %}
{% if "unscored" in stage %}
| training rows too short to use | {{ stage.unscored }} |
{% endif %}
{% for name, value in stage.get("parameters", {}).items() %}
| {{ name }} | {{ value | text }} |
{% endfor %}
{% for name, value in stage.get("training", {}).items() if name != "validation_losses" %}
| {{ name }} | {{ value }} |
{% endfor %}
{% endfor %}

## Licence

{{ (head.licence or "None stated. The terms of the backbone and of the data may apply.") | text }}
"""


def card(head: Any) -> str:
    environment = Environment(
        trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined
    )
    environment.filters["text"] = escape
    return environment.from_string(_CARD).render(head=head)
