"""C5.0's other models: a set of rules, and a committee of boosted trees or rule sets."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from markupsafe import Markup

from dtree_lab.api.model import MOST_LINES, Model
from dtree_lab.api.reports import Explanation
from dtree_lab.api.tree import Tree
from dtree_lab.data.dataset import Schema
from dtree_lab.data.keywords import public
from dtree_lab.data.wording import plural, show_weight
from dtree_lab.learn.boosting import EarlyStop
from dtree_lab.learn.fit import batches
from dtree_lab.learn.rule_search import Rule
from dtree_lab.measures import TIE, Array, first_best
from dtree_lab.views import tree_text, words
from dtree_lab.views.markup import flush_left, html_table, still, tag
from dtree_lab.views.reasons import why_boosting_stopped
from dtree_lab.views.theme import chip

MOST_TRIALS = 10  # that a notebook draws


class RuleSet(Model):
    """Unordered rules. Every rule that fits a row votes with its confidence."""

    def __init__(
        self,
        schema: Schema,
        class_counts: Array,
        chosen: Sequence[Rule],
        default_code: int,
        set_aside: tuple[int, ...],
    ) -> None:
        super().__init__(schema, class_counts)
        self.chosen, self.default_code, self.set_aside = chosen, default_code, set_aside

    @property
    def n_rules(self) -> int:
        return len(self.chosen)

    @property
    def default(self) -> object:
        """The answer when no rule fits."""
        return self.classes[self.default_code]

    @public
    def rules(self) -> tree_text.Lines:
        """An IF-THEN sentence for each rule.

        Example:
            >>> import dtree_lab as dl
            >>> dl.c50(dl.load("tennis"), rules=True).rules()[0]
            'IF outlook = sunny AND humidity = high THEN play = no (3, confidence 0.800)'
        """
        return tree_text.Lines(map(self._sentence, self.chosen))

    def matches(self, cells: Array) -> Array:
        """[rule, row]: whether the row meets all the rule's conditions."""
        matches = np.ones((self.n_rules, cells.shape[1]), bool)
        holds = cache(lambda condition: condition.holds(cells))  # rules share most conditions
        for rule, match in zip(self.chosen, matches, strict=True):
            for condition in rule.conditions:
                match &= holds(condition)
        return matches

    def shares(self, cells: Array) -> Array:
        return self._count_votes(cells)[0]

    def answers(self, cells: Array) -> Array:
        return self.vote(cells)[0]

    def vote(self, cells: Array) -> tuple[Array, Array]:
        """Each row's class, and the confidence of the best rule for it: a half by default."""
        shares, surest = self._count_votes(cells)
        shares[:, self.default_code] += 2 * TIE
        labels = first_best(shares)
        return labels, np.maximum(surest[np.arange(len(labels)), labels], 0.5)

    def asked(self, cells: Array) -> Array:
        asked = np.zeros(cells.shape, bool)
        for rule, match in zip(self.chosen, self.matches(cells), strict=True):
            asked[[condition.feature for condition in rule.conditions]] |= match
        return asked

    def credit(self) -> Array:
        """The rows that each rule gets right, shared equally among the features that it tests."""
        credit = np.zeros(len(self.features))
        for rule in self.chosen:
            features = list({condition.feature for condition in rule.conditions})
            credit[features] += (rule.covered - rule.errors) / max(len(features), 1)
        return credit

    def size(self) -> str:
        return plural(self.n_rules, "rule")

    def lines(self) -> Iterator[str]:
        yield from (f"{number}. {rule}" for number, rule in enumerate(self.rules(), 1))
        yield f"If no rule fits: {self.default}"

    def explain_cells(self, cells: Array) -> Explanation:
        fitting = np.flatnonzero(self.matches(cells)[:, 0]).tolist()
        steps = [f"Rule {n + 1} fits: {self._sentence(self.chosen[n])}" for n in fitting]
        answer = self._predict(cells)[0]
        if not steps:
            return Explanation((f"Answer: {answer} (the default, since no rule fits).",), answer)
        return Explanation((*steps, f"Answer: {answer} (the strongest total vote)."), answer)

    def _repr_html_(self) -> str:
        lines = map(self._line, range(min(self.n_rules, MOST_LINES)))
        parts = [html_table(["", flush_left("if"), "then", "rows", "errors", "confidence"], lines)]
        if self.n_rules > MOST_LINES:
            parts.append(tag("p", f"These are the first {MOST_LINES:,} of {self.n_rules:,} rules."))
        default = chip(self.default_code, self.classes)
        return still(*parts, Markup("<p>If no rule fits: {}</p>").format(default))

    def _line(self, place: int) -> list[object]:
        rule = self.chosen[place]
        premise = flush_left(words.where(self.schema, rule.conditions))
        backing = (
            show_weight(rule.covered, 1),
            show_weight(rule.errors, 1),
            f"{rule.confidence:.3f}",
        )
        return [place + 1, premise, chip(rule.label, self.classes), *backing]

    def _sentence(self, rule: Rule) -> str:
        rows = tree_text.support(rule.covered, rule.errors)
        conclusion = f"{self.classes[rule.label]} ({rows}, confidence {rule.confidence:.3f})"
        return tree_text.rule(self.schema, rule.conditions, conclusion)

    def _count_votes(self, cells: Array) -> tuple[Array, Array]:
        """[row, class]: the share of the votes, and the largest single vote."""
        votes, surest = np.zeros((2, len(self.classes), cells.shape[1]))
        for rows, batch in batches(cells):
            for rule, match in zip(self.chosen, self.matches(batch), strict=True):
                here, vote = (rule.label, rows.start + match.nonzero()[0]), rule.vote / 1000
                votes[here] += vote
                surest[here] = np.maximum(surest[here], vote)
        votes[self.default_code, ~votes.any(axis=0)] = 1
        return (votes / votes.sum(axis=0)).T, surest.T


