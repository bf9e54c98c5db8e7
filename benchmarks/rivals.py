"""The other learners that the benchmarks run, and the Markdown that they print."""

import contextlib
import io
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for generated, reference and weka

HAS_R = (
    shutil.which("Rscript") is not None
    and not subprocess.run(["Rscript", "-e", "library(C50)"], capture_output=True).returncode
)


class Job(NamedTuple):
    data: object
    cells: np.ndarray | None = None  # to predict
    trials: int = 1
    rules: bool = False
    winnow: bool = False
    costs: np.ndarray | None = None  # [true class, predicted class]
    repeats: int = 1


class Result(NamedTuple):
    seconds: float
    tested: set[int]
    predictions: np.ndarray


def r_c50(jobs):
    """A Result for each Job, from one run of R."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lines = [_write_job(folder, number, job) for number, job in enumerate(jobs, 1)]
        pd.DataFrame(lines).to_csv(folder / "jobs.csv", index=False)
        subprocess.run(["Rscript", Path(__file__).with_name("c50.R"), folder], check=True)
        texts = [(folder / f"result{n + 1}").read_text().splitlines() for n in range(len(jobs))]
    return [
        Result(float(seconds), set(map(int, used.split())), np.array(rest.split(), int))
        for seconds, used, rest in texts
    ]


def _write_job(folder, number, job):
    data, columns = job.data, [*job.data.schema.features, job.data.schema.target]
    cells = data.cells[:, :0] if job.cells is None else job.cells
    for name, rows in ("train", [data.cells, data.labels]), ("test", [cells, cells[0] * 0]):
        frame = pd.DataFrame(np.vstack(rows).T).add_prefix("a")
        frame.to_csv(folder / f"{name}{number}.csv", index=False, na_rep="NA")
    return {
        "sizes": " ".join(str(len(column.categories)) for column in columns),
        "costs": "" if job.costs is None else " ".join(map(str, job.costs.ravel())),
        **{name: int(getattr(job, name)) for name in ("trials", "rules", "winnow", "repeats")},
    }


def chefboost_seconds(table):
    """One C4.5 fit by chefboost, which writes its tree as a module in the working folder."""
    from chefboost import Chefboost

    words = {name: object for name in table if table[name].dtype.kind != "f"}
    table = table.astype(words).rename(columns={table.columns[-1]: "Decision"})
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.redirect_stdout(io.StringIO()),
        pd.option_context("future.infer_string", False),
    ):
        sys.path.append(folder)
        config = {"algorithm": "C4.5", "enableParallelism": False}
        return best_time(lambda: Chefboost.fit(table, config, silent=True), 1)


def best_time(work, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def show(title, header, lines):
    """Print a Markdown table, a line as soon as it is ready."""
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for line in lines:
        print(f"| {' | '.join(map(str, line))} |", flush=True)
