"""Read tokens into a tree: Python's precedence, and products with no sign. Nothing here is evaluated."""

from stepcheck.formula import tree
from stepcheck.formula.limits import MAX_DEPTH, TOO_DEEP, checked_size
from stepcheck.formula.syntax import averages, conditions, entries, names, operators
from stepcheck.formula.syntax.calls import Group
from stepcheck.formula.syntax.cursor import AND, COMPARISON, NOT, OR, POWER, PRODUCT, RANGE, SUM, Cursor
from stepcheck.formula.syntax.tokens import SPACE, TOUCHING, Token
from stepcheck.formula.tree import Call, Formula, Minus, Number, OutOfReach, Power, Symbol, Times, Transpose

_BINDING = {"or": OR, "|": OR, "and": AND, "dots": RANGE, "+": SUM, "-": SUM}
_BINDING |= dict.fromkeys("*/⊙", PRODUCT) | dict.fromkeys(conditions.SIGNS, COMPARISON)
_OPERATORS = {"or": tree.Or, "|": tree.Or, "and": tree.And, "+": tree.Plus, "-": tree.Plus}
_ONE, _EULER = Number("1"), tree.Constant("E")
_OPERAND = "A number, a name or a bracket"
_NORMS = {"2": "l2norm", "1": "l1norm", "F": "frobenius", "F_rm": "frobenius"}


