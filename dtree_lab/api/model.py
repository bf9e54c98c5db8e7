"""What every model can do: predict new rows, be judged on them, and be stored."""

import inspect
import warnings
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeAlias, Unpack

import numpy as np
import pandas as pd
from markupsafe import Markup

from dtree_lab.api.json_values import to_json
from dtree_lab.api.reports import Explanation, RegressionReport, Report, score_of, unseen_sentence
from dtree_lab.data.dataset import Dataset, Schema, encode_labelled, encode_rows, unseen_cells
from dtree_lab.data.frames import ColumnOptions, Table, as_frame, row_weights
from dtree_lab.data.keywords import public
from dtree_lab.data.wording import listing
from dtree_lab.learn.fit import batches
from dtree_lab.measures import Array

Rows: TypeAlias = Table | Mapping[Any, Any]
MOST_LINES = 150  # of a model's text in a notebook; print() gives them all


class Model(ABC):
    """A model takes tables. Each kind supplies the abstract methods, on `cells[feature, row]`."""

    def __init__(self, schema: Schema, class_counts: Array) -> None:
        self.schema, self.class_counts = schema, class_counts

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        if not arguments and not keywords:  # only an old pickle makes a model from nothing
            raise ValueError("dtree_lab 0.1 pickled this model. Open it with dl.read_model(path).")
        return super().__new__(cls)

    def __reduce__(self) -> tuple[Any, ...]:
        from dtree_lab.api import model_file, stored  # which import this module

        return stored.read_model, (model_file.to_data(self),)

    def __dir__(self) -> list[str]:
        """Tab offers only the properties and the `@public` methods. The rest serve the labs."""
        members = inspect.getmembers(type(self))
        return [
            name for name, it in members if type(it) is property or hasattr(it, "__signature__")
        ]

    @property
    def classes(self) -> list[Any]:
        """The classes, in the order of `predict_proba`. A regression tree has none."""
        return list(self.schema.classes)

    @property
    def features(self) -> list[Hashable]:
        """The names of the columns that it learnt from."""
        return self.schema.names

    @public
    def predict(self, rows: Rows, **options: Unpack[ColumnOptions]) -> list[Any]:
        """The class of each row, or its amount. A warning counts rows with a new value.

        Example:
            >>> import dtree_lab as dl
            >>> dl.id3(dl.load("fish")).predict([[1, 1], [1, 0]])
            ['yes', 'no']
        """
        return self._predict(self._noting_unseen(self._cells(rows, options)))

    @public
    def predict_proba(self, rows: Rows, **options: Unpack[ColumnOptions]) -> pd.DataFrame:
        """Each class's probability, with a line for each row.

        Example:
            >>> import dtree_lab as dl
            >>> dl.id3(dl.load("fish")).predict_proba([[1, 1]])
               yes   no
            0  1.0  0.0
        """
        if not self.classes:
            raise ValueError("A regression tree has no classes. predict() gives its amounts.")
        cells = self._noting_unseen(self._cells(rows, options))
        index = rows.index if isinstance(rows, pd.DataFrame) else None
        return pd.DataFrame(self.shares(cells), index, self.classes)

    @public
    def score(self, table: Table | Dataset, **options: Unpack[ColumnOptions]) -> float:
        """The share of the table's rows that it gets right. For a regression tree, R².

        Example:
            >>> import dtree_lab as dl
            >>> dl.id3(dl.load("fish"), max_depth=1).score(dl.load("fish"))
            0.8
        """
        data = self.labelled(table, options)
        return score_of(data, self.answers(self._noting_unseen(data.cells)))

    @public
    def evaluate(self, table: Table | Dataset, **options: Unpack[ColumnOptions]) -> Any:
        """A report: `accuracy`, `baseline`, `confusion`, `precision`, `recall` and `unseen`.

        A regression tree's report has `r2`, `rmse`, `mae`, `baseline` and `unseen`.

        Example:
            >>> import dtree_lab as dl
            >>> dl.id3(dl.load("fish"), max_depth=1).evaluate(dl.load("fish")).recall.round(2)
            yes    1.00
            no     0.67
            Name: recall, dtype: float64
        """
        data = self.labelled(table, options)
        unseen = int(unseen_cells(data.schema, data.cells).any(axis=0).sum())
        return self._report(data, self.answers(data.cells), unseen)

    @public
    def usage(self, rows: Rows, **options: Unpack[ColumnOptions]) -> pd.Series:
        """For each feature, the share of these rows that are asked about it, most used first.

        Example:
            >>> import dtree_lab as dl
            >>> dl.id3(dl.load("fish")).usage(dl.load("fish")).to_dict()
            {'no surfacing': 1.0, 'flippers': 0.6}
        """
        named = self._named([rows] if isinstance(rows, Mapping | pd.Series) else rows, options)
        cells = encode_rows(self.schema, named)
        weights, _ = row_weights(as_frame(named), options.get("weights"))
        asked = np.zeros(len(cells))
        for some, batch in batches(cells):
            asked += self.asked(batch) @ weights[some]
        usage = pd.Series(asked / (weights.sum() or 1), self.features, name="usage")
        return usage.sort_values(ascending=False, kind="stable")

    @public
    def importance(self) -> pd.Series:
        """Each feature's share of the impurity that the questions remove. The shares add up to 1.

        Example:
            >>> import dtree_lab as dl
            >>> dl.id3(dl.load("fish")).importance().round(2).to_dict()
            {'no surfacing': 0.43, 'flippers': 0.57}
        """
        credit = self.credit()
        return pd.Series(credit / (credit.sum() or 1), self.features, name="importance")

    @public
    def path(self, row: Any, **options: Unpack[ColumnOptions]) -> Explanation:
        """How one row gets its answer, step by step.

        Args:
            row: A dict, a Series or a list of cells.

        Example:
            >>> import dtree_lab as dl
            >>> dl.id3(dl.load("fish")).path({"no surfacing": 0, "flippers": 1}).prediction
            'no'
        """
        is_flat = isinstance(row, list | tuple | np.ndarray) and not any(map(_is_row, row))
        cells = self._cells([row] if is_flat else row, options)
        if cells.shape[1] != 1:
            raise ValueError(f"path() follows one row, not {cells.shape[1]}.")
        return replace(self.explain_cells(cells), picture=self._lit(cells))

    @public
    def save(self, path: str | Path) -> None:
        """Write the model (.json, for `dl.read_model`) or its text (.txt).

        Args:
            path: The file. One that exists is replaced.

        Example:
            >>> import dtree_lab as dl
            >>> dl.c50(dl.load("tennis"), rules=True).save("rules.json")
        """
        Path(path).expanduser().write_bytes(self.export(Path(path).suffix))

    def export(self, suffix: str) -> bytes:
        """The contents of a file that `save` would write."""
        if suffix.lower() == ".json":
            from dtree_lab.api import model_file  # which imports this module

            return to_json(model_file.to_data(self)).encode()
        if suffix.lower() == ".txt":
            return f"{self}\n".encode()
        raise ValueError(f"This model saves as .json or .txt, not {suffix!r}.")

    @abstractmethod
    def shares(self, cells: Array) -> Array:
        """[row, class]: its probability."""

    @abstractmethod
    def answers(self, cells: Array) -> Array:
        """[row]: the code of its class, or its amount."""

    @abstractmethod
    def asked(self, cells: Array) -> Array:
        """[feature, row]: whether classifying the row uses its value. A gap has none to use."""

    @abstractmethod
    def credit(self) -> Array:
        """[feature]: how much of the model's work it does, on any scale."""

    @abstractmethod
    def size(self) -> str:
        """How large it is, in words."""

    @abstractmethod
    def explain_cells(self, cells: Array) -> Explanation:
        """`path` without its picture, for a row that is already encoded."""

    @abstractmethod
    def lines(self) -> Iterator[str]:
        """Its text, a line at a time."""

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def __repr__(self) -> str:
        lines = list(islice(self.lines(), MOST_LINES + 1))
        if len(lines) > MOST_LINES:
            lines[-1] = "… and more: print() shows it all"
        return "\n".join(lines)

    def _lit(self, cells: Array) -> Markup | None:
        """A drawing with a row's way lit, if the model has one."""
        return None

    def _report(self, data: Dataset, predicted: Array, unseen: int) -> Report | RegressionReport:
        return Report.of(data, predicted, int(self.class_counts.argmax()), unseen)

    def _predict(self, cells: Array) -> list[Any]:
        answers, classes = self.answers(cells).tolist(), self.classes
        return [classes[code] for code in answers] if classes else list(answers)

    def _noting_unseen(self, cells: Array) -> Array:
        unseen = unseen_cells(self.schema, cells)
        if rows := int(unseen.any(axis=0).sum()):
            names = listing(repr(self.features[n]) for n in np.flatnonzero(unseen.any(axis=1)))
            warnings.warn(f"{unseen_sentence(rows)} Check these columns: {names}.", stacklevel=4)
        return cells

    def _cells(self, rows: Rows, options: ColumnOptions) -> Array:
        return encode_rows(self.schema, self._named(rows, options))

    def labelled(self, table: Table | Dataset, options: ColumnOptions) -> Dataset:
        named = self._named(table, options)
        return encode_labelled(self.schema, named, options.get("weights"))

    def _named(self, rows: Any, options: ColumnOptions) -> Any:
        """The rows under the names given. Their kinds are those of training."""
        target, columns = options.get("target"), options.get("columns")
        if columns is not None or isinstance(options.get("weights"), int):
            rows = as_frame(rows, columns)
        name = self.schema.target.name
        if target not in (None, name) and isinstance(rows, pd.DataFrame) and target in rows:
            return rows.drop(columns=[name], errors="ignore").rename(columns={target: name})
        return rows


def _is_row(item: Any) -> bool:
    return isinstance(item, list | tuple | np.ndarray | Mapping | pd.Series)
