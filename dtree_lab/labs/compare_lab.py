"""ID3, C4.5 and C5.0 on one table, with each improvement a switch."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd
from markupsafe import Markup

from dtree_lab.api.ensembles import Boosted, RuleSet
from dtree_lab.api.generating import generate
from dtree_lab.api.holding_out import hold_out
from dtree_lab.api.learning import c45, c50, id3
from dtree_lab.api.model import Model
from dtree_lab.api.tree import Tree
from dtree_lab.data.dataset import Dataset
from dtree_lab.data.frames import ColumnOptions, Table
from dtree_lab.data.keywords import public
from dtree_lab.data.wording import leaves, plural
from dtree_lab.labs.controls import Controls, dropdown, slider, switch
from dtree_lab.labs.edited_table import open_table
from dtree_lab.labs.lab import Lab
from dtree_lab.labs.panels import drawing, node_view, with_legend
from dtree_lab.labs.scene import Links, Panel, Scene, State
from dtree_lab.views import charts, words
from dtree_lab.views.markup import NBSP, html_table, join, tag
from dtree_lab.views.reasons import why_boosting_stopped
from dtree_lab.views.theme import ACCENT, chip
from dtree_lab.views.tree_svg import Highlights

MOST_NODES, MOST_RULES = 11, 7
LEARNERS: dict[str, Any] = {"ID3": id3, "C4.5": c45, "C5.0": c50}
SWITCHES = {
    "ratio": "ID3: gain ratio",
    "two_rows": "ID3: 2 or more rows in a branch",
    "prune": "C4.5: prune",
    "subsets": "C5.0: group values",
    "global_pruning": "prune globally",
    "winnow": "winnow",
    "rules": "rules",
    "boost": "boost",
}


@dataclass(frozen=True, kw_only=True)
class CompareState(State):
    rows: int
    ratio: bool = False
    two_rows: bool = False
    prune: bool = True
    subsets: bool = True
    global_pruning: bool = True
    winnow: bool = False
    rules: bool = False
    boost: bool = False
    shown: str = "C5.0"


@public
class CompareLab(Lab[CompareState]):
    """The three algorithms, trained on the same rows and tested on a third of the table.

    Args:
        table: The table to learn from and test on. Without one, 450 picnics with noise.

    Example:
        >>> import dtree_lab as dl
        >>> dl.labs.compare().models["C5.0"].n_leaves
        5
    """

    MAIN = "rows"
    SHAPE = ("rows", "shown", *SWITCHES)

    def __init__(self, table: Table | None = None, **options: Unpack[ColumnOptions]) -> None:
        data = open_table(table, generate("picnic", 450, noise=0.1), options).data
        self._pool, self._test = hold_out(data, 1 / 3)
        self._order = np.random.default_rng(0).permutation(len(self._pool))
        super().__init__(CompareState(rows=len(self._pool)))

    @property
    def table(self) -> pd.DataFrame:
        """The training rows."""
        return self._train(self.state.rows).to_frame()

    @property
    def models(self) -> dict[str, Any]:
        """Each algorithm's model, or None if it refused these rows."""
        return {name: model for name, (model, _) in self._results(self.state).items()}

    @property
    def tree(self) -> Tree:
        """C4.5's tree. The other two are in `models`."""
        tree: Tree = self.models["C4.5"]
        return tree

    def controls(self, state: CompareState) -> Controls:
        return {
            "rows": slider("training rows", state.rows, 1, len(self._pool)),
            **{name: switch(label, getattr(state, name)) for name, label in SWITCHES.items()},
            "shown": dropdown("close-up of", state.shown, zip(LEARNERS, LEARNERS, strict=True)),
        }

    def draw(self, state: CompareState) -> Scene:
        results, train = self._results(state), self._train(state.rows)
        baseline = (self._test.labels == np.bincount(train.labels).argmax()).mean()
        caption = (
            f"Each learns from {plural(state.rows, 'row')}, and is tested on {len(self._test):,} "
            f"more. Always predicting the training rows' majority class gets {baseline:.1%} right."
        )
        panels: list[Panel] = []
        lines = []
        for name, (model, score) in results.items():
            lines.append(
                f"{name}: {_size(model)}, {score:.1%} right" if model else f"{name}: no tree"
            )
            if isinstance(model, Boosted) and model.stopped:
                caption += f" {why_boosting_stopped(model.stopped)}"
            panels.append(_overview(lines[-1], model, score) if model else (lines[-1], score))
        close_up, links = self._close_up(state, _first(results[state.shown][0]), train)
        grid = "'a d' 1fr 'b d' 1fr 'c d' 1fr / 2fr 3fr"
        if state.picked is not None:
            grid = "'a d' 1fr 'b d' 1fr 'c efg' 12em / 2fr 3fr"
        hint = "Click a node of the close-up to see its rows, or a dashed node to open it."
        panels += close_up
        return Scene(
            caption, "\n".join(lines), panels, grid, hint=hint, clicks=["node"], links=links
        )

    def _close_up(
        self, state: CompareState, model: Any, train: Dataset
    ) -> tuple[list[Panel], Links]:
        name = "C5.0's first trial" if state.shown == "C5.0" and state.boost else state.shown
        heading = with_legend(name, train.schema.classes)
        if not isinstance(model, Tree):
            return [(heading, _rules(model) if model else "")], {}
        drawn = heading, drawing(model.fitted, state, MOST_NODES, Highlights(state.picked))
        if state.picked is None:
            return [drawn], {}
        panels, links = node_view(model.fitted, train, state.picked, 4)
        return [drawn, *panels], links

    def _train(self, n_rows: int) -> Dataset:
        return self._pool.take(np.sort(self._order[:n_rows]))

    def _results(self, state: CompareState) -> dict[str, tuple[Any, Any]]:
        criterion = "gain_ratio" if state.ratio else "gain"
        of_c50 = {k: getattr(state, k) for k in ("subsets", "global_pruning", "winnow", "rules")}
        keywords: dict[str, dict[str, Any]] = {
            "ID3": {"criterion": criterion, "min_rows": 2 if state.two_rows else 1},
            "C4.5": {"prune": state.prune},
            "C5.0": {"trials": 10 if state.boost else 1} | of_c50,
        }
        return {
            name: self.recall(self._result, name, state.rows, tuple(own.items()))
            for name, own in keywords.items()
        }

    def _result(self, name: str, n_rows: int, keywords: Any) -> tuple[Any, float | str]:
        """A model and its accuracy, or None and the reason."""
        try:
            model = LEARNERS[name](self._train(n_rows), **dict(keywords))
        except ValueError as refusal:  # of too many missing values, which the others can take
            return None, str(refusal)
        return model, model.score(self._test)


