"""What is to be shown, and what a strategy offers in its place."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from sympy import Expr

from stepcheck.formula.traits import Signs
from stepcheck.prover.context import Context


class Goal(NamedTuple):
    context: Context
    term: Expr
    signs: Signs


# The name of a rule, and goals that together imply the one in hand.
Ways = Iterator[tuple[str, list[Goal]]]
# Whether a goal is proved by a short search. A strategy asks this of a side condition.
Quickly = Callable[[Goal], bool]
