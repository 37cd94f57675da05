"""Settings of the detectors that bring a model of their own."""

from aigt_plugin.schema import Schema


class Classifier(Schema):
    pass


class Perturbation(Schema):
    pass


class Phd(Schema):
    pass


class Encoder(Schema):
    pass