class Parser(Cursor):
    depth = 0
    exponent_end = -1  # where the last exponent with no brackets ended

    def formulas(self) -> list[Formula]:
        found: list[Formula] = []
        while not self.sees("end"):
            found += conditions.clauses(self)
        for formula in found:
            checked_size(formula)
        return found

    def expression(self, level: int) -> Formula:
        self.depth += 1
        start = self.next
        if self.depth > 2 * MAX_DEPTH:
            raise self.error(start, TOO_DEEP)
        left = self.placed(start, self._operand(level))
        open_kind: type | None = None  # a + b + c is one sum, but (a + b) + c keeps its brackets
        ended: list[Formula] = []  # the indices of the sum signs whose terms have ended
        while (binding := PRODUCT if self.starts_factor() else _BINDING.get(self.next.kind, -1)) >= level:
            if self.closer == "∂" and self.sees("*", "∂", "name") and not self.sees("*", "∂", "name", "/"):
                break  # as in ∫ f(x) · dx
            if binding == PRODUCT:
                left = self._product(left, open_kind)
            elif binding == COMPARISON:
                left = conditions.comparisons(self, left)
            elif binding == RANGE:
                left = Group("range", left, self.pop() and self.expression(SUM))
            elif self.next.kind == "|" and (not isinstance(left, tree.Condition) or self.closer == "|"):
                break
            else:
                ended += self.open_sums.get(self.at, [])
                token = self.pop()
                right = self.expression(binding + 1)
                if ended and binding == SUM and any(use in ended for use in right.free()):
                    raise self.unclear(token, "Sum(a[i] + b[i], i)", "Sum(a[j], j) + b[i]")
                kind, right = _OPERATORS[token.kind], Minus(right) if token.kind == "-" else right
                left = kind(*(left.args if kind is open_kind else [left]), right)
            self.placed(start, left)
            open_kind = type(left) if binding != COMPARISON else None
        self.depth -= 1
        return left

    def _product(self, left: Formula, open_kind: type | None) -> Formula:
        sign = self.take("*", "/", "⊙")
        if sign is None:
            self._refuse_unclear_factor(left, open_kind)
        factors = left.args if open_kind is Times else (left,)
        right = self.expression(POWER)
        if sign and sign.kind == "/":
            return tree.Quotient(left, right)
        if sign and sign.kind == "⊙":
            if sum(self.rank(factor) > 0 for factor in factors) > 1 or self.starts_factor():
                raise self.unclear(sign, "hadamard(A*u, v)", "A*hadamard(u, v)")
            return Call("hadamard", left, right)
        if sign and sign.text != "*" and all(map(self._is_column, (left, right))):
            if sign.text == "×":
                raise self.error(sign, "Write `dot(a, b)` or `a*b.T`. There is no cross product.", OutOfReach)
            return Call("dot", left, right)
        return Times(*factors, right)

    def _is_column(self, formula: Formula) -> bool:
        return self.rank(formula) == 1 and self.rank(Times(Transpose(formula), formula)) == 0

    def _refuse_unclear_factor(self, left: Formula, open_kind: type | None) -> None:
        """Look at a factor that follows with no sign."""
        token, before = self.next, self.tokens[self.at - 1]
        if token.kind == "number" and (not self.latex or before.kind == "number"):
            raise self.error(token, "An operator is missing. Write `x*2`, and 1000 with no gap.")
        if before.kind == "number" and self.sees("frac", "{", "number", "}", "{", "number", "}"):
            raise self.unclear(token, "2*(1/2)", "2 + 1/2")
        is_word = token.kind in ("sum", "prod", "∫") or token.style == "operator"
        if open_kind is tree.Quotient and token.gap != SPACE and not (is_word and token.gap):
            raise self.unclear(token, "1/(2*a)", "(1/2)*a")
        if self.exponent_end == self.at and token.kind == "name" and token.gap == TOUCHING:
            raise self.unclear(token, "x^(2*a)", "x^2*a")

    def _operand(self, level: int) -> Formula:
        if self.take("not", "~"):
            return tree.Not(self.expression(max(level, NOT)))
        if sign := self.take("-", "+"):
            # A leading minus covers its whole term, as a reader takes it to.
            operand = self.expression(max(level, PRODUCT))
            return Minus(operand) if sign.kind == "-" else operand
        start = self.next
        base = self._atom()
        while True:
            self.placed(start, base)
            if self.take("ᵀ"):
                base = Transpose(base)
            elif token := self.take("!"):
                if self.sees("!"):
                    raise self.error(token, "Write a double factorial as a product.", OutOfReach)
                base = Call("factorial", base)
            elif raised := self.take("raised"):
                base = Power(base, Parser(raised.text).formulas()[0])
            elif token := self.take("**"):
                base = self._raised(base, token)
            elif self.closer == "‖" and self.sees("_{", "name", "="):
                base = Group("entries", base, *operators.ranges(self, start))
            elif self.sees("_{", "+", "}"):
                base, self.at = Call("Max", base, Number("0")), self.at + 3
            elif self._sees_subscript(base):
                is_square = self.tokens[self.at - 1].kind == "]"
                base = tree.Element(base, *entries.subscripts(self, self.pop()))
                if is_square and self.sees("**") and not self.rank(base.whole):
                    advice = "Write the value at each limit, as in `F(b) - F(a)`."
                    raise self.error(start, f"The checker does not know this bracket. {advice}", OutOfReach)
            else:
                return base

    def _sees_subscript(self, base: Formula) -> bool:
        if self.tokens[self.at - 1].kind == "number":
            return False
        if self.next.kind != "[" or self.latex or self.next.gap:
            return self.next.kind == "_{"
        return self.tokens.contents(self.at) in ("one name", "list") or self.rank(base) > 0

    def _raised(self, base: Formula, sign: Token) -> Formula:
        is_e = base == Symbol("e") and "e" not in self.usage.own | self.usage.shaped and not self.usage.has_e
        if (inverted := self._transposes(base, sign, is_e)) is not None:
            return Transpose(Power(base, Minus(_ONE)) if inverted else base)
        if opening := self.take("{"):
            power = self.single(opening)
        else:
            power = self.expression(POWER)
            self.exponent_end = self.at if self.tokens[self.at - 1].kind in ("name", "number") else -1
            # Nobody who types x^1/2 means half of x, and e^-x/t is meant either way.
            is_root = power == _ONE and self.sees("/", "number")
            is_decay = is_e and isinstance(power, Minus) and self.sees("/") and not self.sees("/", "(")
            if (is_root or is_decay) and sign.text == "^" and not self.next.gap:
                raise self.unclear(self.next, "x^(a/2)", "(x^a)/2")
        if (is_e and not isinstance(power, Number)) or (self.latex and base == _EULER):
            return Call("exp", power)
        if self.latex and isinstance(base, Symbol | tree.Entry) and self.sees("(") and self.next.gap != SPACE:
            names.refuse_power_of_function(self, base, power)
        return Power(base, power)

    def _transposes(self, base: Formula, sign: Token, is_e: bool) -> bool | None:
        """Take the T of x^T or A^{-T}, and say whether it has a minus. None means an exponent."""
        is_bracket = self.next.kind == "{" or (self.next.kind == "(" and self.rank(base) > 0)
        place = self.at + is_bracket
        inverted = self.tokens[place].kind == "-"
        mark, end = self.tokens[place + inverted], place + inverted + 1 + is_bracket
        if not (mark.kind == "ᵀ" or (mark.text == "T" and sign.text == "^")):
            return None
        if self.tokens.after(self.at) != end if is_bracket else self.tokens[end].kind in ("_{", "["):
            return None
        usage = self.usage
        if mark.kind == "name" and (usage.is_number("T") or "T" in usage.own | usage.indices):
            if self.rank(base) == 0:
                return None
            if self.rank(Times(base, base)) == 2:
                raise self.error(mark, "T is a number in this step. Write `X.T` for a transpose.")
        if mark.kind == "name" and (not any(base.free()) or (is_e and not self.usage.shaped)):
            return None
        self.at = end
        return inverted

    def _atom(self) -> Formula:
        token = self.pop()
        match token.kind:
            case "number" if self.sees("_{") and token.text in "01":
                return entries.indicator_or_ones(self, token)
            case "number" if (
                token.text == "1" and self.next.kind in "[{" and self.tokens.contents(self.at) == "list"
            ):
                return entries.indicator_or_ones(self, token)
            case "number":
                return Number(token.text)
            case "name":
                return names.named(self, token)
            case "{" if not self.latex:
                return Group("set", *self.listed(token))
            case "(" | "[" | "{":
                return self.single(token)
            case "⟨":
                items = self.listed(token)
                if len(items) == 2 and not self.sees("_{"):
                    return Call("dot", *items)
                below = self.listed(self.pop()) if self.sees("_{") else []
                return averages.averaged(self, token, "Expectation", items, below)
            case "|" | "‖" if token.style in ("", "opens"):
                return self._between_bars(token)
            case "frac" if not operators.sees_derivative(self):
                top = self.single(self.pop())
                if not self.sees("{"):
                    raise self.stray()
                return tree.Quotient(top, self.single(self.pop()))
            case "cases":
                return conditions.cases(self, token)
            case "frac" | "∂" | "∇" | "∫" | "sum" | "prod":
                return operators.operator(self, token)
            case "end":
                raise self.error(token, f"The formula ends too soon: {_OPERAND.lower()} should follow.")
        self.at -= 1
        if token.kind in ("dots", "numbers", "&", "row", "'", "|", "‖"):
            raise self.stray()
        raise self.error(token, f"{_OPERAND} should come before this {token.text}")

    def _between_bars(self, opening: Token) -> Formula:
        later = [n for n in range(self.at + 1, len(self.tokens)) if self.tokens[n].kind == "|"]
        touches = opening.kind == "|" and self.sees("|") and self.next.place == opening.place + 1
        doubled = touches and len(later) > 1 and later[1] == later[0] + 1  # ||x||, and not ||x| - 1|
        self.at += doubled
        outer, self.closer = self.closer, opening.kind
        inside = self.expression(SUM)
        self.closer = outer
        for _ in range(2 if doubled else 1):
            if self.next.style in ("opens", "parts"):
                raise self.stray()
            self.close(opening, opening.kind)
        if opening.kind == "‖" or doubled:
            return self._norm(inside)
        return Call("det" if self.rank(inside) == 2 else "Abs", inside)

    def _norm(self, inside: Formula) -> Formula:
        name, below = "l2norm", self.take("_{")
        if below and not (name := _NORMS.get(self.single(below).name, "")):
            advice = "`norm(x)`, `l1norm(x)` and `frobenius(A)`"
            raise self.error(below, f"The norms that the checker knows are {advice}.", OutOfReach)
        # The book's own norms, which may run over a range of entries.
        is_square = [token.text for token in self.tokens[self.at : self.at + 4]] == [*"^{2}"]
        if below and name == "l2norm" and is_square and self.latex and not self.rank(inside):
            self.at, name = self.at + 4, "sqnorm"
        if below and name in ("sqnorm", "l1norm") and isinstance(inside, Group) and inside.name == "entries":
            return self.call(below, name, inside.args)
        return Call(name, inside)
