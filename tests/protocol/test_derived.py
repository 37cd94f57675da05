"""Pairs that a recipe makes from a task's rows."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import tiny
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
from transformers import AutoConfig, AutoModelForSeq2SeqLM, PreTrainedTokenizerFast

from aigt_plugin.corpora import Library
from aigt_plugin.detectors import Resources, read_settings
from aigt_plugin.engine.probe import PASSAGES
from aigt_plugin.errors import AigtError
from aigt_plugin.protocol.derived import check, derive, generated, paraphrase
from aigt_plugin.protocol.spec import TaskSpec
from aigt_plugin.settings.experiments import Paraphraser

WORDS = [f"W{number}" + "." * (number % 9 == 0) for number in range(1, 399)] + ["Answer:"]
WHITE_BOX = {"prompt": {"tokens": 5}, "write": {}, "cut": {"tokens": 10}}


def word_tokenizer():
    """One token a word. Like Llama's, it adds a start token and drops a leading space."""
    vocabulary = {tiny.END: 0} | {f"\u2581{word}": id for id, word in enumerate(WORDS, 1)}
    core = Tokenizer(models.WordLevel(vocabulary, tiny.END))
    core.pre_tokenizer, core.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    core.post_processor = processors.TemplateProcessing(
        f"{tiny.END} $A", special_tokens=[(tiny.END, 0)]
    )
    marks = dict.fromkeys(("bos_token", "eos_token", "pad_token"), tiny.END)
    return PreTrainedTokenizerFast(tokenizer_object=core, **marks)


def words(count, seed):
    return " ".join(random.Random(seed).choices(WORDS[:-1], k=count))


HUMANS = [words(40, seed) for seed in range(12)]


@pytest.fixture
def make(tmp_path):
    """Derives a fold from `files`, which has each pairs file's human and machine texts."""

    def make(recipe, files=None, *, task=None, model=None, limit=None, **settings):
        catalogue = {}
        for name, (human, machine) in (files or {"news_gpt4": (HUMANS, HUMANS[::-1])}).items():
            path = tmp_path / f"{name}.raw_data.json"
            path.write_text(json.dumps({"original": human, "sampled": machine}))
            catalogue[name] = {"path": path.name, "format": "pairs"}
        given = {"files": catalogue, "derive": recipe, "test": {"file": list(catalogue)}}
        resources = Resources(*(model or (tiny.model(), word_tokenizer())), stores=True)
        spec = TaskSpec.parse(given | (task or {}), "task")
        settings = read_settings({"detectors": "temptest"}, settings)
        (fold,) = derive(spec, Library(), settings, resources, base=tmp_path, limit=limit)
        return fold

    return make


@pytest.fixture
def asked(monkeypatch):
    """How many new tokens the model is asked for, text by text."""
    counts, original = [], generated.continuations

    def counting(backbone, network, requests, decoding):
        counts.extend(each.length - len(each.ids) for each in requests)
        return original(backbone, network, requests, decoding)

    monkeypatch.setattr(generated, "continuations", counting)
    return counts


def texts(fold, label=None):
    rows = fold.test
    return {
        id: text
        for id, text, own in zip(rows.ids, rows.texts, rows.labels, strict=True)
        if label in (None, own)
    }


def test_each_completion_is_kept_without_its_prompt_and_at_one_length(make):
    fold = make(WHITE_BOX, {"news_gpt4": ([*HUMANS, words(12, 50), "W1"], ["unread"] * 14)})
    # The start token is the first of the ten.
    assert set(texts(fold, 0).values()) == {" ".join(text.split()[5:14]) for text in HUMANS}
    assert [len(text.split()) for text in texts(fold, 1).values()] == [9] * 12
    provenance = fold.test.provenance
    assert (provenance["sampled"], provenance["rows_used"]) == (False, 24)
    assert provenance["pairs"] == {
        "kept": 12,
        "shortened": 0,
        "dropped": 2,
        "dropped_by_cause": {"too short": 2},
    }


def test_a_limit_writes_only_its_own_pairs_and_changes_none(make, asked):
    few = make(WHITE_BOX, limit=5, store={"enabled": False})
    assert (asked, list(few.test.labels)) == ([10] * 3, [0, 1] * 3)
    assert few.test.provenance["sampled"]
    assert texts(few).items() < texts(make(WHITE_BOX)).items()


def test_stored_samples_are_reused_extended_and_mended(make, asked, tmp_path):
    longer = WHITE_BOX | {"cut": {"tokens": 16}}
    short, long = texts(make(WHITE_BOX)), texts(make(longer))
    assert asked == [10] * 12 + [6] * 12
    assert long == texts(make(longer, store={"enabled": False}))
    asked.clear()
    first, second, *_ = tmp_path.glob("aigt-cache/generated/*/*")
    first.write_bytes(first.read_bytes()[:30])
    second.write_bytes(second.read_bytes().replace(b"[0,", b"[0, 1,"))
    assert (texts(make(WHITE_BOX)), asked) == (short, [10, 10])


