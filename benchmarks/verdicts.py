"""`aigt detect` with its defaults, on text that neither trained its head nor calibrated it.

    python benchmarks/verdicts.py [SET...]
    python benchmarks/verdicts.py halves

It reads MAGE's TB7, Liang et al.'s essays, and M4's and RAID's other languages and code from
AIGT_DATA_DIR. A text that shares twelve words in a row with the built-in rows is left out.
`halves` calibrates on half of a domain's unused human texts, and judges the other half.
"""

import json
import re
import sys

import pandas as pd
from builtin import corpus
from scipy.stats import binomtest

from aigt_plugin import Judge, calibrate
from aigt_plugin.corpora import FileSpec, Library
from aigt_plugin.locations import data_dir

ESSAYS = ["TOEFL_real_91", "CollegeEssay_real_70", "CS224N_real_145", "HewlettStudentEssay_real_88"]


def read(path, kind):
    rows = Library().open(FileSpec(path=path, format=kind), base=data_dir())
    return rows.facets.astype(str).assign(text=list(rows.texts), label=rows.labels)


def sets():
    tb7 = read("mage/test_ood_set_gpt.csv", "mage")
    yield "tb7_human", tb7.query("label == 0")
    yield "tb7_gpt4", tb7.query("label == 1")
    for name in ESSAYS:
        yield name, read(f"toefl/Human_Data/{name}/data.json", "toefl")
    m4 = read("m4/SubtaskA_multilingual.jsonl", "m4")
    yield "m4_human", m4.query("label == 0 and language != 'english'")
    yield "raid_human", read("raid/extra_none.csv", "raid").query("label == 0")


def runs(text):
    words = re.findall(r"\w+", text.lower())
    return {hash(tuple(words[at : at + 12])) for at in range(len(words) - 11)}


def summary(verdicts):
    flagged, count = int((verdicts == "machine").sum()), len(verdicts)
    low, high = binomtest(flagged, count).proportion_ci()
    return (
        f"{flagged} of {count} flagged, {flagged / count:.1%} ({low:.1%} to {high:.1%}); "
        f"{json.dumps(verdicts.value_counts().to_dict())}"
    )


def halves():
    sources, used = corpus.read_sources(data_dir()), {text[:60] for text in corpus.table().text}
    for name, count, most in (("Yelp", 600, 512), ("Creative", 240, 128)):
        unused = pd.Series([each.human for key, each in sources[name].items() if key not in used])
        texts = unused.sample(count, random_state=0).str.split().str[:400].str.join(" ")
        made = calibrate(texts[::2], fpr=0.05, max_tokens=most)
        found = [each for each in Judge(made).judge(texts[1::2]) if each.p_value is not None]
        windows = pd.Series([len(each.passages) for each in found])
        for _, own in pd.Series([each.verdict for each in found]).groupby(windows > 1):
            size = windows[own.index].mean()
            print(f"{name}, {size:.1f} windows of up to {made.window} tokens: {summary(own)}")


def main(names):
    if names == ["halves"]:
        return halves()
    judge, known = Judge(store={"enabled": True}), set().union(*map(runs, corpus.table().text))
    for name, rows in sets():
        if name in names or not names:
            fresh = rows[[known.isdisjoint(runs(text)) for text in rows.text]]
            found = pd.Series([each.verdict for each in judge.judge(fresh.text)], fresh.index)
            print(f"{name} ({len(rows) - len(fresh)} left out): {summary(found)}")
            for domain, own in found.groupby(fresh.domain):
                print(f"    {domain}: {summary(own)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
