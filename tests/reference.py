"""Reading the reference data, for tests and benchmarks."""

import json
import os
from pathlib import Path

import pandas as pd

FOLDER = Path(name) if (name := os.environ.get("DTREE_LAB_REFERENCE")) else None


def expected(name):
    return json.loads((FOLDER / "expected" / f"{name}.json").read_text(encoding="utf-8"))


def table(name):
    """A reference table, and the names of the features that the references took as categories."""
    rows = pd.read_csv(
        FOLDER / "tables" / f"{name}.csv", dtype=str, keep_default_na=False, na_values=["?"]
    )
    columns = expected(name)["columns"]
    numeric = {column["name"]: float for column in columns if column["type"] == "numeric"}
    return rows.astype(numeric), [c["name"] for c in columns if c["name"] not in numeric]
