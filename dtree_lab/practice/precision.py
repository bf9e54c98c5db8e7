"""Judging a number by the precision that it was typed to."""

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

from dtree_lab.measures import TIE


def as_typed(typed: Any) -> tuple[float, float]:
    """A number's value (NaN if it is none), and the worth of its last digit (0 for a fraction)."""
    text = str(typed).strip().replace("−", "-").replace(",", ".")
    try:
        if "/" in text:
            return float(Fraction(text.replace(" ", ""))), 0.0
        number = Decimal(text.removesuffix("%")).scaleb(-2 * text.endswith("%"))
        return float(number), 10.0 ** int(number.as_tuple().exponent)
    except (ArithmeticError, ValueError):
        return math.nan, 0.0


def agrees(typed: Any, exact: float) -> bool:
    """Whether it is `exact` to the digits typed. One decimal is too few to pass as rounding.

    Books cut digits off as well as round them, and from three decimals on they also carry
    rounded figures through a sum, so there the last digit may err either way.
    """
    value, unit = as_typed(typed)
    excess = abs(value) - abs(exact)
    # Python hands over 5.700 as 5.7, so a short number may have been typed with its zeros.
    if abs(value - exact) <= (0.0005 if unit > 0.005 and not isinstance(typed, str) else TIE):
        return True
    if unit > 0.05 or value * exact < 0:
        return False
    return bool(-unit + TIE < excess < (unit / 2 + TIE if unit > 0.005 else unit - TIE))
