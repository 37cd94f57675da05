"""Runs a recipe on pairs: find the prompt, write, paraphrase, cut."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import PurePath
from typing import Any

from aigt_plugin.corpora.formats import author
from aigt_plugin.corpora.rows import HUMAN, MACHINE, digest
from aigt_plugin.detectors import Resources
from aigt_plugin.detectors.zero_shot.one_pass import top_k_runs
from aigt_plugin.engine.sampling import Continuation, Decoding
from aigt_plugin.protocol.derived.generated import TextGenerator
from aigt_plugin.protocol.derived.pairs import Pair, Side
from aigt_plugin.protocol.derived.paraphrase import Paraphrasing
from aigt_plugin.protocol.derived.recipe import Prompt, Recipe
from aigt_plugin.protocol.derived.spelling import Spelling
from aigt_plugin.protocol.trial import CONTEXT_FACET
from aigt_plugin.settings import Settings

# A character may take four tokens, so a clean boundary is at most this many tokens away.
_NEAREST = 4
_EXTENSIONS = 3


class Steps:
    """The steps of one recipe. `dropped` counts the pairs that were lost, by cause."""

    def __init__(self, recipe: Recipe, settings: Settings, resources: Resources) -> None:
        if settings.precision == "auto":  # Rows must not follow the hardware or the detectors.
            settings = settings.model_copy(update={"precision": "float32"})
        self._recipe, self._settings, self._resources = recipe, settings, resources
        self.dropped: Counter[str] = Counter()
        options, cache = settings.generator, resources.cache(settings)
        self.evens_lengths = not recipe.cut.tokens and not recipe.paraphrase
        self._in_context = options.keep_prompt or recipe.of_top_k_runs
        self._scored = self._written = Spelling(resources.backbone)
        self._paraphrase = None
        if recipe.paraphrase:
            self._paraphrase = resources.shared(
                ("paraphraser", settings.paraphraser, cache),
                lambda: Paraphrasing(settings.paraphraser, resources.device, cache),
            )
        self.generator = None
        if recipe.write and (options.model or not recipe.write.unless_stored):
            top_k = options.top_k or (settings.value_of("topk.k") if recipe.of_top_k_runs else None)
            decoding = Decoding(options.temperature, top_k, options.top_p)
            self.generator = TextGenerator(
                resources.features(settings, options.model), cache, decoding
            )
            self._written = Spelling(self.generator.model)

    @property
    def provenance(self) -> dict[str, Any]:
        models = {"paraphraser": self._paraphrase.provenance} if self._paraphrase else {}
        if generator := self.generator:
            model = {"model": generator.model.name, "revision": generator.model.revision}
            options = {"precision": generator.precision} | asdict(generator.decoding)
            models["generator"] = model | options
        return models

    def prepare(self, pairs: Sequence[Pair]) -> list[Pair]:
        """The pairs that have a prompt and a long enough completion."""
        if prompt := self._recipe.prompt:
            pairs = list(
                self._runs(pairs) if prompt.before_top_k_runs else self._prompted(pairs, prompt)
            )
        return list(filter(self._long_enough, pairs))

    def finish(self, pairs: Sequence[Pair]) -> list[Pair]:
        if self.generator:
            pairs = list(self._continued(pairs, self.generator))
        if self._paraphrase:
            pairs = list(self._paraphrased(pairs, self._paraphrase))
        return list(filter(None, map(self._cut, filter(self._long_enough, pairs))))

    def _prompted(self, pairs: Sequence[Pair], prompt: Prompt) -> Iterator[Pair]:
        for pair in pairs:
            sides = {label: self._split(side, prompt) for label, side in pair.sides.items()}
            if all(side.prompt for side in sides.values()):
                yield replace(pair, sides=sides)
            else:
                self.dropped["no prompt"] += 1

    def _split(self, side: Side, prompt: Prompt) -> Side:
        if words := prompt.through.get(side.facets.get("domain", "")):
            before, marker, text = side.text.partition(words)
            return side._replace(prompt=before + marker, text=text) if marker else side
        spelling = self._written
        ids, first = spelling.ids(side.text), len(spelling.start) + (prompt.tokens or 0)
        for count in range(first, first + _NEAREST):
            if prefix := spelling.prefix(ids, count):
                return side._replace(prompt=prefix, text=spelling.after(ids, count))
        return side

    def _runs(self, pairs: Sequence[Pair]) -> Iterator[Pair]:
        humans = [pair.sides[HUMAN] for pair in pairs]
        features = self._resources.features(self._settings)
        records = dict(features.stream([side.text for side in humans], {"rank"}))
        for index, (pair, human) in enumerate(zip(pairs, humans, strict=True)):
            runs = top_k_runs(records[index].rank, self._settings.value_of("topk"))
            if not runs:
                self.dropped["no run in the top k"] += 1
            for run in runs:
                # Position t predicts token t + 1.
                ids, first = records[index].ids[: run.stop + 1].tolist(), run.start + 1
                prompt = self._scored.prefix(ids, first)
                if prompt is None or self._scored.prefix(ids, len(ids)) is None:
                    self.dropped["reads as other tokens"] += 1
                    continue
                side = human._replace(prompt=prompt, text=self._scored.after(ids, first))
                yield replace(pair, id=f"{pair.id}@{first}", sides={HUMAN: side})

    def _continued(self, pairs: Sequence[Pair], generator: TextGenerator) -> Iterator[Pair]:
        humans = [pair.sides[HUMAN] for pair in pairs]
        facets = author(MACHINE, PurePath(generator.model.name).name)
        stated = self._recipe.write and self._recipe.write.tokens
        needed = [self._recipe.cut.tokens or self._length(side) for side in humans]
        requests = []
        for side, tokens in zip(humans, needed, strict=True):
            # A run at the very start has no prompt but the backbone's own start token.
            ids = self._written.ids(side.prompt) or [generator.model.tokenizer.eos_token_id]
            seed = digest(f"{self._settings.seed} {side.prompt}{side.text}")
            requests.append(Continuation(ids, len(ids) + (stated or tokens), seed))

        # Only in its own context does the backbone see the very tokens that it drew.
        exact = self._in_context and generator.model.model is self._resources.backbone.model
        machines: dict[int, Side] = {}
        short = list(range(len(pairs)))
        for _ in range(1 + _EXTENSIONS):
            outputs = generator.generate([requests[index] for index in short])
            written, short = zip(short, outputs, strict=True), []
            for at, ids in written:
                if exact and self._written.prefix(ids, len(ids)) is None:
                    self.dropped["reads as other tokens"] += 1
                    continue
                text = self._written.after(ids, len(requests[at].ids))
                machines[at] = Side(text, {**humans[at].facets, **facets}, humans[at].prompt)
                # Read afresh, or by another tokenizer, the text may have fewer tokens.
                if not stated and (lacking := needed[at] - self._length(machines[at])) > 0:
                    requests[at] = requests[at]._replace(length=len(ids) + lacking + 1)
                    short.append(at)
            if not short:
                break
        return (pairs[at].with_side(MACHINE, side) for at, side in machines.items())

    def _paraphrased(self, pairs: Sequence[Pair], paraphrase: Paraphrasing) -> Iterator[Pair]:
        texts = [pair.sides[MACHINE].text for pair in pairs if MACHINE in pair.sides]
        outputs = iter(paraphrase(texts, self._settings.seed))
        for pair in pairs:
            if HUMAN in pair.sides:
                human = pair.sides[HUMAN]
                pair = pair.with_side(HUMAN, human.having(attack="none"))
            if MACHINE in pair.sides:
                machine = pair.sides[MACHINE]._replace(text=f" {next(outputs)}")
                pair = pair.with_side(MACHINE, machine.having(attack="paraphrase"))
            yield pair

    def _tokens(self, side: Side) -> tuple[list[int], int]:
        """What the backbone will read, and how many of those tokens are context."""
        if not self._in_context:
            return self._scored.ids(side.text), 0
        return self._scored.ids(side.prompt + side.text), len(self._scored.ids(side.prompt))

    def _length(self, side: Side) -> int:
        ids, context = self._tokens(side)
        return len(ids) - context

    def _long_enough(self, pair: Pair) -> bool:
        enough = min(map(self._length, pair.sides.values())) >= self._recipe.cut.shortest
        if not enough:
            self.dropped["too short"] += 1
        return enough

    def _cut(self, pair: Pair) -> Pair | None:
        shorter = min(map(self._length, pair.sides.values()))
        wanted = self._recipe.cut.tokens or shorter
        longest = min(wanted, shorter)
        for count in range(longest, max(longest - _NEAREST, 1), -1):
            prefixes = {label: self._first(side, count) for label, side in pair.sides.items()}
            sides = {label: side for label, side in prefixes.items() if side}
            if len(sides) == len(prefixes):
                return replace(pair, sides=sides, shortened=count < wanted)
        self.dropped["reads as other tokens"] += 1
        return None

    def _first(self, side: Side, count: int) -> Side | None:
        ids, context = self._tokens(side)
        if (text := self._scored.prefix(ids, context + count)) is None:
            return None
        if not self._in_context:
            return Side(text, side.facets)
        if ids[:context] != self._scored.ids(side.prompt):
            return None
        return Side(text, side.facets).having(**{CONTEXT_FACET: str(context)})
