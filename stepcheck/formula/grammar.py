"""Read tokens into a tree, with Python's precedence. Nothing here is evaluated."""

import re
from collections.abc import Collection
from typing import cast

from stepcheck.formula import calls, tree
from stepcheck.formula.functions import SPELLINGS
from stepcheck.formula.limits import MAX_DEPTH, TOO_DEEP, checked_size
from stepcheck.formula.tokens import GREEK, Token, error_at, tokenize
from stepcheck.formula.traits import SIGNS, Relation
from stepcheck.formula.tree import Formula, FormulaError, Minus, Number, OutOfReach, Symbol

_OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _POWER = range(7)
_BINDING = {"or": _OR, "|": _OR, "and": _AND, "+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT}
_BINDING |= dict.fromkeys([*SIGNS, "in", "not"], _COMPARISON)
_OPERATORS = {"or": tree.Or, "|": tree.Or, "and": tree.And, "+": tree.Plus, "-": tree.Plus}
_OPERATORS |= {"*": tree.Times, "/": tree.Quotient}
_CLOSING = {"(": ")", "[": "]", "{": "}", "_{": "}"}
_OPERANDS = ("number", "name", "library name", "(", "[", "{")
_CONSTANTS: dict[str, Formula] = {
    **{name: tree.Constant(name) for name in ("pi", "E", "oo")},
    **dict.fromkeys(["inf", "Inf", "infinity", "Infinity"], tree.INFINITY),
    **dict.fromkeys(["True", "true"], tree.TRUE),
    **dict.fromkeys(["False", "false"], tree.FALSE),
}
_USAGE = {name: f"Write {name}(f(i), (i, 1, N))." for name in ("Sum", "Product")}
_USAGE["log"] = "Write log(x), or log(x, 2) for another base."
_ALSO_SYMBOLS = ("beta", "gamma", "Gamma", "logit", "diff", "power")
# The end of t_i, t_ik or x_1, and not that of y_hat, p_x, x_in or theta_ml.
_SUBSCRIPT = re.compile(r"(.+)_(?!in$|ml$)(0|[1-9][0-9]{0,8}|[cdi-n][cdi-n0-9]?|ijk|ikl|jkl)")
_DIFFERENTIAL = re.compile(rf"d(?:[A-Za-z]|{'|'.join(GREEK.values())})(?:_\w+)?")


class Parser:
    """Reads one text. `own` holds the names that the author defined, which no guess may touch."""

    def __init__(self, text: str, own: Collection[str] = ()) -> None:
        self.text, self.own = text, own
        self.tokens = tokenize(text)[::-1]
        self.depth = 0
        self.places: dict[int, tuple[Formula, int]] = {}

    def formulas(self) -> list[Formula]:
        """Read the whole text, as formulas with commas between them."""
        found = self._list(Token("start", "", 0), "end")
        for formula in found:
            checked_size(formula)
        return found

    def error(
        self, where: Token | Formula, message: str, kind: type[FormulaError] = FormulaError
    ) -> Exception:
        if isinstance(where, Token):
            return error_at(self.text, where.place, message, kind)
        known = self.places.get(id(where))
        return error_at(self.text, known[1], message, kind) if known else kind(message)

    def _at(self, token: Token, formula: Formula) -> Formula:
        self.places.setdefault(id(formula), (formula, token.place))
        return formula

    def _take(self, *kinds: str) -> Token | None:
        return self.tokens.pop() if self.tokens[-1].kind in kinds else None

    def _list(self, opening: Token, closing: str, commas: tuple[str, ...] = (",",)) -> list[Formula]:
        items = []
        while not self._take(closing):
            items.append(self._expression(_OR))
            if self.tokens[-1].kind != closing and not self._take(*commas):
                token = self.tokens[-1]
                if token.kind == "end":
                    raise self.error(opening, f"This bracket is never closed. Add {closing}")
                if token.kind == "|":
                    raise self.error(token, calls.BAR)
                if token.kind == ":=":
                    raise self.error(token, "A definition goes among the givens, with a name before its :=")
                if token.text in ("for", "if"):
                    raise self.error(token, calls.LOOP)
                if token.kind in _OPERANDS:
                    raise self.error(token, "An operator is missing. Write * for a product, as in 2*x.")
                raise self.error(token, f"This {token.text} does not belong here. Check the brackets.")
        return items

    def _expression(self, level: int) -> Formula:
        """Read operators for as long as they bind at least as tightly as `level`."""
        self.depth += 1
        start = self.tokens[-1]
        if self.depth > 2 * MAX_DEPTH:
            raise self.error(start, TOO_DEEP)
        left = self._at(start, self._operand(level))
        open_kind = None  # a + b + c is one sum, but (a + b) + c keeps its brackets
        while (binding := _BINDING.get(self.tokens[-1].kind, -1)) >= level:
            if self.tokens[-1].kind == "|" and not isinstance(left, tree.Condition):
                break
            if binding == _COMPARISON:
                left, open_kind = self._at(start, self._comparisons(left)), None
                continue
            token = self.tokens.pop()
            right = self._expression(binding + 1)
            kind, right = _OPERATORS[token.kind], Minus(right) if token.kind == "-" else right
            above = left.args[-1] if isinstance(left, tree.Times) else left
            if (
                token.kind == "/"
                and _is_differential(right)
                and (above.name == "d" or _is_differential(above))
            ):
                raise self.error(start, "Write a derivative as Derivative(f(x), x).")
            args = left.args if kind is open_kind and token.kind != "/" else (left,)
            left, open_kind = self._at(start, kind(*args, right)), kind
        self.depth -= 1
        return left

    def _comparisons(self, left: Formula) -> Formula:
        links: list[Formula] = []
        while token := self._take(*SIGNS, "in", "not"):
            if token.kind == "not" and not self._take("in"):
                raise self.error(
                    token, "Write `and` or `or` between conditions, and Normal(t, m, v) for a density."
                )
            if token.kind in SIGNS:
                right = self._expression(_SUM)
                links.append(tree.Comparison(cast(Relation, token.kind), left, right))
                left = right
            elif self.tokens[-1].kind in ("(", "["):
                raise self.error(token, calls.SETS)
            else:
                link = self._call(token, "Contains", [left, self._expression(_SUM)])
                links.append(link if token.kind == "in" else tree.Not(link))
        return tree.combined(tree.And, links)

    def _operand(self, level: int) -> Formula:
        if self._take("not"):
            return tree.Not(self._expression(max(level, _NOT)))
        if sign := self._take("-", "+"):
            # A leading minus covers its whole term, as a reader takes it to.
            operand = self._expression(max(level, _PRODUCT))
            return Minus(operand) if sign.kind == "-" else operand
        start = self.tokens[-1]
        base = self._at(start, self._atom())
        if raised := self._take("raised"):
            power = Parser(raised.text).formulas()[0]
        elif self._take("**"):
            power = self._expression(_POWER)
        else:
            return base
        if base == Symbol("e") and not isinstance(power, Number) and "e" not in self.own:
            raise self.error(start, calls.EULER)
        if power == Symbol("T") and base.name in ("w", "W", "theta", "X"):
            raise self.error(
                start, "There is no transpose here. Write Sum(w[d]*x[d], (d, 1, D)).", OutOfReach
            )
        return tree.Power(base, power)

    def _atom(self) -> Formula:
        token = self.tokens.pop()
        if token.kind == "number":
            return Number(token.text)
        if token.kind in ("name", "library name"):
            return self._named(token)
        if token.kind in ("(", "[", "{"):
            items = self._list(token, _CLOSING[token.kind])
            if token.kind == "{":
                return calls.Group("set", *items)
            return items[0] if len(items) == 1 else calls.Group("tuple", *items)
        if token.kind == "|":
            raise self.error(token, "Write Abs(x) for |x|.")
        if token.kind == "end":
            raise self.error(token, "The formula ends too soon: a number, a name or a bracket should follow.")
        raise self.error(token, f"A number, a name or a bracket should come before this {token.text}")

    def _named(self, token: Token) -> Formula:
        name, subscripts = token.text, list[Formula]()
        while name not in self.own and (match := _SUBSCRIPT.fullmatch(name)):
            name, places = match[1], [match[2]] if match[2].isdigit() else match[2]
            subscripts[:0] = [(Number if place.isdigit() else Symbol)(place) for place in places]
        function = None if name in self.own else SPELLINGS.get(name.lower())
        if function and name not in _ALSO_SYMBOLS and (subscripts or self.tokens[-1].kind != "("):
            advice = _USAGE.get(function, "")
            raise self.error(
                token, f"{name} is a function, so round brackets must follow it. {advice}".strip()
            )
        if opening := self._take("("):
            args = self._list(opening, ")", (",", "|") if function in ("Normal", "Bern") else (",",))
            if token.text in self.own:
                return tree.Apply(token.text, *args)
            if self.text[token.place] == "γ" or (subscripts and not token.text[-1].isdigit()):
                raise self.error(token, calls.product_or_call(token.text))
            if token.kind == "library name" and not function:
                raise self.error(token, calls.lacking(name), OutOfReach)
            return self._call(token, token.text, args)
        while opening := self._take("[", "_{"):
            places = self._list(opening, _CLOSING[opening.kind])
            if not places:
                raise self.error(opening, f"A subscript is missing. Write {name}[i].")
            subscripts += places if opening.kind == "[" else self._braced(opening, places)
        if not subscripts:
            if name.lower() == "nan" or (token.kind == "library name" and name not in _CONSTANTS):
                raise self.error(token, f"{name} is not a real number.")
            return Symbol(name) if name in self.own else _CONSTANTS.get(name) or Symbol(name)
        if name == "E" and name not in self.own:
            raise self.error(token, "Write an expectation as a sum or an integral.", OutOfReach)
        if name == "delta" and len(subscripts) == 2 and name not in self.own:
            raise self.error(token, "Write KroneckerDelta(i, j), or give your own array another name.")
        return tree.Entry(name, *subscripts)

    def _braced(self, opening: Token, places: list[Formula]) -> list[Formula]:
        """The subscripts of t_{i,k} or t_{ik}."""
        if len(places) > 1 or not isinstance(places[0], Symbol) or len(word := places[0].name) == 1:
            return places
        if not _SUBSCRIPT.fullmatch(f"t_{word}"):
            raise self.error(
                opening, f"Write a name such as y_{word} with no braces, or put commas between indices."
            )
        return list(Parser(f"t_{word}").formulas()[0].args)

    def _call(self, token: Token, name: str, args: list[Formula]) -> Formula:
        try:
            return calls.build(name, args)
        except FormulaError as error:
            raise self.error(token, str(error), type(error)) from None


def _is_differential(formula: Formula) -> bool:
    return isinstance(formula, tree.Unknown) and bool(_DIFFERENTIAL.fullmatch(formula.name))