class Boosted(Model):
    """Trees or rule sets that vote. Each was trained to mend the errors of those before it."""

    def __init__(
        self, trials: list[Tree | RuleSet], weights: Array, stopped: EarlyStop | None, default: int
    ) -> None:
        super().__init__(trials[0].schema, trials[0].class_counts)
        self.members, self.stopped = trials, stopped
        self.weights = weights  # [trial, row]: what each learnt from. A file does not keep these
        self.default_code = default  # the commonest class, which wins ties

    @property
    def trials(self) -> list[Tree | RuleSet]:
        """The members, each a model of its own."""
        return list(self.members)

    @property
    def headline(self) -> str:
        vote = f"A vote of {self.size()}."
        return f"{vote} {why_boosting_stopped(self.stopped)}" if self.stopped else vote

    def ballots(self, cells: Array) -> Iterator[Array]:
        """[row, class] for each trial: its confidence, given to the class that it answers."""
        for trial in self.members:
            labels, confidence = trial.vote(cells)
            ballot = np.zeros((len(labels), len(self.classes)))
            ballot[np.arange(len(labels)), labels] = np.maximum(confidence, TIE)
            yield ballot

    def elect(self, votes: Array) -> Array:
        """The winner of each line of `votes[..., class]`."""
        shares = votes / votes.sum(axis=-1, keepdims=True)
        shares[..., self.default_code] += 2 * TIE
        return first_best(shares)

    def shares(self, cells: Array) -> Array:
        if len(self.members) == 1:
            return self.members[0].shares(cells)
        votes = np.asarray(sum(self.ballots(cells)))
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def answers(self, cells: Array) -> Array:
        if len(self.members) == 1:
            return self.members[0].answers(cells)
        return self.elect(self.shares(cells))

    def asked(self, cells: Array) -> Array:
        return np.asarray(sum(trial.asked(cells) for trial in self.members), bool)

    def credit(self) -> Array:
        """Every trial has an equal say."""
        return np.asarray(sum(trial.importance() for trial in self.members))

    def size(self) -> str:
        return plural(len(self.members), "trial")

    def lines(self) -> Iterator[str]:
        yield self.headline
        for number, trial in enumerate(self.members, 1):
            yield from ["", f"Trial {number}"]
            yield from trial.lines()

    def explain_cells(self, cells: Array) -> Explanation:
        votes, classes = np.vstack(list(self.ballots(cells))), self.classes
        steps = [
            f"Trial {number} votes {classes[vote.argmax()]} with confidence {vote.max():.2f}."
            for number, vote in enumerate(votes, 1)
        ]
        totals = zip(classes, votes.sum(axis=0), strict=True)
        summed = ", ".join(f"{name} {total:.2f}" for name, total in totals if total)
        answer = self._predict(cells)[0]
        return Explanation((*steps, f"Answer: {answer} (votes: {summed})."), answer)

    def _repr_html_(self) -> str:
        parts = [tag("p", self.headline)]
        for number, trial in enumerate(self.members[:MOST_TRIALS], 1):
            title = tag("summary", f"Trial {number}: {trial.size()}")
            parts.append(tag("details", title, trial._repr_html_()))
        if len(self.members) > MOST_TRIALS:
            parts.append(Markup("<p>The rest are in <code>model.trials</code>.</p>"))
        return still(*parts)
