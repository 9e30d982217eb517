"""A place among the tokens of one text. Each part of the grammar reads through it: see grammar.py."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from stepcheck.formula.limits import checked_size
from stepcheck.formula.syntax import calls
from stepcheck.formula.syntax.doubts import Doubt
from stepcheck.formula.syntax.tokens import CLOSING, OPERANDS, Token, error_at
from stepcheck.formula.syntax.usage import Usage, prepared
from stepcheck.formula.tree import Formula, FormulaError, OutOfReach

Result = TypeVar("Result")

# How tightly each operator binds.
OR, AND, NOT, COMPARISON, RANGE, SUM, PRODUCT, POWER = range(8)

_STRAYS = {
    **dict.fromkeys("|‖", "This bar has no partner. Write `Abs(x)`, `norm(x)` or `p(t | x)`."),
    **dict.fromkeys(["for", "if"], "Write a sum as `Sum(x[i], (i, 1, N))`, and cases as "
    "`Piecewise((x, x > 0), (0, True))`."),
    **dict.fromkeys(["&", "row"], "This is a row of a display. Give a whole display to check_derivation."),
    ":=": "A definition goes among the givens, with one name before its :=",
    "∂": "This d belongs to no integral. Write `Integral(f(x), (x, 0, 1))` or `Derivative(f(x), x)`.",
    "'": "A prime is read only on a name. Write `Derivative(f(x), x)` or `transpose(A)`.",
    ".": "A dot belongs in a number. Write `a*b` for a product.",
    "numbers": "A set of numbers belongs in a given, as in `w in R^D`.",
}  # fmt: skip
_COMPARING = ("=", "!=", "<", "<=", ">", ">=", "in", "and", "or", ",")


class Cursor:
    """With no `usage`, the text stands by itself and each name is taken whole, as `str` printed it."""

    def __init__(self, text: str, usage: Usage = Usage()) -> None:  # noqa: B008
        self.text, self.usage = text, usage
        self.tokens = prepared(text, usage)
        self.latex = self.tokens.latex
        self.at = 0
        self.places: dict[int, tuple[Formula, int]] = {}
        self.closer = ""  # the bar, or the d of an integral, that ends what is being read
        self.open_sums: dict[int, list[Formula]] = {}  # the indices of the sums that end at each place
        self.doubts: list[Doubt] = []

    def formulas(self) -> list[Formula]:
        """Read the whole text, as formulas with commas between them."""
        raise NotImplementedError

    def expression(self, level: int) -> Formula:
        """Read operators for as long as they bind at least as tightly as `level`."""
        raise NotImplementedError

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def pop(self) -> Token:
        token = self.tokens[self.at]
        self.at += token.kind != "end"
        return token

    def take(self, *kinds: str) -> Token | None:
        return self.pop() if self.tokens[self.at].kind in kinds else None

    def sees(self, *kinds: str) -> bool:
        """Whether tokens of these kinds come next, in this order."""
        return self.tokens[self.at].kind == kinds[0] and self.tokens.kinds(self.at, len(kinds)) == list(kinds)

    def close(self, opening: Token, closing: str = "") -> None:
        closing = closing or CLOSING[opening.kind]
        if self.take(closing):
            return
        if self.next.kind == "end":
            raise self.error(opening, f"This bracket is never closed. Add {self.spelled(closing, opening)}")
        raise self.stray()

    def spelled(self, closing: str, opening: Token) -> str:
        in_latex = {"}": r"\}", "‖": r"\|", "⟩": r"\rangle", "end cases": r"\end{cases}"}
        return ")" if opening.text == "_(" else in_latex.get(closing, closing) if self.latex else closing

    def listed(self, opening: Token, bar: int | None = None) -> list[Formula]:
        """What a bracket holds, up to its end. The bar at the place `bar` is one more comma."""
        items, closing, outer = [], CLOSING[opening.kind], self.closer
        self.closer = "" if bar is None else "|"
        while self.next.kind != closing:
            items.append(self.expression(OR))
            if self.at == bar:
                self.at, self.closer = self.at + 1, ""
            elif not self.take(","):
                break
        self.close(opening)
        self.closer = outer
        return items

    def single(self, opening: Token) -> Formula:
        items = self.listed(opening)
        if not items:
            raise self.error(opening, "Something is missing in these brackets.")
        return items[0] if len(items) == 1 else calls.Group("tuple", *items)

    def starts_factor(self) -> bool:
        """Whether another factor follows, with no sign before it."""
        token = self.next
        if token.kind not in ("|", "‖"):
            return token.kind in OPERANDS and token.kind != self.closer
        if token.style or token.kind == self.closer:
            return token.style == "opens"
        # A bar that opens has a partner. One between conditions means `or`.
        for later in self.tokens[self.at + 1 :]:
            if later.kind == token.kind or later.kind in _COMPARING[:-1]:
                return later.kind == token.kind
        return False

    def rank(self, formula: Formula) -> int:
        """0 for a number, 1 for a vector and 2 for a matrix."""
        if not formula.mentions(self.usage.shaped):
            return 0
        checked_size(formula)
        return self.usage.rank(formula)

    def call(self, token: Token, name: str, args: Sequence[Formula]) -> Formula:
        return self.attempt(token, calls.build, name, args)

    def attempt(self, token: Token, action: Callable[..., Result], *args: object) -> Result:
        """Do something whose errors know no place, and give them this one."""
        try:
            return action(*args)
        except FormulaError as error:
            raise self.error(token, str(error), type(error)) from None

    def placed(self, token: Token, formula: Formula) -> Formula:
        self.places.setdefault(id(formula), (formula, token.place))
        return formula

    def doubted(self, token: Token, part: Formula, over: Sequence[Formula] = ()) -> Formula:
        self.doubts.append(Doubt(part, partial(self.error, token), tuple(over)))
        return part

    def stray(self) -> Exception:
        token = self.next
        if token.kind in ("dots", ":"):
            return self.error(token, calls.DOTS, OutOfReach)
        advice = f"This {token.text} does not belong here. Check the brackets."
        return self.error(token, _STRAYS.get(token.kind, advice))

    def unclear(self, token: Token, *readings: str) -> Exception:
        ways = " or ".join(f"`{reading}`" for reading in readings)
        return self.error(token, f"This has two readings. Write it as in {ways}.")

    def error(
        self, where: Token | Formula, message: str, kind: type[FormulaError] = FormulaError
    ) -> Exception:
        """An error at a place. Each `example` in the message is text, and is put into the user's dialect."""
        message = re.sub("`([^`]+)`", self._example, message)
        if isinstance(where, Token):
            return error_at(self.text, where.place, message, kind)
        known = self.places.get(id(where))
        return error_at(self.text, known[1], message, kind) if known else kind(message)

    def _example(self, match: re.Match[str]) -> str:
        try:
            return type(self)(match[1]).formulas()[0].latex if self.latex else match[1]
        except FormulaError:  # it holds a name of the user's that text would read in another way
            return match[1]
