"""A built-in calibration's verdicts on sources that nothing was trained, chosen or calibrated on.

    python benchmarks/builtin/outside.py windows.parquet DETECTOR [WORDS]

With WORDS, each group of human texts is a seeded sample of that many words, and each other group a
quarter of that. A text that shares twelve words in a row with the training set is left out.
"""

import sys

import numpy as np
import pandas as pd
import training_set
from scipy.stats import binomtest

from aigt_plugin import Judge
from aigt_plugin.corpora import FileSpec, Library
from aigt_plugin.locations import data_dir
from aigt_plugin.measures import ReportSpec, figures

LIANG_ESSAYS = (
    "TOEFL_real_91",
    "CollegeEssay_real_70",
    "CS224N_real_145",
    "HewlettStudentEssay_real_88",
)
SHARED_RUN = 12
ORDINARY_WORDS = 60


def benchmark(path, layout):
    rows = Library().open(FileSpec(path=path, format=layout), base=data_dir())
    kinds = np.where(rows.labels, "machine", "human")
    return rows.facets.astype(str).assign(text=list(rows.texts), kind=kinds)


def check(name):
    return pd.read_parquet(data_dir() / "checks" / f"{name}.parquet").assign(source=name)


def groups():
    """Tables with `text`, `source`, `kind` and `group`."""
    tb7 = benchmark("mage/test_ood_set_gpt.csv", "mage")
    yield tb7.assign(source="tb7", group=tb7.domain)
    tb8 = benchmark("mage/test_ood_set_gpt_para.csv", "mage").query("kind == 'machine'")
    kinds = np.where(tb8.generator == "gpt4", "paraphrased", "rewritten")
    yield tb8.assign(source="tb8", kind=kinds, group=tb8.domain)
    for name in LIANG_ESSAYS:
        essays = benchmark(f"toefl/Human_Data/{name}/data.json", "toefl")
        yield essays.assign(source="liang", group=name)
    for name in ("outfox", "herbold", "argugpt", "adversarial_paraphrase"):
        yield check(name).assign(group="")
    yield (web := check("english_web")).assign(group=web.domain)
    yield check("mixset").query("kind in ('machine', 'paraphrased')").assign(group="")
    yield (apt := check("apt_eval")).assign(group=apt.generator.str.partition(":")[2])
    yield check("xquad").query("language != 'en'").assign(kind="foreign", group="")
    raid = benchmark("raid/extra_none.csv", "raid").query("kind == 'human'")
    yield raid.assign(source="raid", kind="foreign", group=raid.domain)


def texts(windows, words):
    rows = pd.concat(groups(), ignore_index=True).sample(frac=1, random_state=0)
    rows["words"] = rows.text.str.split().str.len()
    before = rows.groupby(["source", "kind", "group"]).words.cumsum() - rows.words
    budget = np.where(rows.kind == "human", words, words / 4)
    rows = rows[(before < budget) | (rows.kind == "foreign")]
    known = np.sort(np.concatenate([training_set.word_runs(t, SHARED_RUN) for t in windows.text]))
    runs = (training_set.word_runs(text, SHARED_RUN) for text in rows.text)
    fresh = [not (known.take(known.searchsorted(run), mode="clip") == run).any() for run in runs]
    print(f"{len(rows) - sum(fresh)} of {len(rows)} texts are left out.")
    return rows[fresh]


def share(mask):
    count, total = int(mask.sum()), len(mask)
    low, high = binomtest(count, total).proportion_ci()
    return f"{count} of {total}, {count / total:.1%} ({low:.1%} to {high:.1%})"


def auroc(rows):
    labels = (rows.kind != "human").to_numpy(np.int8)
    measured = figures(labels, rows.score.to_numpy(), pd.DataFrame(), None, ReportSpec())
    estimate = measured.estimates["auroc"]
    return f"AUROC {estimate.value:.3f} ± {1.96 * estimate.stderr:.3f}"


def main(path, detector, words="inf"):
    rows = texts(pd.read_parquet(path), float(words))
    judge = Judge(detector=detector, precision="float32", store={"enabled": True})
    verdicts = [(verdict.verdict, verdict.score) for verdict in judge.judge(rows.text)]
    rows = rows.join(pd.DataFrame(verdicts, rows.index, ["verdict", "score"]))
    rows["flagged"], rows["abstained"] = rows.verdict == "machine", rows.score.isna()
    for name, group in rows.groupby(["kind", "source", "group"]):
        print(*name, "flagged:", share(group.flagged), "abstained:", group.abstained.sum())
    humans = rows[rows.kind == "human"]
    print("All humans flagged:", share(humans.flagged))
    for kind in ("machine", "paraphrased"):
        group = rows[rows.kind == kind]
        print(f"All {kind} flagged:", share(group.flagged), auroc(pd.concat([humans, group])))
    tb7 = rows[rows.source == "tb7"]
    print("TB7", auroc(tb7), share(tb7.query("kind == 'machine'").flagged))
    tb8 = rows[rows.source == "tb8"]
    print("TB8", auroc(pd.concat([tb7.query("kind == 'human'"), tb8])), share(tb8.flagged))
    ordinary = rows[(rows.kind != "foreign") & (rows.words >= ORDINARY_WORDS)]
    print("English abstentions:", share(ordinary.abstained))
    print("Other abstentions:", share(rows[rows.kind == "foreign"].abstained))


if __name__ == "__main__":
    main(*sys.argv[1:])
