"""A project with one text to erase, and a search for it in everything that the project and its remotes hold."""

import gc
import gzip
import io
import re
import subprocess
import zipfile

import pandas as pd
import pyarrow.parquet as pq

import shoal
from planted import planted
from projects import CHEAP, Project, shoal_

SECRET = 'My "invoice" & refund,\nsays Zoë Quillfeather of 9 Marsh Lane: price tax receipt overdue'
ADDRESS = "zq.marsh@example.org"
TRACE = re.compile(r"quillfeath|zq\.marsh", re.IGNORECASE)  # the surname, even as a stem, or the address
TEXTS = planted(12)[0]


def tickets(count=36, start=10):
    """The ticket with the id 15 is the one to erase."""
    ids = range(start, start + count)
    table = pd.DataFrame({"Id": ids, "Subject": [f"{TEXTS[one % 36]} ticket{one}" for one in ids]})
    table["Email"] = [f"customer{one % 3}@example.org" for one in ids]
    table.loc[table["Id"] == 15, ["Subject", "Email"]] = SECRET, ADDRESS
    return table


def start(root, *options, table=None, name="monday.csv"):
    """A project with no version yet."""
    (export := root.with_name("export") / name).parent.mkdir(exist_ok=True)
    table = tickets() if table is None else table
    table.to_excel(export, index=False) if name.endswith(".xlsx") else table.to_csv(export, index=False)
    shoal_("init", root, export, "--text", "Subject", "-k", 3, *(() if "encoder=none" in options else CHEAP), *options)
    project = Project(root)
    project.set(refresh__settle_seconds=0, refresh__gate__max_score_drop=None)
    project.commit()
    return project


def subjects(project, rev=None):
    return shoal.read("assignments", rev=rev, folder=project.root)["text"].tolist()


def unpacked(content):
    if content.startswith(b"PAR1"):
        table = pq.ParquetFile(io.BytesIO(content)).read()
        return str([table.to_pylist(), table.schema.metadata])
    if content.startswith(b"PK\x03\x04"):
        return "".join(map(unpacked, map((archive := zipfile.ZipFile(io.BytesIO(content))).read, archive.namelist())))
    return unpacked(gzip.decompress(content)) if content.startswith(b"\x1f\x8b") else content.decode(errors="replace")


def traces(*folders):
    """Each file that holds the surname or the address, and each repository whose git objects do."""
    found = []
    gc.collect()  # Or else a reader's temporary folder could go in the middle of the search.
    for folder in folders:
        files = (file for file in folder.rglob("*") if file.is_file() and not file.is_symlink())
        found += [file for file in files if TRACE.search(unpacked(file.read_bytes()))]
        if (folder / ".git").exists() or (folder / "HEAD").exists():
            objects = subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"], cwd=folder)
            found += [folder / "git's objects"] * bool(TRACE.search(objects.decode(errors="replace")))
    return found


def says_erased(output):
    return "Erased." in output.splitlines()
