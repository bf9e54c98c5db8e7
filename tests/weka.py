"""Running Weka's J48 as a reference, for tests and benchmarks."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

JAR = Path("/usr/share/java/weka.jar")
IS_INSTALLED = JAR.exists() and shutil.which("java") is not None


class Result(NamedTuple):
    seconds: float
    n_leaves: int
    predictions: np.ndarray


def j48(jobs):
    """A Result for each (training Dataset, cells to predict, options), all from one JVM."""
    with tempfile.TemporaryDirectory() as name:
        folder, lines = Path(name), []
        for index, (data, cells, options) in enumerate(jobs):
            train, test = folder / f"train{index}.arff", folder / f"test{index}.arff"
            _write(train, data.schema, data.cells, data.labels)
            _write(test, data.schema, cells, np.zeros(cells.shape[1]))
            lines.append(f"{train}\t{test}\t{options}\n")
        (folder / "jobs").write_text("".join(lines))
        source = Path(__file__).with_name("RunJ48.java")
        command = ["java", "-Xmx4g", "-Xss64m", "-cp", JAR, source, folder / "jobs"]
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    answers = map(str.split, output.splitlines())
    return [Result(float(s), int(leaves), np.array(rest, int)) for s, leaves, *rest in answers]


def _write(path, schema, cells, labels):
    """An ARFF file in which categories go by their codes, so that nothing needs quoting."""
    with path.open("w") as file:
        file.write("@relation table\n")
        for index, column in enumerate([*schema.features, schema.target]):
            codes = ",".join(map(str, range(len(column.categories))))
            file.write(
                f"@attribute a{index} {'numeric' if column.is_numeric else f'{{{codes}}}'}\n"
            )
        file.write("@data\n")
        rows = pd.DataFrame(np.vstack([cells, labels]).T)
        rows.to_csv(file, header=False, index=False, na_rep="?", float_format="%.15g")
