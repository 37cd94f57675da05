"""Trains a head outside any benchmark run."""

from collections.abc import Sequence
from pathlib import Path

from aigt_plugin.corpora import Stage
from aigt_plugin.detectors import Resources
from aigt_plugin.detectors.base import require_both_classes
from aigt_plugin.detectors.panel import Panel
from aigt_plugin.detectors.trained.pawn.detector import Pawn
from aigt_plugin.detectors.trained.pawn.head import CONFIG, FORMAT, Head
from aigt_plugin.errors import AigtError
from aigt_plugin.files import require_writable
from aigt_plugin.protocol.plan import Plan
from aigt_plugin.protocol.trial import want_training
from aigt_plugin.settings import Settings


def train_head(
    stages: Sequence[Stage], settings: Settings, resources: Resources, licence: str | None = None
) -> Head:
    """`settings.detectors` names the one kind of head to train."""
    panel = Panel(settings, resources)
    pawn = panel.members[0].detector
    if not isinstance(pawn, Pawn) or not pawn.learns:
        raise AigtError(
            "Only pawn, pawn_plus, pawn_mpn and pawn_hsff have a head to train, and the setting "
            "head is used frozen. To go on from a head, give it as init_head."
        )
    if not stages:
        raise AigtError("There are no rows to train on.")
    for stage in stages:
        what = f"The training set from {stage.train.provenance['file']}"
        require_both_classes(stage.train.labels, what)
    with resources.scratch():
        plan = Plan(resources.features(settings))
        want_training(plan, panel, stages)
        plan.carry_out(advice="To shorten it: --train-limit N samples the rows.")
        panel.fit(stages)
    head = pawn.heads[0]
    return Head(head.config.model_copy(update={"licence": licence}), head.network)


def require_free(folder: Path, overwrite: bool) -> None:
    """A head has a README.md and a config.json, as many other folders do."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        if not overwrite:
            raise AigtError(f"{folder} is not empty. Choose another, or give --overwrite.")
        if not (folder / CONFIG).is_file() or FORMAT.encode() not in (folder / CONFIG).read_bytes():
            raise AigtError(f"{folder} holds something other than a head. Choose another.")
    require_writable(folder)
