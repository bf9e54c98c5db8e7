"""The workbench's table, derived from a file, the options for it, and the edits."""

import ast
import io
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd

from dtree_lab.data.frames import ColumnOptions, as_frame
from dtree_lab.data.question import ReadOptions
from dtree_lab.data.read import read_with_report
from dtree_lab.data.spelling import is_gap
from dtree_lab.labs.edited_table import CLASS, EditedTable, lab_data

# (A row's place in the file, a column's name) and its value. The column None holds the copies.
Edits: TypeAlias = frozenset[tuple[tuple[int, Hashable], Any]]
KINDS = ("numeric", "categorical")


@dataclass(frozen=True, eq=False)
class TableSource:
    """A path, an upload, pasted text or a DataFrame, and all that was chosen about it."""

    given: str | bytes | pd.DataFrame
    name: str = ""  # of the upload or the built-in table, or the path itself
    options: str = ""  # keywords of `read`, as they are typed
    target: Hashable = None
    # Each role is "ignore", or a keyword: "numeric", "categorical" or "weights".
    roles: tuple[tuple[Hashable, str], ...] = ()

    @property
    def is_file(self) -> bool:
        return not isinstance(self.given, pd.DataFrame)

    def having(self, role: str) -> list[Hashable]:
        return [name for name, own in self.roles if own == role]

    def keywords(self) -> dict[str, Any]:
        """The choices as keywords."""
        chosen = {role: self.having(role) for role in KINDS}
        named = {"target": self.target, "weights": next(iter(self.having("weights")), None)}
        return {key: value for key, value in (named | chosen).items() if value not in (None, [])}

    def read_keywords(self) -> dict[str, Any]:
        """The typed options, overruled by what was chosen since."""
        keywords, chosen = parse_options(self.options), dict(self.roles)
        for role in keywords.keys() & KINDS:
            names = keywords[role] if isinstance(keywords[role], list | tuple) else [keywords[role]]
            keywords[role] = [name for name in names if name not in chosen]
        if keywords.get("weights") in chosen:
            del keywords["weights"]
        for key, value in self.keywords().items():
            keywords[key] = keywords.get(key, []) + value if isinstance(value, list) else value
        return keywords