def test_runs_at_the_same_time_write_each_text_once(tmp_path):
    writers = []

    def run(number):
        stored = generated.OutputCache(tmp_path, "texts", "model")
        with stored.entry.lock():
            if stored.read("key") is None:
                writers.append(number)
                stored.write("key", [number])
            return stored.read("key")

    assert list(ThreadPoolExecutor(4).map(run, range(4))) == [writers] * 4


def test_a_cache_that_cannot_be_written_does_not_stop_the_run(tmp_path, caplog):
    (tmp_path / "file").touch()
    stored = generated.OutputCache(tmp_path / "file", "texts", "model")
    with stored.entry.lock():
        stored.write("key", [1])
    assert stored.read("key") == [1] and "cannot be kept" in caplog.text


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"generator": {"temperature": 1}},
        {"generator": {"top_k": 5}},
        {"model": (tiny.model(seed=1), word_tokenizer())},
        {"model": (tiny.model(activation_function="tanh"), word_tokenizer())},
    ],
)
def test_another_seed_decoding_or_model_gets_its_own_samples(make, change):
    assert texts(make(WHITE_BOX), 1) != texts(make(WHITE_BOX, **change), 1)


def test_a_kept_prompt_is_context_to_both_sides(make):
    alone, kept = make(WHITE_BOX), make(WHITE_BOX, generator={"keep_prompt": True})
    assert set(kept.test.facets["context_tokens"]) == {"6"}
    assert set(texts(kept, 0).values()) == {" ".join(text.split()[:15]) for text in HUMANS}
    assert {id: " ".join(text.split()[5:14]) for id, text in texts(kept).items()} == texts(alone)


def test_byte_tokens_give_sides_of_equal_length_with_whole_human_characters(make):
    tokenizer = tiny.tokenizer()
    humans = [*PASSAGES[:6], *(f"{'a' * n}Zwölf 你好 “Boxkämpfer” jagen" * 2 for n in range(4))]
    rows = make(WHITE_BOX, {"news_gpt4": (humans, humans)}, model=(tiny.model(), tokenizer)).test
    lengths = [len(tokenizer(text)["input_ids"]) for text in rows.texts]
    assert len(rows) >= 12 and lengths[::2] == lengths[1::2] and max(lengths) == 10
    assert all(any(text in human for human in humans) for text in rows.texts[::2])


BLACK_BOX = {
    "prompt": {"tokens": 5, "through": {"pubmed": "Answer:"}},
    "write": {"unless_stored": True},
    "cut": {"tokens": 10, "at_least": 2},
}


def test_stored_answers_start_after_their_marker_and_are_cut_to_the_shorter(make, asked):
    human = ["W1 W2 Answer: W3 W4 W5 W6", f"W2 Answer: {HUMANS[0]}", "W3 Answer:", HUMANS[1]]
    machine = ["W1 W2 Answer: W7 W8", f"W2 Answer: {HUMANS[2]}", "W3 Answer: W4", HUMANS[3]]
    fold = make(BLACK_BOX, {"pubmed_gpt-4": (human, machine)})
    nine = [" ".join(HUMANS[number].split()[:9]) for number in (0, 2)]
    assert set(fold.test.texts) == {"W3 W4", "W7 W8", *nine}
    assert (set(fold.test.facets["writer"]), asked) == ({"gpt-4"}, [])
    counts = fold.test.provenance["pairs"]
    assert (counts["kept"], counts["shortened"]) == (2, 1)
    assert counts["dropped_by_cause"] == {"too short": 1, "no prompt": 1}


def test_a_named_generator_continues_each_human_text_once(make, tmp_path):
    other = (tiny.model(seed=1), word_tokenizer())
    for part in other:
        part.save_pretrained(tmp_path / "scribe")
    trimmed = [text.rsplit(" ", 3)[0] for text in HUMANS]
    files = {"news_gpt-4": (HUMANS, HUMANS), "news_davinci": (trimmed, trimmed)}
    fold = make(BLACK_BOX, files, generator={"model": str(tmp_path / "scribe")})
    assert set(fold.test.facets["generator"]) == {"human", "scribe"}
    assert set(fold.test.texts) == set(make(WHITE_BOX, model=other).test.texts)
    assert len(fold.test) == 24
    assert fold.test.provenance["pairs"]["dropped_by_cause"] == {"no human text of its own": 12}


def test_each_human_run_in_the_top_k_meets_a_top_k_sample_of_its_length(make):
    model, tokenizer = tiny.model(), word_tokenizer()

    def inside(text):
        ids = torch.tensor(tokenizer(text)["input_ids"])
        logits = model(ids[None]).logits[0, :-1]
        return ((logits > logits.gather(1, ids[1:, None])).sum(1) < 200).tolist()

    expected = set()
    for text in HUMANS:
        start = 0
        for run in "".join(str(int(flag)) for flag in inside(text)).split("0"):
            if len(run) >= 4:
                expected.add((" ".join(text.split()[: start + len(run)]), start + 1))
            start += len(run) + 1
    recipe = {"prompt": {"before_top_k_runs": True}, "write": {}}
    rows = make(recipe, topk={"k": 200, "min_run": 4}, generator={"temperature": 5}).test
    context = rows.facets["context_tokens"].astype(int).tolist()
    assert set(zip(rows.texts[::2], context[::2], strict=True)) == expected != set()
    for human, machine, n in zip(rows.texts[::2], rows.texts[1::2], context[1::2], strict=True):
        assert human.split()[: n - 1] == machine.split()[: n - 1]
        assert len(human.split()) == len(machine.split()) and all(inside(machine)[n - 1 :])


