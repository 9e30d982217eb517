"""Print a formula as a textbook would, in its written order and form."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from stepcheck.formula import tree
from stepcheck.formula.definitions import as_shown
from stepcheck.formula.functions import FUNCTIONS
from stepcheck.formula.lettering import lettered, vectors
from stepcheck.formula.text import chain_of
from stepcheck.formula.tree import Binder, Call, Derivative, Formula, Minus, Number, Plus, Quotient, Times

RELATIONS = {"=": "=", "!=": r"\ne", "<": "<", "<=": r"\le", ">": ">", ">=": r"\ge"}
_CONSTANTS = {"pi": r"\pi", "E": r"\mathrm{e}", "oo": r"\infty"}
_TAKEN = ("sigma", "psi", "Gamma")  # before a bracket, these are the sigmoid, digamma and gamma functions
_OPENING = re.compile(r"(\\left|\\bigg?l)?\(")
_NORMS = {"sqnorm": "_{2}^{2}", "l1norm": "_{1}"}
_TALL = re.compile(r"\\(frac|sum|prod|int|binom|begin)(?![a-z])")

# Marks for the places where a line may break, best first, and how many signs fit across a phone.
_BREAKS = "\1\2\3\4"
_ROOM = 26


def to_latex(formula: Formula, bold: frozenset[str] | None = None) -> str:
    return _Printer(vectors(formula) if bold is None else bold).show(_flattened(as_shown(formula)))


def pieces(formula: Formula) -> list[str]:
    """The formula in parts that are each whole LaTeX, so that a line can wrap between them."""
    return _split(_Printer(vectors(formula), breaks=True).show(_flattened(as_shown(formula))), _BREAKS)


def _split(latex: str, marks: str) -> list[str]:
    if not marks or _width(latex) <= _ROOM:
        return [re.sub(f"[{_BREAKS}]", "", latex).strip()]
    first, *others = latex.split(marks[0])
    return [
        piece for part in [first, *(f"{{}}{part}" for part in others)] for piece in _split(part, marks[1:])
    ]


def _width(latex: str) -> int:
    """Roughly how many signs wide some LaTeX is."""
    latex = re.sub(
        r"[_^]\{[^{}]*\}|\\(left|right|[bB]igg?[lr]|math\w+|boldsymbol|operatorname|frac|,)", "", latex
    )
    return len(
        re.sub(r"\\(log|exp|sum|prod)|(\\[A-Za-z]+)|[{}\s\1-\4]", lambda m: m[1] or "x" * bool(m[2]), latex)
    )


def _flattened(formula: Formula) -> Formula:
    """Let each product join the product that it is in."""
    args = [_flattened(arg) for arg in formula.args]
    if isinstance(formula, Times):
        args = [factor for arg in args for factor in (arg.args if isinstance(arg, Times) else [arg])]
    return formula.with_args(*args)


def _is_atom(formula: Formula) -> bool:
    """Whether it is read as one sign, so that it needs no brackets anywhere."""
    if isinstance(formula, Call):
        return formula.name not in ("log", "loggamma", "exp", "sqrt", "factorial", "norm", *_NORMS)
    return isinstance(formula, tree.Named) and not (isinstance(formula, Number) and "e" in formula.name)


def _is_short(exponent: Formula) -> bool:
    nodes, tall = list(exponent.walk()), Quotient | tree.Power | Call | tree.Piecewise | Binder
    return len(nodes) <= 9 and not any(isinstance(node, tall) for node in nodes)


def _is_quotient(formula: Formula) -> bool:
    """Whether it is a derivative that is set as one fraction, as ∂y/∂x is."""
    return isinstance(formula, Derivative) and (
        isinstance(formula.body, tree.Unknown) or _is_quotient(formula.body)
    )


def _is_index(formula: Formula) -> bool:
    return isinstance(formula, Number) or (not isinstance(formula, tree.Apply) and formula.name in [*"ijklc"])


@dataclass(frozen=True)
class _Printer:
    bold: frozenset[str]
    breaks: bool = False  # whether to mark where the line may break
    script: bool = False  # whether this is a subscript or an exponent
    followed: bool = False  # whether more of the line comes after it

    def show(self, formula: Formula, last: bool = True) -> str:
        """Unless a formula is `last` in its term, it must not run on into the next factor."""
        args = formula.args
        if not last and isinstance(formula, Binder | Derivative) and not _is_quotient(formula):
            return self.bracket(self.show(formula))
        match formula:
            case Number(name):
                digits, _, power = name.partition("e")
                factor = "" if digits == "1" else rf"{digits} \times "
                return f"{factor}10^{{{power}}}" if power else digits
            case tree.Constant(name):
                return _CONSTANTS[name]
            case tree.Symbol(name) | tree.Array(name):
                return lettered(name, bold=name in self.bold)
            case tree.Entry(name):
                return lettered(name, self.subscript(args), bold=name == "x" and name in self.bold)
            case tree.Apply(name):
                return self.application(name, args)
            case Plus():
                early = replace(self, followed=True)
                terms = [early.grouped(args[0], Plus), *map(early.signed, args[1:-1]), self.signed(args[-1])]
                return f" {self.mark(0)}".join(terms)
            case Minus(operand):
                return f"- {self.grouped(operand, Plus, Minus)}"
            case Times():
                return self.product(args)
            case Quotient(top, bottom):
                if self.script and all(map(_is_atom, args)):
                    return "/".join(map(self.show, args))
                return rf"\frac{{{self.whole(top)}}}{{{self.whole(bottom)}}}"
            case tree.Power(base, exponent):
                shown = self.show(base)
                if not _is_atom(base) or "^" in shown.rpartition(")")[2]:
                    shown = self.bracket(shown)
                return f"{shown}^{{{self.small(exponent)}}}"
            case Call(name):
                return self.call(name, args, last)
            case tree.Counted(body):
                sign = r"\sum" if isinstance(formula, tree.Sum) else r"\prod"
                return f"{sign}{self.counter(formula)} {self.operand(body)}"
            case tree.Integral(body, index, lower, upper):
                inside = rf"{replace(self, followed=True).operand(body)} \,\mathrm{{d}}{self.show(index)}"
                return rf"\int_{{{self.small(lower)}}}^{{{self.small(upper)}}} {inside}"
            case Derivative():
                return self.derivative(formula)
            case tree.Piecewise():
                return self.cases(formula, last)
            case tree.Optimizer(objective=objective, word=word):
                parameters = ",".join(map(self.small, formula.parameters))
                return rf"\operatorname*{{arg\,{word[3:]}}}_{{{parameters}}} \, {self.operand(objective)}"
        return replace(self, breaks=False).condition(formula)

    def counter(self, binder: Binder) -> str:
        return f"_{{{self.small(binder.index)}={self.small(binder.lower)}}}^{{{self.small(binder.upper)}}}"

    def mark(self, rank: int) -> str:
        return _BREAKS[rank] * self.breaks

    def whole(self, formula: Formula) -> str:
        return replace(self, breaks=False, followed=False).show(formula)

    def small(self, formula: Formula) -> str:
        return replace(self, breaks=False, script=True, followed=False).show(formula)

    def bracket(self, inside: str, left: str = "(", right: str = ")") -> str:
        tall = _TALL.search(inside)
        # \left and \right cannot span two pieces, so brackets that may break have a fixed size.
        if self.breaks and _width(inside) > _ROOM - 8 and left in "([":
            inside = inside.translate(str.maketrans(_BREAKS[:2], _BREAKS[2:], _BREAKS[2:]))
            sizes = (r"\biggl", r"\biggr") if tall else (r"\bigl", r"\bigr")
        else:
            inside = re.sub(f"[{_BREAKS}]", "", inside)
            nested = "(" in inside and not self.script
            sizes = (r"\left", r"\right") if tall else (r"\bigl", r"\bigr") if nested else ("", "")
        return f"{sizes[0]}{left}{inside}{sizes[1]}{right}"

    def grouped(self, formula: Formula, *loose: type[Formula], last: bool = True) -> str:
        return self.bracket(self.show(formula)) if isinstance(formula, loose) else self.show(formula, last)

    def signed(self, term: Formula) -> str:
        return self.show(term) if isinstance(term, Minus) else f"+ {self.grouped(term, Plus)}"

    def operand(self, body: Formula) -> str:
        """What a sum, an argmin or a derivative acts on. It reaches to the end of the term."""
        inside = self.show(body)
        if not isinstance(body, Plus | Minus):
            return inside
        return self.bracket(inside, *("[]" if "(" in inside or _TALL.search(inside) else "()"))

    def listed(self, args: Sequence[Formula], commas: Sequence[str] = ()) -> str:
        first, *others = map(self.whole, args) if args[1:] else [self.show(args[0])]
        commas = [*commas, *[","] * len(others)]
        return self.bracket(
            first + "".join(f"{comma} {arg}" for comma, arg in zip(commas, others, strict=False))
        )

    def subscript(self, places: Sequence[Formula]) -> str:
        # Two letters side by side are two subscripts, so a product needs its brackets.
        shown = [
            f"({self.small(place)})" if isinstance(place, Times) else self.small(place) for place in places
        ]
        joined = all(len(place) == 1 for place in shown) and sum(map(str.isdigit, shown)) < 2
        return ("" if joined else ",").join(shown)

    def application(self, name: str, args: Sequence[Formula]) -> str:
        """y(x, theta) is y(x; θ), y(x, k, theta) is y_k(x; θ), and p(t, x) is p(t | x)."""
        density, model = name in ("p", "q"), len(args) > 1 and args[-1].name == "theta" and not args[-1].args
        subscript = ""
        if model and not density and len(args) > 2 and _is_index(args[-2]):
            subscript, args = self.subscript(args[-2:-1]), [*args[:-2], args[-1]]
        commas = [","] * (len(args) - 1)
        if model:
            commas[-1] = ";"
        if density and commas:
            commas[0] = r" \mid"
        taken = name in _TAKEN and len(args) == 1
        return (rf"\mathit{{{name}}}" if taken else lettered(name, subscript)) + self.listed(args, commas)

    def product(self, factors: Sequence[Formula]) -> str:
        shown = ""
        # Once a number needs a dot before it, every factor gets one.
        dotted = any(isinstance(factor, Number) for factor in factors[1:])
        for place, factor in enumerate(factors):
            before = factors[place - 1]
            # After one bracketed sum, the next gets brackets too.
            last = place == len(factors) - 1 and not (
                isinstance(factor, Binder) and isinstance(before, Binder)
            )
            latex = self.grouped(factor, Plus, Minus, last=last)
            if self.script and isinstance(factor, Quotient) and not latex.startswith(r"\frac"):
                latex = f"({latex})"
            if place:
                sign = r"\cdot " if dotted else _times(before, factor, latex)
                shown += " " + self.mark(1) * (_width(latex) > 5) + sign
            shown += latex
        return shown

    def call(self, name: str, args: Sequence[Formula], last: bool) -> str:
        first = args[0]
        match name:
            case "const":
                return r"\text{const}"
            case "log":
                log = rf"\log_{{{self.small(args[1])}}}" if args[1:] else r"\log"
                bare = _is_atom(first) or isinstance(first, Binder if self.script else Binder | Quotient)
                return f"{log} {self.show(first)}" if bare and last else self.function(log, [first])
            case "loggamma" if not last:
                return self.function(r"\log", [Call("gamma", first)])
            case "exp" if _is_short(first):
                return rf"\mathrm{{e}}^{{{self.small(first)}}}"
            case "sqrt":
                return rf"\sqrt{{{self.whole(first)}}}"
            case "Abs":
                return self.bracket(self.whole(first), r"\lvert ", r"\rvert")
            case "sqnorm" | "l1norm":
                return self.bracket(self.whole(first), r"\lVert ", r"\rVert") + _NORMS[name]
            case "norm" if isinstance(first, tree.Sum):
                vector = self.bracket(self.whole(first.body.args[0])) + self.counter(first)
                norm = "sqnorm" if isinstance(first.body, tree.Power) else "l1norm"
                return self.bracket(vector, r"\lVert ", r"\rVert") + _NORMS[norm]
            case "factorial":
                return (self.show(first) if _is_atom(first) else self.bracket(self.show(first))) + "!"
            case "binomial":
                return rf"\binom{{{self.whole(first)}}}{{{self.whole(args[1])}}}"
            case "KroneckerDelta":
                return rf"\delta_{{{self.subscript(args)}}}"
        commas = {"Normal": [r" \mid"], "Bern": [";"]}.get(name, [])
        return self.function(FUNCTIONS[name].shown, args, commas)

    def function(self, name: str, args: Sequence[Formula], commas: Sequence[str] = ()) -> str:
        inside = self.listed(args, commas)
        return name + r"\!" * inside.startswith(r"\left") + inside

    def derivative(self, formula: Formula) -> str:
        body, variables = formula, list[Formula]()
        while isinstance(body, Derivative):
            body, variable = body.args
            variables.append(variable)
        order = f"^{{{len(variables)}}}" * (len(variables) > 1)
        if order and len(set(variables)) == 1:
            variables = [tree.Power(variables[-1], tree.number(len(variables)))]
        below = r" \, ".join(rf"\partial {self.whole(variable)}" for variable in variables)
        if _is_quotient(formula):
            return rf"\frac{{\partial{order} {self.whole(body)}}}{{{below}}}"
        inside = self.bracket(self.show(body), "[", "]") if isinstance(body, Times) else self.operand(body)
        return rf"\frac{{\partial{order}}}{{{below}}} {inside}"

    def cases(self, formula: tree.Piecewise, last: bool) -> str:
        match formula.cases:
            case [(Number("1"), condition), (Number("0"), tree.Truth())]:
                return rf"\mathbf{{1}}[{self.whole(condition)}]"
        rows = []
        for place, (value, condition) in enumerate(formula.cases):
            when = rf"\text{{{'else ' * bool(place)}if }} {self.whole(condition)}"
            rows.append(self.whole(value) + " & " + (r"\text{otherwise}" if condition == tree.TRUE else when))
        cases = r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}"
        # Cases are open on the right, so what comes next would join the middle row's condition.
        return cases if last and not self.followed else self.bracket(cases)

    def condition(self, formula: Formula) -> str:
        if links := chain_of(formula):
            sides = (f" {RELATIONS[link.relation]} {self.show(link.right)}" for link in links)
            return self.show(links[0].left) + "".join(sides)
        match formula:
            case tree.Member(value=value, options=options):
                return rf"{self.show(value)} \in \{{{', '.join(map(self.show, options))}\}}"
            case tree.Not(operand):
                return rf"\text{{not }} {self.bracket(self.show(operand))}"
        parts = (self.show(a) if chain_of(a) else self.grouped(a, tree.And, tree.Or) for a in formula.args)
        return rf" \text{{ {formula.word} }} ".join(parts) or r"\text{true}"


def _times(before: Formula, factor: Formula, latex: str) -> str:
    """What stands between two factors: a dot where they could be read as one, or else a space or nothing."""
    mixed = isinstance(before, Number | Quotient) and latex.startswith((r"\frac", r"\mathbf{1}"))
    called = isinstance(before, tree.Symbol) and before.name in _TAKEN and _OPENING.match(latex)
    if latex[0].isdigit() or mixed or called or (isinstance(before, Number) and "e" in before.name):
        return r"\cdot "
    apart = _stands_apart(before) or _stands_apart(factor)
    return r"\, " if not isinstance(before, Number) and (apart or latex.startswith(("(", r"\bigl("))) else ""


def _stands_apart(factor: Formula) -> bool:
    is_word = isinstance(factor, tree.Unknown) and "mathrm" in lettered(factor.name)
    return is_word or isinstance(factor, tree.Apply) or factor.name in ("factorial", "const")
