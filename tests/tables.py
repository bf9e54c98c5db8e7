"""Small tables, written on one line or made from a seed."""

import math
from datetime import UTC, datetime

import numpy as np
import pandas as pd

SPECIAL = ["<=30", "R&D", '5"', "a\\b", "x,y", "$$", "50%_off", "<b>x</b>", "a:b", "=1+1"]
SPECIAL += ["&amp;", "\\N", "end\\"]


def typed(text):
    """`a,y / 1,yes / 2,no` as a DataFrame of text."""
    names, *rows = [line.strip().split(",") for line in text.split("/")]
    return pd.DataFrame(rows, columns=names)


def uploaded(name, content):
    """What a FileUpload holds once a file has been chosen."""
    stamp = datetime(2020, 1, 1, tzinfo=UTC)
    about = {"name": name, "type": "", "size": len(content), "last_modified": stamp}
    return ({**about, "content": memoryview(content)},)


def special():
    """Awkward text as values, classes and column names."""
    return pd.DataFrame({"<i>$f$</i>": SPECIAL * 2, "R&D \\y": SPECIAL[::-1] * 2})


def random_table(seed, numbers=True, gaps=True, most_rows=40):
    random = np.random.default_rng(seed)
    size, columns = random.integers(4, most_rows), {}
    for index in range(random.integers(1, 6)):
        cells = pd.Series(random.choice(list("abcd")[: random.integers(1, 5)], size))
        if numbers and random.random() < 0.4:
            cells = pd.Series(random.normal(size=size).round(1))
        columns[f"f{index}"] = cells.mask(random.random(size) < 0.2 * gaps * random.integers(2))
    return pd.DataFrame({**columns, "y": random.choice(list("PQR")[: random.integers(2, 4)], size)})


def entropy_of(counts):
    """By the textbook's formula, as a check on the package's."""
    return -sum(n / sum(counts) * math.log2(n / sum(counts)) for n in counts if n)


def gain_of(branches, unknown):
    sizes, known = branches.sum(axis=1), branches.sum()
    left = sum(size / known * entropy_of(each) for size, each in zip(sizes, branches, strict=True))
    return (entropy_of(branches.sum(axis=0)) - left) * known / (known + unknown)
