"""What each path that exists only for speed or memory buys. One that buys nothing should go.

    DTREE_LAB_REFERENCE=folder python benchmarks/shortcuts.py

Each job runs with the path and without it, in turns, and the best of five runs is kept.
"""

import tracemalloc
from functools import partial
from math import inf
from unittest.mock import patch

from rivals import best_time, show

# isort: split
import generated
import reference

import dtree_lab as dl
from dtree_lab.data import text_files
from dtree_lab.data.read import read_with_report
from dtree_lab.learn import c50, candidates, cart, counting, grow, scanning
from dtree_lab.learn.rule_search import RuleSearch


def always(owner, name, value):
    """A patch under which every instance's attribute has this value, whatever it is set to."""
    return patch.object(owner, name, property(lambda _: value, lambda *_: None), create=True)


def by_argsort(keys, _):
    return counting.sort_keys(keys, 1 << 63)


def shortcuts():
    """Each path, the job that it is for, and a patch that takes it away."""
    adult, numbers = reference.table("adult")[0], generated.mixed(100_000, 12, 0)
    jobs = {
        "CART, 100,000 rows of numbers": partial(dl.cart, numbers),
        "C4.5, 30 classes": partial(dl.c45, generated.mixed(20_000, classes=30)),
        "C4.5, adult": partial(dl.c45, adult),
        "Rules, adult": partial(dl.c50, adult, rules=True),
        "Ten trials, adult": partial(dl.c50, adult, trials=10),
        "Reading adult.csv": partial(read_with_report, reference.FOLDER / "tables" / "adult.csv"),
    }
    by_cart, classes, by_c45, rules, trials, reading = jobs.items()
    return [
        ("Scanning sorted rows", *by_cart, patch.object(cart, "LEAST_TO_SCAN", inf)),
        ("Keys that carry their row", *by_cart, patch.object(scanning, "sort_keys", by_argsort)),
        ("Equal weights in a scan", *by_cart, always(scanning.Scan, "even_sides", None)),
        ("Terms class by class", *classes, patch.object(candidates, "FEW_CLASSES", inf)),
        ("Counting without sorting", *by_c45, patch.object(counting, "ROOM_A_KEY", 0)),
        ("Later trials in a hurry", *trials, patch.object(c50, "HURRY_ABOVE", inf)),
        ("Counting bits", *rules, always(RuleSearch, "is_plain", False)),
        ("Parsing as categories", *reading, patch.object(text_files, "_repeats", lambda _: False)),
    ]


def peak_memory(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def ratio(measure, job, without, turns):
    pairs = []
    for _ in range(turns):
        usual = measure(job)
        with without:
            pairs.append((usual, measure(job)))
    usual, plain = map(min, zip(*pairs, strict=True))
    return f"{plain / usual:.2f}"


def lines():
    for path, name, job, without in shortcuts():
        yield path, name, f"{ratio(partial(best_time, repeats=1), job, without, 5)} x the time"
    job = partial(dl.cart, generated.mixed(20_000, gaps=0.7))
    memory = ratio(peak_memory, job, patch.object(grow, "MOST_ENTRIES", inf), 1)
    yield "Growing a level in halves", "CART, 70% missing", f"{memory} x the memory"


if __name__ == "__main__":
    if reference.FOLDER is None:
        raise SystemExit("Set DTREE_LAB_REFERENCE to the folder of reference data.")
    show("What each short cut buys", ["Path", "Job", "Without it"], lines())
