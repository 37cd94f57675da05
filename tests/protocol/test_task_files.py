"""Every MAGE, M4 and RAID task, as its YAML declares it."""

import csv
import json
import random
import re
from collections import Counter
from functools import cache, partial

import pytest
import yaml
from generated_benchmarks import RAID_COLUMNS, write_benchmarks, write_csv, write_jsonl

from aigt_plugin.corpora import library as library_module
from aigt_plugin.corpora import read_unlabelled
from aigt_plugin.errors import AigtError
from aigt_plugin.locations import bundled
from aigt_plugin.protocol.folds import Library, select, select_training
from aigt_plugin.protocol.spec import TaskSpec
from aigt_plugin.results.published import Published


def load(path):
    config = yaml.safe_load(path.read_text().replace("!function ", ""))
    return (load(path.parent / config.pop("include")) if "include" in config else {}) | config


CONFIGS = {
    path.stem: load(path)
    for benchmark in ("mage", "m4", "raid")
    for path in sorted((bundled("tasks") / benchmark).rglob("[!_]*.yaml"))
}
GROUPS = {name: config for name, config in CONFIGS.items() if "group" in config}
TASKS = [name for name in CONFIGS if name not in GROUPS]


@cache
def spec(name):
    return TaskSpec.parse(
        {k: v for k, v in CONFIGS[name].items() if k not in ("class", "task")}, name
    )


def leaves(name):
    return (
        [t for child in GROUPS[name]["task"] for t in leaves(child)] if name in GROUPS else [name]
    )


def fold_of(name, library=None, **options):
    (fold,) = select(spec(name), library or Library(), **options)
    return fold


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    return write_benchmarks(tmp_path_factory.mktemp("benchmarks"))


@pytest.fixture(scope="module")
def library():
    return Library()


@pytest.fixture(autouse=True)
def use(own_folders, generated, monkeypatch):
    """Tests read the generated files unless they call this with another folder."""
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    monkeypatch.setenv("AIGT_DATA_DIR", str(generated))
    return lambda folder: monkeypatch.setenv("AIGT_DATA_DIR", str(folder))


def test_the_groups_hold_each_fold_once():
    sizes = {name: len(set(leaves(name))) for name in GROUPS}
    assert sizes == {name: len(leaves(name)) for name in GROUPS}
    assert sizes == {"mage": 47, "m4": 21, "m4_domain": 6, "m4_language": 9, "m4_generator": 6} | {
        f"mage_tb{number}": size for number, size in {1: 10, 2: 7, 3: 10, 5: 7, 6: 10}.items()
    }
    alone = {
        "mage_tb8_pawn",
        "raid",
        "raid_finetune",
        "raid_attacks",
        "raid_extra",
        "raid_extra_attacks",
    }
    assert set(TASKS) == {*leaves("mage"), *leaves("m4"), *alone}
    for name, group in GROUPS.items():
        metadata = group.get("metadata", {})
        average = None if "_" not in name else "weighted" if "mage" in name else "plain"
        assert (group["group"], metadata.get("aigt_average")) == (name, average)
        assert "class" not in group
        assert all(Published.parse(entry, name).figures for entry in metadata.get("published", []))


def test_every_task_has_a_licence_a_citation_and_files_that_can_be_checked():
    for name in TASKS:
        assert CONFIGS[name]["task"] == name
        assert spec(name).licence and spec(name).citation
        for file in spec(name).files.values():
            assert file.licence and (file.rows or file.sha256)
            assert file.url or re.fullmatch("[0-9a-f]{40}", file.hub.revision)


@pytest.mark.parametrize("name", TASKS)
def test_nothing_held_out_is_trained_or_tuned_on(name, library):
    fold = fold_of(name, library)
    fitted = [rows for stage in fold.stages for rows in (stage.train, stage.valid)]
    assert len(fold.stages) == (2 if name in ("raid_finetune", "raid_attacks") else 1)
    spec(name).report.check(fold.test.facets)
    for rows in (fold.test, *fitted):
        assert set(rows.labels) == {0, 1}
        assert ((rows.facets["generator"] == "human") == (rows.labels == 0)).all()
        assert json.loads(json.dumps(rows.provenance))["official"] is False
    for seen in (
        [id for rows in (fold.test, *fitted) for id in rows.ids],
        [id for rows in (fold.test, *fitted) for id in set(rows.facets.get("source_id", []))],
    ):
        assert len(seen) == len(set(seen))

    # The task's name says what is unseen, whatever its filters do.
    facets = {"mage_tb5": "family", "mage_tb6": "domain"}
    facets |= {f"m4_{facet}": facet for facet in ("domain", "language", "generator")}
    for group, facet in facets.items():
        if name in leaves(group):
            (value,) = set(fold.test.facets[facet]) - {"human"}
            assert name == f"{group}_{value.lower()}"
            assert value in fold.held_out[facet]
    for facet, values in fold.held_out.items():
        assert not any(rows.facets[facet].isin(values).any() for rows in fitted)