class OpenedTable:
    """A source once it has been read."""

    def __init__(self, source: TableSource) -> None:
        frame, self.source, self.report = source.given, source, ""
        self.keywords = source.keywords()  # those that an algorithm needs beside the frame
        if not isinstance(frame, pd.DataFrame):
            file: Any = io.BytesIO(frame) if isinstance(frame, bytes) else source.name or None
            text = None if file else str(frame)
            frame, self.report = read_with_report(file, text=text, **source.read_keywords())
            target = frame.columns[-1]  # reading has applied every choice but this column's kind
            self.keywords = {kind: [target] for kind in KINDS if target in source.having(kind)}
        self.frame = frame  # every row and column, those without a class and the ignored ones too
        used = frame.drop(columns=[name for name in source.having("ignore") if name in frame])
        data = lab_data(used.reset_index(drop=True), cast(ColumnOptions, self.keywords))
        self.places = data.row_names  # [line]: its row of the frame
        self.table = EditedTable.of(replace(data, row_names=frame.index.to_numpy()[self.places]))

    def place_of(self, line: int) -> int:
        """Added rows follow the last row of the frame."""
        added = line - len(self.places)
        return int(self.places[line]) if added < 0 else len(self.frame) + added

    def edited(self, edits: Edits) -> EditedTable:
        """With the edits made. Those in rows and columns that are not in use are passed over."""
        table, schema = self.table, self.table.schema
        for _ in range(self._n_rows(edits) - len(self.frame)):
            table = table.with_new_line()
        lines = {self.place_of(line): line for line in range(len(table.lines))}
        columns = {name: n for n, name in enumerate(schema.names)} | {schema.target.name: CLASS}
        unlabelled = self._unlabelled(edits)
        for (place, name), value in sorted(edits, key=str):
            if place in lines and place in unlabelled:
                table = table.with_copies(lines[place], 0)  # it stays on screen, but does not count
            elif place in lines and name is None:
                table = replace(table, most_copies=max(table.most_copies, value))
                table = table.with_copies(lines[place], value)
            elif place in lines and name in columns:
                table = table.with_cell(lines[place], columns[name], value)
        return table

    def whole(self, edits: Edits, table: EditedTable) -> pd.DataFrame:
        """Every row and column as edited, with the class last, and a row for each copy."""
        frame = self.with_cells(edits)
        unlabelled = self._unlabelled(edits)
        lines = [n for n in range(len(table.lines)) if self.place_of(n) not in unlabelled]
        places = [self.place_of(line) for line in lines]
        for name, cells in table.lines.to_frame().iloc[lines].items():
            frame[name] = _overlaid(frame[name], places, cells)
        frame = frame[sorted(frame, key=lambda name: name == table.schema.target.name)]
        names = [*self.frame.index, *table.lines.row_names[len(self.places) :]]
        frame.index, copies = pd.Index(names, name=self.frame.index.name), np.ones(len(frame), int)
        frame.attrs = dict(self.frame.attrs)
        if (weights := self.weights) is None:
            copies[places] = table.copies[lines]
        else:
            frame.iloc[places, list(frame).index(weights)] = table.copies[lines].tolist()
            frame.attrs["weights"] = weights
        return frame.iloc[np.arange(len(frame)).repeat(copies)]

    def with_cells(self, edits: Edits) -> pd.DataFrame:
        frame = self.frame.astype(object).reset_index(drop=True).reindex(range(self._n_rows(edits)))
        for (place, name), value in edits:
            if name is not None:
                frame.iloc[place, list(frame).index(name)] = value
        return frame

    @property
    def weights(self) -> Hashable:
        return self.keywords.get("weights", self.frame.attrs.get("weights"))

    def role_of(self, name: Hashable) -> str:
        schema = self.table.schema
        for column in (*schema.features, schema.target):
            if column.name == name:
                return "numeric" if column.is_numeric else "categorical"
        return "weights" if name == self.weights else "ignore"

    def _unlabelled(self, edits: Edits) -> set[int]:
        """The rows whose class was blanked while that column was a feature."""
        target = self.table.schema.target.name
        return {place for (place, name), value in edits if name == target and is_gap(value)}

    def _n_rows(self, edits: Edits) -> int:
        return max([len(self.frame), *(place + 1 for (place, _), _ in edits)])


def source_of(table: Any, options: Any) -> TableSource:
    """From the table and the keywords that a lab is given."""
    data = lab_data(table, options)
    frame, weights = as_frame(table, options.get("columns")), options.get("weights")
    if pd.api.types.is_list_like(weights):
        frame, weights = frame.assign(copies=np.asarray(weights)), "copies"
    columns = (*data.schema.features, data.schema.target)
    roles = [(each.name, "numeric" if each.is_numeric else "categorical") for each in columns]
    roles += [] if weights is None else [(weights, "weights")]
    return TableSource(frame, target=data.schema.target.name, roles=tuple(roles))


def parse_options(options: str) -> dict[str, Any]:
    """`sheet=2, header=False` as a dict. Nothing typed here is run."""
    try:
        call = ast.parse(f"read({options})", mode="eval").body
        if not isinstance(call, ast.Call) or call.args:
            raise SyntaxError
        keywords = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
    except (SyntaxError, ValueError):
        raise ValueError('Write the options like this: sheet=2, encoding="gbk"') from None
    if unknown := keywords.keys() - (known := ReadOptions.__annotations__):
        raise ValueError(f"There is no option {min(unknown)}=. Choose from {', '.join(known)}.")
    return keywords


def as_code(*arguments: str, **keywords: Any) -> str:
    """What stands between the brackets of a call."""
    return ", ".join([*arguments, *(f"{key}={value!r}" for key, value in keywords.items())])


def _overlaid(column: pd.Series, places: list[int], cells: pd.Series) -> Any:
    """The column with these cells in their places, and of their kind."""
    values = column.to_numpy(object, copy=True)
    values[places] = cells.to_numpy(object)
    values[[is_gap(value) for value in values]] = np.nan
    if cells.dtype != "category":
        return pd.Series(values).infer_objects()
    order = dict.fromkeys([*cells.cat.categories, *pd.Series(values).dropna()])
    return pd.Categorical(values, pd.Index(list(order)))
