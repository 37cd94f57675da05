"""A private, runnable view of a backbone at one precision."""

import copy
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import DynamicCache

from aigt_plugin.engine import onednn
from aigt_plugin.engine.backbone import Backbone
from aigt_plugin.engine.loading import not_causal
from aigt_plugin.engine.output_layer import OutputLayer
from aigt_plugin.engine.quantized import is_quantized, state_tensors
from aigt_plugin.engine.working_copy import working_copy
from aigt_plugin.errors import AigtError

# Far below any real logit, yet the square of a product of two is still finite in float32.
_LOWEST_LOGIT = -1e6
_CHECK_TOKENS = 6
# A soft cap is almost the identity on small logits, so the check makes them large.
_PAST_ANY_CAP = 64
# Packing holds each matrix a second time, which is at most 1.6 GB.
_MOST_WEIGHTS_TO_PACK = 400_000_000


class Pass(NamedTuple):
    hidden: Tensor
    """[positions, width], float32."""
    logits: Callable[[slice], Tensor]
    """Those positions' float32 logits, [rows, vocabulary], valid until the next call.

    A row may be shifted by a constant, which `Network.true_logits` takes away.
    """
    middle: Tensor | None = None


class Network:
    """Matrix products run in `dtype`; residuals, norms and logits stay in float32.

    `tiled` says that the logits are just the output layer's product, so they can be made a few
    rows at a time. A model that caps or scales them goes through its own forward pass.
    `checked` is the same backbone at another precision, whose findings hold for this one.
    """

    tiled: bool
    _takes_no_op_cache: bool

    def __init__(
        self, backbone: Backbone, dtype: torch.dtype, checked: Network | None = None
    ) -> None:
        self.dtype, self.device = dtype, backbone.device
        self.model = working_copy(backbone.model, dtype)
        self.output = layer = self.model.get_output_embeddings()
        weight = backbone.model.get_output_embeddings().weight
        outputs, width = weight.shape
        if is_quantized(weight):  # Its shape is that of its packed bytes.
            outputs, width = layer.out_features, layer.in_features
        self.width: int = width
        self.vocabulary: int = min(backbone.model.get_input_embeddings().weight.shape[0], outputs)
        plain = type(backbone.model.get_output_embeddings()) is nn.Linear
        if plain:
            # Centring moves every logit of a row alike, which only a direct softmax ignores.
            centre = checked is not None and checked.tiled and dtype != torch.float32
            self.output = OutputLayer(layer, dtype, centre)
            name = next(name for name, module in self.model.named_modules() if module is layer)
            self.model.set_submodule(name, self.output)
        self._hook = _OutputHook()
        self.output.register_forward_pre_hook(self._hook)
        if checked is None:
            self._check(backbone, plain)
        else:
            self.tiled, self._takes_no_op_cache = checked.tiled, checked._takes_no_op_cache

    def packed(self) -> Network:
        """This float32 network, made faster. RWKV has rescaled its weights by now, in the check."""
        if onednn.is_supported() and self.model.num_parameters() <= _MOST_WEIGHTS_TO_PACK:
            onednn.pack(self.model)
            if isinstance(self.output, OutputLayer):
                self.output.pack()
        return self

    @cached_property
    def replica(self) -> Network:
        """The same weights in other modules, for another thread."""
        tensors = [*self.model.parameters(), *self.model.buffers(), *state_tensors(self.model)]
        shared = {id(tensor): tensor for tensor in tensors}
        if isinstance(output := self.output, OutputLayer):
            shared |= {id(output.matrix): output.matrix, id(output._buffer): output.weight}
        return copy.deepcopy(self, shared)

    def autocast(self) -> AbstractContextManager[Any]:
        """The context in which to call `model` directly."""
        if self.dtype == torch.float32:
            return torch.autocast(self.device.type, enabled=False)
        return torch.autocast(self.device.type, self.dtype, cache_enabled=False)

    def forward(self, ids: Tensor, keep: Tensor, middle: bool = False) -> Pass:
        """Run `ids`, [texts, length], and keep the flat positions `keep`.

        Padding is on the right, where no real token of a causal model sees it, so there is no mask.
        """
        with ExitStack() as hooks:
            halfway: list[Tensor] = []
            if middle:
                hooks.enter_context(
                    self._halfway_hook(lambda states: halfway.append(_kept(states, ids, keep)))
                )
            hidden, logits = self._call(ids, stop=self.tiled)
        hidden = _kept(hidden, ids, keep)
        if logits is None:
            return Pass(hidden, lambda rows: self.output.tile(hidden[rows]), *halfway)
        flat, places = logits.flatten(0, 1), keep.to(logits.device)
        return Pass(
            hidden,
            lambda rows: flat.index_select(0, places[rows]).float().clamp_(min=_LOWEST_LOGIT),
            *halfway,
        )

    def first_half(self, ids: Tensor, keep: Tensor) -> Tensor:
        """The middle states that `forward` gives, without running the other blocks."""
        halfway: list[Tensor] = []
        with self._halfway_hook(halfway.append, stop=True):
            self._call(ids, stop=True)
        return _kept(halfway[0], ids, keep)

    def true_logits(self, logits: Tensor, hidden: Tensor) -> Tensor:
        """The model's own logits, from a `Pass`'s logits and hidden states at the same rows."""
        return self.output.uncentre(logits, hidden) if self.tiled else logits

    @property
    def middle_width(self) -> int:
        return self.model.config.get_text_config().hidden_size

    def _halfway_hook(
        self, take: Callable[[Tensor], None], stop: bool = False
    ) -> AbstractContextManager[Any]:
        def hook(block: nn.Module, inputs: Any, output: Any) -> None:
            states = output if isinstance(output, Tensor) else output[0]
            if states.ndim != 3 or states.shape[-1] != self.middle_width:
                raise AigtError("This backbone has no single state a token between its blocks.")
            take(states)
            if stop:
                self._hook.hidden = states
                raise _OutputReached

        return self._halfway_block.register_forward_hook(hook)

    @cached_property
    def _halfway_block(self) -> nn.Module:
        """The blocks are the list that holds the most weights in the language model."""
        lists = [m for m in self.model.get_decoder().modules() if isinstance(m, nn.ModuleList)]
        if not lists:
            raise AigtError("This backbone has no list of blocks, so it has no middle layer.")
        blocks = max(lists, key=lambda modules: sum(p.numel() for p in modules.parameters()))
        return blocks[max(len(blocks) // 2 - 1, 0)]

    def _call(self, ids: Tensor, stop: bool = False, gain: float = 1) -> tuple[Tensor, Any]:
        length = ids.shape[1]  # Prompt tuning puts virtual tokens in front.
        cache = {"cache": _NoOpCache()} if self._takes_no_op_cache else {}
        self._hook.stop, self._hook.gain, self._hook.on = stop, gain, True
        try:
            with self.autocast():
                logits = self.model(input_ids=ids, use_cache=False, **cache).logits[:, -length:]
        except _OutputReached:
            logits = None
        finally:
            hidden, self._hook.hidden, self._hook.on = self._hook.hidden, None, False
        assert hidden is not None
        return hidden[:, -length:], logits

    @torch.inference_mode()
    def _check(self, backbone: Backbone, plain: bool) -> None:
        """Refuse a model that sees ahead, and find the short cuts that change nothing."""
        ids = torch.arange(2 * _CHECK_TOKENS, device=self.device).view(2, -1) * 7 + 11
        ids[1, :-2] = ids[0, :-2]
        ids, self._takes_no_op_cache = ids % self.vocabulary, False
        hidden, logits = self._call(ids, gain=_PAST_ANY_CAP)
        change = (logits[0] - logits[1]).float().std(-1)
        quantized = getattr(backbone.model, "is_quantized", False)
        if change[:-2].max() > 1e-3 * change[-2:].max() and not quantized:
            raise not_causal(backbone.name, "its logits depend on later tokens")
        self.tiled = plain and torch.equal(logits.float(), self.output(hidden))

        self._takes_no_op_cache, same = True, False
        with suppress(Exception):  # A model with a cache of its own kind fails in any way.
            same = torch.equal(hidden, self._call(ids, stop=True, gain=_PAST_ANY_CAP)[0])
        self._takes_no_op_cache = same


def _kept(states: Tensor, ids: Tensor, keep: Tensor) -> Tensor:
    flat = states[:, -ids.shape[1] :].flatten(0, 1)
    return flat.index_select(0, keep.to(states.device)).float()


class _OutputReached(Exception):
    """Ends a forward pass at the last states that are needed."""


class _OutputHook:
    """A hook that takes the output layer's input, whatever the model does to its states before."""

    def __init__(self) -> None:
        self.hidden: Tensor | None = None
        self.on, self.stop, self.gain = False, False, 1.0

    def __call__(self, layer: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor] | None:
        if not self.on:
            return None
        self.hidden = inputs[0] if self.gain == 1 else inputs[0] * self.gain
        if self.stop:
            raise _OutputReached
        return (self.hidden,)


class _NoOpCache(DynamicCache):
    """A cache that keeps nothing.

    Given no cache, transformers waits for the device to learn whether texts are packed.
    """

    def update(self, keys: Tensor, values: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        return keys, values