def test_one_head_serves_every_task_that_trains_on_all_of_mage(use, shared_data):
    use(shared_data)
    library, chosen = Library(), set()
    for name in ("mage_tb4", "mage_tb7", "mage_tb8", "mage_tb8_pawn", "raid", "raid_attacks"):
        assert spec(name).files["train"] == spec("mage_tb4").files["train"]
        assert spec(name).files["valid"] == spec("mage_tb4").files["valid"]
        for stages in (
            fold_of(name, library, train_limit=300).stages,
            select_training(spec(name), library, train_limit=300),
        ):
            chosen.add((*stages[0].train.ids, *stages[0].valid.ids))
    assert [len(ids) for ids in chosen] == [600]


def test_all_folds_together_parse_each_file_once(monkeypatch):
    parsed, original, library = Counter(), library_module.read_records, Library()

    def counting(path, *arguments):
        parsed[path] += 1
        return original(path, *arguments)

    monkeypatch.setattr(library_module, "read_records", counting)
    assert all(fold_of(name, library).test.texts[0] for name in [*leaves("mage"), "raid"])
    assert list(parsed.values()) == [1] * 6


@pytest.mark.parametrize(
    ("name", "humans", "machines"),
    [("mage_tb7", 762, 800), ("mage_tb8", 762, 1600), ("mage_tb8_pawn", 1562, 800)],
)
def test_the_real_wild_testbeds_have_their_published_classes(
    use, shared_data, name, humans, machines
):
    use(shared_data)
    fold = fold_of(name, fit=False)
    assert Counter(fold.test.labels) == {0: humans, 1: machines}
    assert fold.test.provenance["official"]
    assert set(fold.test.facets["domain"]) == set(fold.held_out["domain"])


def test_each_side_needs_only_its_own_files(use, tmp_path):
    use(folder := write_benchmarks(tmp_path))
    (folder / "mage/test.csv").unlink()
    assert len(select_training(spec("mage_tb4"), Library())[0].train)
    for name in ("train", "valid"):
        (folder / f"mage/{name}.csv").unlink()
    assert fold_of("mage_tb7", fit=False).stages == []


SPELLINGS = {
    "openai": ["gpt-3.5-trubo", "text-davinci-003", "text-davinci-002"],
    "llama": ["_7B", "_13B", "_30B", "_65B"],
    "glm": ["GLM130B"],
    "flan_t5": ["flan_t5_"],
    "opt": ["_opt_"],
    "bigscience": ["bloom_7b", "t0_3b", "t0_11b"],
    "eleutherai": ["gpt_j", "gpt_neox"],
}


def test_mage_folds_follow_the_authors_rules_on_the_real_sources(use, shared_data, tmp_path):
    with (shared_data / "mage/test_src_only.csv").open(encoding="utf-8-sig") as file:
        real = [(str(n), row["label"], row["src"]) for n, row in enumerate(csv.DictReader(file))]
    assert len(real) == 15_942
    for split in ("train", "valid", "test"):
        write_csv(tmp_path / f"mage/{split}.csv", ["text", "label", "src"], real)
    use(tmp_path)
    library, everything = Library(), {number for number, _, _ in real}

    def numbers(name):
        fold = fold_of(name, library)
        parts = (fold.stages[0].train, fold.stages[0].valid, fold.test)
        return [{str(int(id.split(":")[1]) - 1) for id in rows.ids} for rows in parts]

    for domain in ("cmv", "wp", "sci_gen"):
        own = [row for row in real if domain in row[2]]
        assert numbers(f"mage_tb1_{domain}") == [
            {
                n
                for at, (n, label, src) in enumerate(own)
                if "gpt_j" in src or (label == "1" and at <= cap)
            }
            for cap in (800, 100, 100)
        ]
        inside = {number for number, _, _ in own}
        assert numbers(f"mage_tb3_{domain}") == [inside] * 3
        assert numbers(f"mage_tb6_{domain}") == [everything - inside] * 2 + [inside]
    for family, spellings in SPELLINGS.items():
        machines = {n for n, _, src in real if any(spelling in src for spelling in spellings)}
        humans = [number for number, label, _ in real if label == "1"]
        random.Random(1).shuffle(humans)
        balanced = machines | set(humans[: len(machines)])
        assert machines
        assert numbers(f"mage_tb2_{family}") == [balanced] * 3
        assert numbers(f"mage_tb5_{family}") == [everything - machines] * 2 + [balanced]


