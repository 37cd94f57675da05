"""How well the way a window was collected tells its class. An AUROC of 0.5 is not at all.

python benchmarks/builtin/shortcuts.py windows.parquet
"""

import re
import sys

import cleaning
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

MARKS = {
    "line breaks": r"[\r\n]",
    "runs of spaces": r"\s\s|^\s|\s$",
    "missing spaces": r"[a-z][.!?,][A-Z]",
    "starts mid-sentence": r"^[a-z\W](?<![\"'(])",
    "Markdown and markup": cleaning.MARKUP,
    "list marks": r"(?:^|[.:] )(?:[-\u2022]|\d\.) ",
    "preambles and sign-offs": cleaning.CHATTER,
    "tokenised punctuation": cleaning.TOKENISED,
    "broken encodings": cleaning.MOJIBAKE,
    "typeset quotes and dashes": r"[\u2010-\u201f]",
    "single quotation marks": r"(?:^| )'\w",
    "outside ASCII": r"[^\x00-\x7f]",
}


def features(texts: pd.Series) -> pd.DataFrame:
    columns = {"words": [len(text.split()) for text in texts]}
    columns["cut off"] = [not cleaning.COMPLETE.search(text[-9:]) for text in texts]
    for name, pattern in MARKS.items():
        columns[name] = [len(re.findall(pattern, text)) for text in texts]
    return pd.DataFrame(columns, index=texts.index)


def main(path: str) -> None:
    table = pd.read_parquet(path).query("part != 'calibration'")
    shortcuts, train = features(table.text), table.part == "train"
    means = shortcuts.groupby(table.label).mean().T.set_axis(["human", "machine"], axis=1)
    alone = shortcuts.apply(lambda column: roc_auc_score(table.label, column))
    print(means.assign(auroc=alone).round(3))
    model = HistGradientBoostingClassifier(random_state=0).fit(shortcuts[train], table.label[train])
    auroc = roc_auc_score(table.label[~train], model.decision_function(shortcuts[~train]))
    print(f"All together, on the validation rows: AUROC {auroc:.3f}")


if __name__ == "__main__":
    main(sys.argv[1])
