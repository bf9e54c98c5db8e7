"""How long `read` takes on adult.csv, as a multiple of pandas.read_csv in the same run.

DTREE_LAB_REFERENCE=<folder of reference data> python benchmarks/reading.py
"""

import os
import sys
from pathlib import Path
from statistics import median
from timeit import timeit

import pandas as pd

from dtree_lab.data.read import read_with_report

TARGET = 3
ROUNDS = 101


def main() -> None:
    if not (folder := os.environ.get("DTREE_LAB_REFERENCE")):
        sys.exit("Set DTREE_LAB_REFERENCE to the folder of reference data.")
    path = Path(folder) / "tables" / "adult.csv"
    plain, ours = [], []
    for _ in range(ROUNDS):  # in turns, so that a busy machine slows both alike
        plain.append(timeit(lambda: pd.read_csv(path), number=1))
        ours.append(timeit(lambda: read_with_report(path), number=1))
    print(f"pandas.read_csv  {median(plain) * 1000:.0f} ms")
    print(f"dtree_lab.read   {median(ours) * 1000:.0f} ms ({ours[0] * 1000:.0f} ms the first time)")
    print(f"ratio            {median(ours) / median(plain):.2f} (target: at most {TARGET})")


if __name__ == "__main__":
    main()