def test_nothing_fitted_sees_a_test_text_a_trimmed_copy_or_a_twin(make, asked):
    trimmed = [text.rsplit(" ", 3)[0] for text in HUMANS]
    files = {"news_a": (HUMANS[:4], HUMANS[:4]), "news_b": (trimmed, trimmed)}
    task = {"test": {"file": "news_a"}, "train": {"file": "news_b"}}
    make(WHITE_BOX, files, task=task)
    assert len(asked) == 4 + 2
    fold = make(WHITE_BOX, files, task=task, detectors="gltr")
    parts = [fold.test, fold.stages[0].train, fold.stages[0].valid]
    assert [list(rows.labels) for rows in parts] == [[0, 1] * pairs for pairs in (4, 6, 2)]
    assert len({text for rows in parts for text in rows.texts}) == 24


def test_dipper_gets_similarity_codes_and_its_own_earlier_output():
    prompt = paraphrase.prompt_for("Go on.", ["One.", "Two."], Paraphraser())
    assert prompt == "lexical = 40, order = 100 One. Two. <sent> Go on. </sent>"
    own = Paraphraser(model="t5", prompt="say {this}: {text}")
    assert paraphrase.prompt_for("a {b}", ["One."], own) == "say {this}: a {b}"
    text = 'It cost 3.5 p. a day.\n"Why?" Nobody knew! So it went'
    assert paraphrase.passages(text, 3) == [
        'It cost 3.5 p. a day. "Why?" Nobody knew!',
        "So it went",
    ]


def test_only_the_machine_side_is_paraphrased_and_not_by_its_batch(make, tmp_path):
    sizes = {"d_model": 16, "d_ff": 16, "d_kv": 8, "num_layers": 1, "num_heads": 2}
    config = AutoConfig.for_model("t5", vocab_size=400, decoder_start_token_id=0, **sizes)
    torch.manual_seed(0)
    model = AutoModelForSeq2SeqLM.from_config(config)
    model.generation_config.update(eos_token_id=0, suppress_tokens=list(range(5, 400)))
    model.save_pretrained(tmp_path / "t5")
    recipe = WHITE_BOX | {"write": {"tokens": 20}, "paraphrase": True}
    own = {"model": str(tmp_path / "t5"), "prompt": "dipper", "sentences": 1, "max_new_tokens": 12}
    with pytest.raises(AigtError, match="no tokenizer files"):
        make(recipe, paraphraser=own)
    word_tokenizer().save_pretrained(tmp_path / "words")
    own["tokenizer"] = tmp_path / "words"
    plain, fold = make(WHITE_BOX), make(recipe, paraphraser=own)
    assert texts(fold, 0).items() <= texts(plain, 0).items()
    assert not set(texts(fold, 1).values()) & set(plain.test.texts)
    assert len({word for text in texts(fold, 1).values() for word in text.split()}) > 5
    assert list(fold.test.facets["attack"][:2]) == ["none", "paraphrase"]
    assert fold.test.provenance["paraphraser"]["revision"]
    alone = make(recipe, paraphraser=own, limit=2, store={"enabled": False})
    assert texts(alone).items() < texts(fold).items()


@pytest.mark.parametrize(
    ("recipe", "settings", "message"),
    [
        ({"promt": {}}, {}, "the valid ones are prompt, write"),
        ({"write": {}}, {}, "write needs a prompt"),
        ({"prompt": {}}, {}, "give either tokens"),
        ({"prompt": {"before_top_k_runs": True}}, {}, "needs write"),
        ({"cut": {"tokens": 5, "at_least": 6}}, {}, "at_least is more"),
        ({"source": "pydoc"}, {}, "either from `files` or"),
        ({"fitting": WHITE_BOX}, {"generator": {"keep_prompt": True}}, "have no prompt"),
        (WHITE_BOX, {"lengths": [11]}, "texts of 10 tokens"),
        (BLACK_BOX, {"generator": {"temperature": 1}}, "are stored"),
        (WHITE_BOX, {"paraphraser": {"model": "t5"}}, "the prompt that t5 was trained on"),
    ],
)
def test_a_faulty_recipe_is_refused_without_a_model(recipe, settings, message):
    spec = TaskSpec.parse({"files": {"a": "a.csv"}, "derive": recipe, "settings": settings}, "task")
    with pytest.raises(AigtError, match=message):
        check(spec)


def test_losing_every_pair_is_an_error_that_gives_the_cause(make):
    with pytest.raises(AigtError, match=r"news_gpt4.*no pair is left \(too short: 12\)"):
        make(WHITE_BOX | {"cut": {"tokens": 50}})
