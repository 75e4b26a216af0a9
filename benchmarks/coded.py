"""Corpora that people have given several codes or a tone, read from a folder of `<corpus>/<file>`."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

Codes = list[frozenset[str]]


def read_coded(mirror: Path, corpus: str) -> tuple[list[str], Codes]:
    """The texts of anes, mams, nlupp or patients, and the codes of each."""
    if corpus == "anes":
        table = pd.read_csv(mirror / "anes/dataset3.csv").dropna(subset="verbatim")
        marks = table.iloc[:, 2:]
        return table["verbatim"].tolist(), [frozenset(marks.columns[row > 0]) for row in marks.to_numpy()]
    if corpus == "mams":
        sentences = list(ElementTree.parse(mirror / "mams/train.xml").iter("sentence"))
        aspects = [frozenset(each.get("category") for each in one.iter("aspectCategory")) for one in sentences]
        return [one.findtext("text") for one in sentences], aspects
    if corpus == "nlupp":
        rows = [row for file in sorted(mirror.glob("nlupp/fold*.json")) for row in json.loads(file.read_bytes())]
        return [row["text"] for row in rows], [frozenset(row.get("intents", ())) for row in rows]
    codes = read_patients(mirror).dropna(subset="subcategory").groupby("feedback", sort=False)["subcategory"]
    found = codes.agg(frozenset)
    return found.index.tolist(), found.tolist()


def read_patients(mirror: Path) -> pd.DataFrame:
    """A row for each code that a comment was given."""
    return pd.read_csv(mirror / "patients/text_data.csv", encoding_errors="replace").dropna(subset="feedback")


def read_airlines(mirror: Path) -> pd.DataFrame:
    return pd.read_csv(mirror / "airlines/Tweets.csv", encoding_errors="replace")
