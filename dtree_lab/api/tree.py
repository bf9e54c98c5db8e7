"""The tree that users hold."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd
from markupsafe import Markup

from dtree_lab.api import arguments
from dtree_lab.api.model import Model
from dtree_lab.api.reports import Explanation, RegressionReport, Report
from dtree_lab.data.dataset import Dataset
from dtree_lab.data.frames import ColumnOptions, Table
from dtree_lab.data.keywords import public
from dtree_lab.data.wording import leaves
from dtree_lab.learn import cost_complexity, validation
from dtree_lab.learn.fit import FittedTree
from dtree_lab.learn.nodes import LEAF
from dtree_lab.measures import TIE, Array
from dtree_lab.views import files, path, tree_text
from dtree_lab.views.markup import still
from dtree_lab.views.outline import MOST_NODES, Box, outline
from dtree_lab.views.tree_svg import standalone, with_key

if TYPE_CHECKING:
    import graphviz

MOST_SAVED = 500  # nodes in a saved picture; more would be neither legible nor quick


@dataclass(frozen=True, repr=False)
class DrawnTree:
    """Part of a tree, which displays itself in a notebook."""

    markup: Markup
    caption: str

    def __repr__(self) -> str:
        return self.caption

    def _repr_html_(self) -> str:
        return still(self.markup)


class Tree(Model):
    """A decision tree. It displays itself in a notebook, and print() gives it as text."""

    def __init__(self, fitted: FittedTree, class_counts: Array) -> None:
        super().__init__(fitted.schema, class_counts)
        self.fitted = fitted

    @property
    def n_leaves(self) -> int:
        """All its leaves, as Weka counts them."""
        return len(self.fitted.nodes.leaves())

    @property
    def n_used_leaves(self) -> int:
        """The leaves that some training row reaches, as C5.0 counts them."""
        return self.fitted.nodes.n_used()

    @property
    def n_nodes(self) -> int:
        """Its questions and its leaves."""
        return len(self.fitted.nodes.in_tree())

    @property
    def depth(self) -> int:
        """The most questions that it ever asks of a row."""
        return len(list(self.fitted.nodes.levels())) - 1

    @property
    def winnowed(self) -> list[Any]:
        """The features that C5.0 set aside before growing it."""
        return [self.features[index] for index in self.fitted.winnowed]

    @public
    def rules(self) -> tree_text.Lines:
        """An IF-THEN sentence for each leaf.

        Example:
            >>> import dtree_lab as dl
            >>> dl.id3(dl.load("tennis")).rules()[2]
            'IF outlook = overcast THEN play = yes (4)'
        """
        return tree_text.rules(self.fitted)

    @public
    def to_dict(self) -> Any:
        """Nested dicts, `{feature: {branch: subtree}}`, with an answer for each leaf.

        Example:
            >>> import dtree_lab as dl
            >>> dl.id3(dl.load("fish")).to_dict()
            {'no surfacing': {1: {'flippers': {1: 'yes', 0: 'no'}}, 0: 'no'}}
        """
        return tree_text.as_dict(self.fitted)

    @public
    def prune(
        self, table: Table | Dataset, *, ties: str = "prune", **options: Unpack[ColumnOptions]
    ) -> "Tree":
        """Reduced-error pruning: a new tree, without the subtrees that do not help on these rows.

        Args:
            table: Validation rows, which the tree did not learn from.
            ties: "prune" or "keep" a subtree that does exactly as well as a leaf.

        Example:
            >>> import dtree_lab as dl
            >>> train, validation = dl.train_test_split(dl.generate("picnic", noise=0.2))
            >>> dl.id3(train).prune(validation).n_leaves < dl.id3(train).n_leaves
            True
        """
        fit = self.fitted.copy()
        validation.reduce_errors(fit, self.labelled(table, options), ties)
        return Tree(fit, self.class_counts)

    @public
    def pruning_path(self) -> pd.DataFrame:
        """The subtrees that pruning the weakest link gives in turn, and the `alpha` of each.

        Example:
            >>> import dtree_lab as dl
            >>> dl.cart(dl.load("loan")).pruning_path()
               alpha  n_leaves  impurity
            0   0.00         3      0.00
            1   0.24         1      0.48
        """
        return pd.DataFrame(cost_complexity.pruning_path(self.fitted)._asdict())

    @public
    def show(self, node: int = 0, max_nodes: int | None = MOST_NODES) -> DrawnTree:
        """The drawing from one node down.

        Args:
            node: The top node. A folded subtree shows its number after #.

        Example:
            >>> import dtree_lab as dl
            >>> dl.id3(dl.load("tennis")).show(max_nodes=4)
            ID3 tree with 5 leaves
        """
        arguments.number("node=", node, 0, whole=True)
        picture = with_key(self._outline(max_nodes, node), self.classes)
        return DrawnTree(picture, f"{self.fitted.algorithm.name} tree with {leaves(self.n_leaves)}")

    @public
    def to_graphviz(self, max_nodes: int | None = None) -> "graphviz.Digraph":
        """The tree as a `graphviz.Digraph`.

        Example:
            >>> import dtree_lab as dl
            >>> "outlook" in dl.id3(dl.load("tennis")).to_graphviz().source
            True
        """
        from dtree_lab.views import tree_export

        return tree_export.digraph(self._outline(max_nodes), self.classes)

    @public
    def save(self, path: str | Path, max_nodes: int | None = MOST_SAVED) -> None:
        """Write the model (.json), a picture (.svg, .png, .pdf), .dot source or the rules (.txt).

        Args:
            path: The file. One that exists is replaced. `dl.read_model` reads a .json file back.

        Example:
            >>> import dtree_lab as dl
            >>> dl.id3(dl.load("tennis")).save("tennis.svg")
        """
        Path(path).expanduser().write_bytes(self.export(Path(path).suffix, max_nodes))

    def export(self, suffix: str, max_nodes: int | None = MOST_SAVED) -> bytes:
        match suffix.lower():
            case ".svg" | ".png" as kind:
                return files.export(standalone(self._outline(max_nodes), self.classes), kind)
            case ".pdf":
                from dtree_lab.views import tree_export

                return tree_export.pdf(self._outline(max_nodes), self.classes)
            case ".dot" | ".gv":
                return str(self.to_graphviz().source).encode()
            case ".txt":
                return f"{self.rules()}\n".encode()
            case ".json":
                return super().export(suffix)
        raise ValueError(f"A tree saves as .json, .svg, .png, .pdf, .dot or .txt, not {suffix!r}.")

    def shares(self, cells: Array) -> Array:
        return self.fitted.proba(cells)

    def answers(self, cells: Array) -> Array:
        return self.fitted.predict(cells)

    def vote(self, cells: Array) -> tuple[Array, Array]:
        """Each row's class and the confidence in it, in which a costly class counts for more."""
        shares, costs = self.shares(cells), self.fitted.costs
        labels = self.fitted.decide(shares)
        if costs is not None:
            shares *= costs.sum(axis=1) + TIE
            shares /= shares.sum(axis=1, keepdims=True)
        return labels, shares[np.arange(len(labels)), labels]

    def asked(self, cells: Array) -> Array:
        asked, visits = np.zeros(cells.shape, bool), self.fitted.visits(cells)
        feature = self.fitted.nodes.feature[visits.at]
        asked[feature[feature != LEAF], visits.rows[feature != LEAF]] = True
        return asked & ~np.isnan(cells)

    def credit(self) -> Array:
        """The impurity that each feature's tests remove."""
        nodes, ids = self.fitted.nodes, self.fitted.nodes.inner_nodes()
        return np.bincount(nodes.feature[ids], self.fitted.removed()[ids], len(self.features))

    def size(self) -> str:
        return leaves(self.n_used_leaves)

    def lines(self) -> Iterator[str]:
        return tree_text.lines(self.fitted)

    def explain_cells(self, cells: Array) -> Explanation:
        steps = path.steps(self.fitted, cells, path.visits(self.fitted, cells))
        return Explanation(tuple(steps), self._predict(cells)[0])

    def _lit(self, cells: Array) -> Markup:
        reached = path.visits(self.fitted, cells)
        boxes = self._outline(MOST_NODES, through=set(list(reached)[:MOST_NODES]))
        return with_key(boxes, self.classes, path.marks(reached))

    def _report(self, data: Dataset, predicted: Array, unseen: int) -> Report | RegressionReport:
        if self.classes:
            return super()._report(data, predicted, unseen)
        return RegressionReport.of(data, predicted, float(self.fitted.nodes.mean[0]), unseen)

    def _repr_html_(self) -> str:
        return self.show()._repr_html_()

    def _outline(self, most: int | None, top: int = 0, through: Collection[int] = ()) -> list[Box]:
        if most is not None:
            arguments.number("max_nodes=", most, 1, whole=True)
        if not self.fitted.nodes.way_to(top):
            raise ValueError(f"This tree has no node {top!r}. Use a number shown after #.")
        return outline(self.fitted, most, top, through)
