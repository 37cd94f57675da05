"""RAID's thresholds, recalls and AUROC: our figures and CPU time beside raid-bench's.

    pip install --no-deps raid-bench==0.2.0
    python benchmarks/raid_measures.py [--documents 200] [--all-cells]

The table has the shape of RAID's test set and generated scores. The leaderboard's grid crosses
five facets, each of which can also be "all". raid-bench needs over two minutes for it, so by
default both sides keep the repetition penalty at "all".
"""

import argparse
import itertools
import time
from unittest import mock

import numpy as np
import pandas as pd
from raid import evaluate as raid_bench

from aigt_plugin.measures import Figures, ReportSpec, figures, unit_interval

DOMAINS = ("abstracts", "books", "news", "poetry", "recipes", "reddit", "reviews", "wiki")
OPEN = ("llama-chat", "mistral-chat", "mpt-chat", "mistral", "mpt", "gpt2")
CLOSED = ("chatgpt", "gpt4", "cohere-chat", "cohere", "gpt3")
AUTHORS = (
    ("human", "", ""),
    *itertools.product(OPEN, ("greedy", "sampling"), ("no", "yes")),
    *itertools.product(CLOSED, ("greedy", "sampling"), ("no",)),
)
FACETS = {
    "domain": "domain",
    "attack": "attack",
    "model": "generator",
    "decoding": "decoding",
    "repetition_penalty": "penalty",
}
TARGETS = {"0.05": "recall_at_5fpr", "0.01": "recall_at_1fpr"}


def generated_table(documents: int) -> pd.DataFrame:
    attacks = ["none", *(f"attack{number}" for number in range(11))]
    rows = itertools.product(DOMAINS, range(documents), attacks, AUTHORS)
    table = pd.DataFrame(
        [(domain, attack, *author, f"{domain}{source}") for domain, source, attack, author in rows],
        columns=[*FACETS, "source_id"],
    )
    random = np.random.default_rng(0)
    table["score"] = random.normal(2.0 * (table.model != "human"))
    for column in (*FACETS, "source_id"):
        codes, values = table[column].factorize()
        table["score"] += random.normal(0, 0.3, len(values))[codes]
    return table.assign(id=table.index)


def theirs(table: pd.DataFrame, all_cells: bool) -> dict:
    scores = unit_interval(table.score).tolist()
    predictions = [{"id": row, "score": score} for row, score in enumerate(scores)]
    values_of = raid_bench.get_unique_items

    def chosen_values(rows: pd.DataFrame, column: str, include_all: bool) -> list[str]:
        if all_cells or column != "repetition_penalty":
            return values_of(rows, column, include_all)
        return ["all"]

    with mock.patch.object(raid_bench, "get_unique_items", chosen_values):
        return raid_bench.run_evaluation(predictions, table, [*map(float, TARGETS)])


def ours(table: pd.DataFrame, records: list[dict], cluster: str | None) -> Figures:
    cells = {
        f"cell{number}": {facet: record[c] for c, facet in FACETS.items() if record[c] != "all"}
        for number, record in enumerate(records)
    }
    names = ("auroc", *TARGETS.values())
    spec = ReportSpec(
        protocol="raid", measures=names, slice_measures=names, cells=cells, cluster=cluster
    )
    return figures(table.model != "human", table.score, table.rename(columns=FACETS), None, spec)


def largest_difference(official: dict, found: Figures) -> float:
    pairs = []
    for number, record in enumerate(official["scores"]):
        expected = {name: record["accuracy"][fpr]["accuracy"] for fpr, name in TARGETS.items()}
        for name, value in (expected | {"auroc": record["auroc"]}).items():
            pairs.append((value, found.estimates[f"{name}/cell{number}"].value))
    for (fpr, name), domain in itertools.product(TARGETS.items(), DOMAINS):
        point = found.details["operating_points"][f"{name}/domain={domain}"]
        pairs.append((official["thresholds"][fpr][domain], point["threshold"]))
    return max(abs(a - b) for a, b in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=200, help="source documents a domain")
    parser.add_argument("--all-cells", action="store_true", help="the leaderboard's whole grid")
    arguments = parser.parse_args()
    if arguments.documents < 100:
        parser.error("a false-positive rate of 1% takes at least 100 documents a domain")
    table = generated_table(arguments.documents)

    start = time.process_time()
    official = theirs(table, arguments.all_cells)
    baseline = time.process_time() - start
    print(f"{len(table):,} rows, {len(official['scores']):,} cells, three figures a cell")
    print(f"raid-bench, no standard errors: {baseline:.1f} s")
    for errors, cluster in (("by row", None), ("by source document", "source_id")):
        start = time.process_time()
        found = ours(table, official["scores"], cluster)
        seconds = time.process_time() - start
        print(
            f"aigt-plugin, standard errors {errors}: {seconds:.1f} s, {baseline / seconds:.1f}x, "
            f"largest difference {largest_difference(official, found):.1e}"
        )


if __name__ == "__main__":
    main()