def test_raid_is_split_by_title_in_the_same_way_in_every_file_and_run(use, tmp_path):
    use(write_benchmarks(tmp_path))
    # Two source documents share each title, and the last thousand have none.
    titles = [f"Title {number // 2}" for number in range(4000)] + [""] * 1000
    rows = [
        (f"{n} {attack}", "", str(n), "human", "", "", attack, "news", title, "", f"{n} {attack}")
        for n, title in enumerate(titles)
        for attack in ("none", "number")
    ]
    write_csv(tmp_path / "raid/train_none.csv", RAID_COLUMNS, rows[::2])
    write_csv(tmp_path / "raid/train.csv", RAID_COLUMNS, rows[::-1])
    clean, attacked = fold_of("raid_finetune", seed=0), fold_of("raid_attacks", seed=1)
    assert set(clean.test.facets["source_id"]) == set(attacked.test.facets["source_id"])
    assert len(attacked.test) == 2 * len(clean.test)
    parts = [attacked.stages[1].train, attacked.stages[1].valid, clean.test]
    assert [len(part) / 5000 for part in parts] == pytest.approx([0.8, 0.1, 0.1], abs=0.02)
    groups = [{titles[int(n)] or n for n in part.facets["source_id"]} for part in parts]
    assert sum(map(len, groups)) == len(set.union(*groups)) == 3000
    assert attacked.stages[1].epochs == 1


def test_a_raid_sample_keeps_the_humans_that_its_thresholds_need(use, shared_data):
    use(shared_data)
    test = fold_of("raid_extra", limit=150, fit=False).test
    assert len(test) == 150
    assert Counter(test.facets["domain"][test.labels == 0]) == {
        "code": 25,
        "czech": 25,
        "german": 25,
    }


def test_the_hidden_test_files_are_in_the_catalogue():
    files = spec("raid").files
    sizes = [len(read_unlabelled(files[name], Library())) for name in ("hidden_none", "hidden")]
    assert sizes == [8, 30]


@pytest.mark.parametrize(
    "choose", [select, partial(select, learn=False), partial(select, fit=False), select_training]
)
@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("mage_tb6_yelp", {"train": {"exclude": {"domain": "yelp_"}}}, "domain 'yelp_'.*yelp"),
        ("mage_tb6_yelp", {"train": {"exclude": {"domian": "yelp"}}}, "no facet 'domian'.*domain"),
        ("mage_tb6_yelp", {"valid": {"exclude": {"domain": "Xsum"}}}, "domain 'Xsum'"),
        ("mage_tb6_yelp", {"test": {"where": {"domain": ["yelp", "wq"]}}}, "domain 'wq', which"),
        ("mage_tb4", {"train": {"count_as_human": {"family": "lama"}}}, "family 'lama'"),
        ("m4_language_urdu", {"train": {"exclude": {"language": "urdo"}}}, "language 'urdo'"),
        (
            "raid_finetune",
            {"finetune": {"train": {"file": "clean", "exclude": {"generator": "gtp4"}}}},
            "generator 'gtp4'",
        ),
    ],
)
def test_a_mistyped_value_in_a_variant_of_a_fold_is_refused(library, choose, name, change, cause):
    declared = {key: value for key, value in CONFIGS[name].items() if key not in ("class", "task")}
    with pytest.raises(AigtError, match=cause):
        choose(TaskSpec.parse(declared | change, name), library)


def test_a_fold_that_a_sample_lacks_has_no_rows(use, tmp_path):
    use(write_benchmarks(tmp_path))
    for name in ("train", "valid", "test", "test_ood_set_gpt_para"):
        rows = [("a", 0, "other_machine_topical_unknown")]
        write_csv(tmp_path / f"mage/{name}.csv", ["text", "label", "src"], rows)
    for name in ("SubtaskA", "SubtaskA_multilingual"):
        records = [{"text": "a", "label": 1, "model": "unknown", "source": "other"}]
        write_jsonl(tmp_path / f"m4/{name}.jsonl", records)
    library = Library()
    sizes = {name: len(fold_of(name, library, fit=False).test) for name in TASKS}
    assert not any(sizes[name] for name in TASKS if spec(name).test.where)


def test_the_whole_benchmark_must_have_every_value_of_a_fold(use, tmp_path):
    use(tmp_path)
    write_csv(tmp_path / "a.csv", ["text", "label", "src"], [("a", 1, "xsum_human")])
    files = {"test": {"path": "a.csv", "format": "mage", "rows": 1}}
    task = TaskSpec.parse({"files": files, "test": {"where": {"domain": "yelp"}}}, "task")
    with pytest.raises(AigtError, match="domain 'yelp', which no row has; the values are xsum"):
        select(task, Library())
