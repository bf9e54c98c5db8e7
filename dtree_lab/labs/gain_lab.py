"""Edit the rows, and the arithmetic, the ranking and the winning question follow."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Unpack

from dtree_lab.api.tree import Tree
from dtree_lab.data.frames import ColumnOptions, Table
from dtree_lab.data.keywords import public
from dtree_lab.labs.controls import Controls, dropdown, feature_options
from dtree_lab.labs.edited_table import EditedTable, open_table
from dtree_lab.labs.panels import term_links, working_panel
from dtree_lab.labs.scene import News, Scene
from dtree_lab.labs.table_editor import TableLab, TableState, grown
from dtree_lab.learn.algorithm import Decision
from dtree_lab.learn.id3 import ID3
from dtree_lab.learn.nodes import LEAF
from dtree_lab.learn.subset import Subset
from dtree_lab.measures import CRITERIA
from dtree_lab.views import charts, reasons, words, working
from dtree_lab.views.outline import stump
from dtree_lab.views.theme import legend
from dtree_lab.views.tree_svg import tree_svg
from dtree_lab.views.writer import Writer

WINNER = -1
MOST_UNFOLDED = 100
MOST_BRANCHES = 5  # of more, the drawing and the working show only the first two
MOST_EXPLAINED = 6  # lines of working; a longer one has no room for its sentences

# On a narrow screen, a long ranking sends the drawing behind a tab.
NARROW = "'a' auto 'b' minmax(9em,1fr) 'dc' minmax(16em,auto) / 1fr"
NARROW_AND_LONG = "'a' auto 'dbc' 1fr / 1fr"


@dataclass(frozen=True, kw_only=True)
class GainState(TableState):
    feature: int  # whose working is shown, or WINNER
    criterion: str


@public
class GainLab(TableLab[GainState]):
    """Every feature's score at the root, with the working for one of them.

    Args:
        table: The table to edit. Without one, the tennis table.
        feature: The feature whose working is shown. Without one, the winner.
        criterion: "gain", "gain_ratio", "gini" or "error".

    Example:
        >>> import dtree_lab as dl
        >>> dl.labs.gain(dl.load("fish"))
        no surfacing has the highest gain, 0.420.
        no surfacing: 0.4200
        flippers: 0.1710
    """

    def __init__(
        self,
        table: Table | None = None,
        feature: Hashable = None,
        criterion: str = "gain",
        **options: Unpack[ColumnOptions],
    ) -> None:
        edited = open_table(table, "tennis", options)
        shown = WINNER if feature is None else edited.schema.place(feature)
        super().__init__(GainState(edited, feature=shown, criterion=ID3(criterion).criterion))

    def controls(self, state: GainState) -> Controls:
        features = [("the winner", WINNER), *feature_options(state.schema)]
        criteria = [(words.WORDING[criterion].score, criterion) for criterion in CRITERIA]
        return {
            "feature": dropdown("show", state.feature, features),
            "criterion": dropdown("rank by", state.criterion, criteria),
        }

    def tree_of(self, state: GainState) -> Tree:
        return self.recall(grown, state.table, ID3(state.criterion))

    def compare(self, before: GainState, state: GainState) -> News:
        if before.table.is_empty or state.table.is_empty:
            return News()
        old, new = (self.recall(_decision, s.table, s.criterion).favourite for s in (before, state))
        if LEAF in (old, new) or old == new:
            return News()
        return News(f"The winner has changed. Before, it was {state.schema.names[old]}.")

    def picture(self, state: GainState) -> Scene:
        algorithm, schema, rows = ID3(state.criterion), state.schema, Subset.whole(state.table.data)
        decision = self.recall(_decision, state.table, state.criterion)
        assert decision.candidates is not None
        shown = max(decision.favourite, 0) if state.feature == WINNER else state.feature
        verdict = caption = "No feature has two values, so none can split these rows."
        if decision.favourite != LEAF:
            verdict = reasons.why_it_won(decision, schema, algorithm)
            caption = reasons.why_it_won(decision, schema, algorithm, bold=True)

        split, score = rows.candidate(shown, decision), words.WORDING[state.criterion].score
        most = 10 if len(split.branches) <= MOST_BRANCHES else 2
        most_terms = max(most, len(schema.classes[:10]))
        writer = Writer(schema.classes, state.criterion, digits=3, most_terms=most_terms)
        most = MOST_UNFOLDED if state.unfolded else most
        boxes = stump(split, schema.classes, state.criterion, most)
        sums = working.of_candidate(writer, rows, decision, shown, algorithm)
        panels = [
            (f"Each feature's {score}", charts.ranking(decision, schema, algorithm, shown)),
            (legend(schema.classes), tree_svg(boxes, schema.classes)),
            ("Before and after", charts.mosaic(split, algorithm.measure, writer.noun)),
            working_panel(sums, terse=len(sums.steps) > MOST_EXPLAINED),
        ]
        scores = zip(schema.names, decision.candidates.score, strict=True)
        return Scene(
            caption,
            "\n".join([verdict, *(f"{name}: {value:.4f}" for name, value in scores)]),
            panels,
            grid="'a b' minmax(9em,1fr) 'c d' minmax(17em,auto) / 2fr 3fr",
            narrow_grid=NARROW if len(schema.names) <= 6 else NARROW_AND_LONG,
            hint="Click a bar to see its working. Point at a term to light its rows.",
            clicks=["feature"],
            links=term_links(split, state.rows_on_page()),
        )


def _decision(table: EditedTable, criterion: str) -> Decision:
    return Subset.whole(table.data).decision(ID3(criterion))
