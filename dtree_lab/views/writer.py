"""Lines of arithmetic from counts to scores, in the notation of one book."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dtree_lab import measures
from dtree_lab.data.wording import plural, show_weight, to_12_digits
from dtree_lab.learn.subset import Scores, Split
from dtree_lab.measures import MIN_WEIGHT, Array, Impurity
from dtree_lab.views import words
from dtree_lab.views.formula import (
    UNROUNDED,
    Fraction,
    Step,
    Sub,
    Term,
    Token,
    Tokens,
    Word,
    joined,
)


@dataclass(frozen=True)
class Notation:
    """One book's symbols. {} stands for the feature's name, and _{} and _R are subscripts."""

    entropy: str
    rows: str
    remainder: str
    gain: str
    split_info: str
    gain_ratio: str
    gini_index: str


NOTATIONS = {
    "course": Notation(
        "H", "S", "H(S | {})", "Gain({})", "SplitInfo({})", "GainRatio({})", "Gini(S | {})"
    ),
    "zhou": Notation(
        "Ent", "D", "Ent(D | {})", "Gain(D, {})", "IV({})", "Gain_ratio(D, {})", "Gini_index(D, {})"
    ),
    "li": Notation("H", "D", "H(D | {})", "g(D, {})", "H_{}(D)", "g_R(D, {})", "Gini(D, {})"),
}


@dataclass(frozen=True)
class Writer:
    """Writes out the steps for one criterion, in one notation."""

    classes: Sequence[Any]
    criterion: str = "gain"
    notation: str = "course"
    digits: int = 4
    most_terms: int = 40

    def __post_init__(self) -> None:
        if self.notation not in NOTATIONS:
            raise ValueError(f"notation= must be one of {list(NOTATIONS)}, not {self.notation!r}.")

    @property
    def noun(self) -> str:
        return words.WORDING[self.criterion].impurity

    @property
    def measure(self) -> Impurity:
        return measures.MEASURES[self.criterion]

    @property
    def symbols(self) -> Notation:
        return NOTATIONS[self.notation]

    def number(self, number: Any) -> str:
        return f"{self.rounded(number):.{self.digits}f}".replace("-", "−") if number else "0"

    def rounded(self, number: Any) -> float:
        return round(to_12_digits(number), self.digits)

    def line(self, say: str, subject: Tokens, terms: Tokens, result: Any, by_hand: Any) -> Step:
        """`by_hand` is what the terms come to as printed. If that differs, the line says why."""
        adds_up = abs(by_hand - self.rounded(result)) <= 0.500001 * 10**-self.digits
        note = "" if adds_up else UNROUNDED
        return Step(say, subject, terms, self.number(result), note)

    def series(self, sign: str, terms: Sequence[Token]) -> Tokens:
        rest = ["…"] if len(terms) > self.most_terms else []
        return joined(sign, ((term,) for term in [*terms[: self.most_terms], *rest]))

    def node(self, counts: Array) -> Step:
        """The impurity of a node."""
        say = f"The {self.noun} of {plural(counts.sum(), 'row')} ({self._counts(counts)}):"
        return self._impurity(say, self.symbols.rows, counts)

    def split(self, split: Split, penalty: float = 0.0) -> list[Step]:
        """Every step from a node's counts to the score of one test."""
        scores = split.scores(self.measure)
        steps = [self.node(split.counts.sum(axis=0)), *self._branches(split)]
        steps += [self.remainder(split, scores, split.feature.name), self._gain(split, scores)]
        if penalty:
            say = "The best of many tests gains a little by luck, so a penalty is subtracted:"
            less = (f"{self.number(scores.gain)} − {self.number(penalty)}",)
            by_hand = self.rounded(scores.gain) - self.rounded(penalty)
            steps.append(self.line(say, ("NetGain",), less, scores.gain - penalty, by_hand))
        if self.criterion == "gain_ratio":
            steps += self._ratio(split, max(scores.gain - penalty, 0), scores.split_info)
        return steps

    def remainder(self, split: Split, scores: Scores, name: Any) -> Step:
        sizes, impurities = split.sizes, scores.branches
        terms = [
            Term((share(sizes[n], sizes.sum()), f" × {self.number(impurities[n])}"), branch=n)
            for n in present(sizes)
        ]
        others = {"gini": self.symbols.gini_index, "error": "Error(S | {})"}
        subject = named(others.get(self.criterion, self.symbols.remainder), name)
        by_hand = printed_shares(sizes) @ [self.rounded(each) for each in impurities]
        say = "Weight each branch by its share of the rows:"
        return self.line(say, subject, self.series(" + ", terms), scores.remainder, by_hand)

    def _branches(self, split: Split) -> list[Step]:
        filled, steps = present(split.sizes), []
        for n in filled[: self.most_terms]:
            label = words.answer(split.feature, split.branches[n])
            say = f"Branch {label} ({self._counts(split.counts[n])}):"
            steps.append(self._impurity(say, Word(label), split.counts[n], n))
        if rest := len(filled) - len(steps):
            others = plural(rest, "more branch", "more branches")
            steps.append(Step(f"The same is done for {others}."))
        return steps

    def _impurity(self, say: str, of: str | Word, counts: Array, branch: int | None = None) -> Step:
        symbol = words.WORDING[self.criterion].symbol
        symbol = self.symbols.entropy if symbol == "H" else symbol
        subject = (Term((f"{symbol}(", of, ")"), branch),)
        total, shares = counts.sum(), printed_shares(counts)
        if total < MIN_WEIGHT:
            return Step(say, subject, (), "0")
        terms: Tokens
        if self.criterion == "error":
            most = Term((share(counts.max(), total),), branch, int(counts.argmax()))
            terms, by_hand = ("1 − ", most), 1 - shares.max()
        elif self.criterion == "gini":
            squares = [
                Term(("(", share(counts[n], total), ")²"), branch, n) for n in present(counts)
            ]
            terms, by_hand = ("1 − ", *self.series(" − ", squares)), 1 - shares @ shares
        else:
            logs = [Term(_p_log_p(counts[n], total), branch, n) for n in present(counts)]
            terms, by_hand = ("−", *self.series(" − ", logs)), _bits(shares)
        return self.line(say, subject, terms, measures.impurity(counts, self.measure), by_hand)

    def _gain(self, split: Split, scores: Scores) -> Step:
        before, after = scores.before, scores.remainder
        say, by_hand = f"The fall in {self.noun}:", self.rounded(before) - self.rounded(after)
        terms: Tokens = (f"{self.number(before)} − {self.number(after)}",)
        if split.unknown > MIN_WEIGHT:
            weights = np.array([split.counts.sum(), split.unknown])
            say = f"The fall in {self.noun}, times the share of the rows that have a value:"
            terms = (share(weights[0], weights.sum()), " × (", *terms, ")")
            by_hand *= printed_shares(weights)[0]
        is_entropy = self.measure is measures.total_entropy
        symbol = self.symbols.gain if is_entropy else "Fall({})"
        return self.line(say, named(symbol, split.feature.name), terms, scores.gain, by_hand)

    def _ratio(self, split: Split, gain: float, info: float) -> list[Step]:
        name, sizes = split.feature.name, np.append(split.sizes, split.unknown)
        say = "The entropy of the branch sizes:"
        if split.unknown > MIN_WEIGHT:
            say = "The entropy of the branch sizes, with the missing values as one more branch:"
        logs = [Term(_p_log_p(sizes[n], sizes.sum()), n) for n in present(sizes)]
        terms, by_hand = ("−", *self.series(" − ", logs)), _bits(printed_shares(sizes))
        first = self.line(say, named(self.symbols.split_info, name), terms, info, by_hand)
        subject, ratio = named(self.symbols.gain_ratio, name), measures.ratio(gain, info)
        if info < MIN_WEIGHT:
            return [first, Step("A test that divides nothing scores 0:", subject, (), "0")]
        quotient = (Fraction(self.number(gain), self.number(info)),)
        by_hand = self.rounded(gain) / self.rounded(info) if self.rounded(info) else np.inf
        return [first, self.line("The gain, divided by that:", subject, quotient, ratio, by_hand)]

    def _counts(self, counts: Array) -> str:
        return words.class_counts(counts, self.classes)


def share(part: float, whole: float) -> Fraction:
    return Fraction(show_weight(part), show_weight(whole))


def printed_shares(weights: Array) -> Array:
    """What the fractions from `share` come to."""
    whole = max(float(show_weight(weights.sum())), MIN_WEIGHT)
    return np.array([float(show_weight(weight)) / whole for weight in weights])


def named(symbol: str, name: Any) -> Tokens:
    """One of a `Notation`'s symbols, for this feature."""
    word = Word(str(name))
    tokens: dict[str, Token] = {"{}": word, "_{}": Sub(word), "_R": Sub("R")}
    return tuple(tokens.get(part, part) for part in re.split(r"(_?\{\}|_R)", symbol))


def present(weights: Array) -> list[int]:
    return np.flatnonzero(weights > MIN_WEIGHT).tolist()


def _p_log_p(part: float, whole: float) -> Tokens:
    return (share(part, whole), " log₂ ", share(part, whole))


def _bits(shares: Array) -> float:
    return -float(measures.x_log_x(shares).sum())
