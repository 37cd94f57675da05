"""Time and memory of choosing `raid_attacks`' rows from a made-up file of RAID's shape.

python benchmarks/row_selection.py FOLDER --rows 500000 2000000 --text-bytes 2000
"""

import argparse
import csv
import multiprocessing
import random
import resource
import time
import uuid
from itertools import count, islice, product
from pathlib import Path

from aigt_plugin.protocol.folds import Library, select
from aigt_plugin.protocol.spec import TaskSpec

COLUMNS = "id,source_id,model,decoding,repetition_penalty,attack,domain,title,generation"


def write_file(path: Path, rows: int, text_bytes: int) -> None:
    """As in RAID, a source document has 35 authors, each under 12 attacks."""
    text = ('He said, "café" and left.\n' + "word " * 90) * (1 + text_bytes // 400)
    authors = [("human", "", "")]
    authors += [(f"model{n % 11}", ("greedy", "sampling")[n % 2], "no") for n in range(34)]
    attacks = ["none", *(f"attack{n}" for n in range(11))]
    documents = (
        (uuid.UUID(int=document), *author, attack, f"domain{document % 8}", f"Title {document}")
        for document in count()
        for author, attack in product(authors, attacks)
    )
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS.split(","))
        for number, cells in enumerate(islice(documents, rows)):
            writer.writerow((uuid.UUID(int=number), *cells, text[:text_bytes]))


def measure(path: Path) -> None:
    task = {
        "files": {"raid": {"path": str(path), "format": "raid"}},
        "train": {"part": "train"},
        "test": {"part": "test"},
    }
    spec, library = TaskSpec.parse(task, __file__), Library()
    started = time.process_time()
    (fold,) = select(spec, library)
    selected = time.process_time()
    select(spec, library, limit=500, train_limit=2000)
    sampled = time.process_time()
    # Taken before any text is read, as the mapped pages that were read count as resident too.
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    texts = fold.stages[0].train.texts
    for position in random.Random(0).choices(range(len(texts)), k=10_000):
        texts[position]
    print(
        f"{fold.test.provenance['rows_in_file']:,} rows, {path.stat().st_size / 1e9:.1f} GB: "
        f"first task {selected - started:.0f} s, a sampled second one {sampled - selected:.1f} s, "
        f"{10_000 / (time.process_time() - sampled):,.0f} random texts a second, "
        f"peak {peak / 1e6:.2f} GB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the file is written, then deleted")
    parser.add_argument("--rows", type=int, nargs="+", default=[500_000, 2_000_000])
    parser.add_argument("--text-bytes", type=int, default=2000)
    arguments = parser.parse_args()
    path = arguments.folder.resolve() / f"raid-{uuid.uuid4().hex}.csv"
    for rows in arguments.rows:
        try:
            write_file(path, rows, arguments.text_bytes)
            # A fresh process for each size, so that the peak is its own.
            process = multiprocessing.get_context("spawn").Process(target=measure, args=(path,))
            process.start()
            process.join()
        finally:
            path.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