def _first(model: Any) -> Any:
    return model.trials[0] if isinstance(model, Boosted) else model


def _size(model: Model) -> str:
    """Leaves with no rows count too, as they do in the drawing."""
    return leaves(model.n_leaves) if isinstance(model, Tree) else model.size()


def _overview(title: str, model: Any, accuracy: float) -> Panel:
    first, note = _first(model), ""
    if isinstance(first, Tree) and first.n_nodes > 2 * charts.MOST_MARKS:
        note = "Only the top is drawn."
    elif first is not model:
        note = f"The first has {_size(first)}."
    gauge = tag("div", charts.bar(accuracy, ACCENT), style="width:22em;background-color:#8884")
    heading = join([tag("span", title, class_="dl-big"), NBSP, note, gauge])
    if isinstance(first, Tree):
        return heading, charts.silhouette(first.fitted, 380, 100)
    return heading, "Rules have no tree to draw."


def _rules(model: RuleSet) -> Markup:
    schema, rules = model.schema, model.chosen
    lines = [
        [
            tag("div", words.where(schema, rule.conditions), class_="dl-wraps"),
            chip(rule.label, schema.classes),
        ]
        for rule in rules[:MOST_RULES]
    ]
    if len(rules) > MOST_RULES:
        lines.append([tag("i", f"and {plural(len(rules) - MOST_RULES, 'more rule')}")])
    lines.append([tag("i", "no rule fits"), chip(model.default_code, schema.classes)])
    return html_table(["if", "then"], lines)
