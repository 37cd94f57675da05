"""Settings of the tasks that write their own machine text."""

from aigt_plugin.schema import Schema


class Generator(Schema):
    pass


class Paraphraser(Schema):
    pass
