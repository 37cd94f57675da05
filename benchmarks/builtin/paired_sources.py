"""The documents of the open corpora of machine text, with the human texts that they include."""

import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

# By corpus, the domains that are left out.
EXCLUDED_DOMAINS = {
    "l2r": ["Code"],
    "evobench": ["harmful", "peerread", "pubmed"],  # Too short.
    "imbd": ["pubmed", "multilang"],
}
CONTINUATIONS = ("evobench", "imbd", "fastdetect", "glimpse")
"""Corpora whose `machine` rows start with a person's words."""

FAMILIES = {
    "base": r"gpt2|gpt-neo|gpt-j|^opt-|^davinci|sheared|codellama|llemma|-llama2-|wizardmath"
    r"|fusellm|llama-2-(?:7b-hf|finance)",
    "humaniser": r"\.ai$",
    "openai": r"gpt|o3|polaris",
    "claude": r"claude",
    "google": r"gemini|gemma|palm",
    "llama": r"llama|vicuna",
    "qwen": r"qwen",
    "deepseek": r"deepseek",
    "mistral": r"mistral",
    "kimi": r"kimi",
    "glm": r"glm",
    "ling": r"ling-",
}


def read_all(data: Path) -> pd.DataFrame:
    """English documents, with text, kind, corpus, domain, generator, family, recent, document."""
    files = sorted(data.glob("open/*.parquet"))
    tables = [pd.read_parquet(path).assign(corpus=path.stem) for path in files]
    rows = pd.concat([*tables, pd.DataFrame(_pairs(data))], ignore_index=True)
    excluded = ~rows.language.isin(["en", "mostly-en"])
    for corpus, domains in EXCLUDED_DOMAINS.items():
        excluded |= (rows.corpus == corpus) & rows.domain.isin(domains)
    # These theses are undated, and some are plainly a chat model's work.
    excluded |= (rows.corpus == "faid") & (rows.domain == "academic") & (rows.kind == "human")
    rows = rows[~excluded].drop(columns="language")

    names = pd.Series(rows.generator.unique())
    families = names.case_when(
        [(names.str.contains(p, case=False), f) for f, p in FAMILIES.items()]
    )
    recent = (rows.corpus == "slop_score") & ~rows.generator.str.contains("mistral-nemo")
    return rows.assign(
        family=rows.generator.map(dict(zip(names, families, strict=True))),
        recent=recent | rows.generator.str.startswith("o3-mini"),
    )


def _pairs(data: Path) -> Iterator[dict[str, str]]:
    for path in sorted([*data.glob("fastdetect/*.json"), *data.glob("corpora/glimpse/*.json")]):
        domain, _, generator = path.name.removesuffix(".raw_data.json").partition("_")
        if domain == "pubmed":
            continue
        pairs = json.loads(path.read_bytes())
        for human, machine in zip(pairs["original"], pairs["sampled"], strict=True):
            # Each file trims a human text to its twin's length, so only its opening names it.
            source = {"corpus": path.parent.name, "domain": domain, "document": human[:60]}
            source["language"] = "en"
            yield source | {"text": human, "kind": "human", "generator": "human"}
            yield source | {"text": machine, "kind": "machine", "generator": generator}
