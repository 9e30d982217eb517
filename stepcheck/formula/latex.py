"""Print a formula as a textbook would, in its written order and form."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from stepcheck.formula.definitions import as_shown
from stepcheck.formula.lettering import lettered, vectors
from stepcheck.formula.text import is_chain
from stepcheck.formula.tree import BINDERS, OPTIMIZERS, UNKNOWNS, Formula, number

_CONSTANTS = {"pi": r"\pi", "E": r"\mathrm{e}", "oo": r"\infty"}
_RELATIONS = {"=": "=", "!=": r"\ne", "<": "<", "<=": r"\le", ">": ">", ">=": r"\ge"}
_BINDERS = {"Sum": r"\sum", "Product": r"\prod", "Integral": r"\int"}
_FUNCTIONS = {"sigmoid": r"\sigma", "gamma": r"\Gamma", "digamma": r"\psi", "beta": r"\mathrm{B}"}
_FUNCTIONS |= {"loggamma": r"\log\Gamma", "atan": r"\arctan", "Max": r"\max", "Min": r"\min"}
_FUNCTIONS |= {name: f"\\{name}" for name in ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh")}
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
    if formula.op == "*":
        args = [factor for arg in args for factor in (arg.args if arg.op == "*" else [arg])]
    return formula.with_args(*args)


def _is_atom(formula: Formula) -> bool:
    """Whether it is read as one sign, so that it needs no brackets anywhere."""
    if formula.op == "call":
        return formula.name not in ("log", "loggamma", "exp", "sqrt", "factorial", "norm", *_NORMS)
    return formula.op in (*UNKNOWNS, "array", "constant") or (
        formula.op == "number" and "e" not in formula.name
    )


def _is_short(exponent: Formula) -> bool:
    nodes = list(exponent.walk())
    return len(nodes) <= 9 and all(
        node.op not in ("/", "**", "call", "Piecewise", *BINDERS) for node in nodes
    )


def _is_index(formula: Formula) -> bool:
    return formula.op == "number" or (formula.op != "apply" and formula.name in ("i", "j", "k", "l", "c"))


@dataclass(frozen=True)
class _Printer:
    bold: frozenset[str]
    breaks: bool = False  # whether to mark where the line may break
    script: bool = False  # whether this is a subscript or an exponent
    followed: bool = False  # whether more of the line comes after it

    def show(self, formula: Formula, last: bool = True) -> str:
        """Unless a formula is `last` in its term, it must not run on into the next factor."""
        op, args, name = formula.op, formula.args, formula.name
        if not last and op in (*BINDERS, "Derivative") and not self._is_quotient(formula):
            return self.bracket(self.show(formula))
        match op:
            case "number":
                digits, _, exponent = name.partition("e")
                factor = "" if digits == "1" else rf"{digits} \times "
                return f"{factor}10^{{{exponent}}}" if exponent else digits
            case "constant":
                return _CONSTANTS[name]
            case "symbol" | "array":
                return lettered(name, bold=name in self.bold)
            case "entry":
                return lettered(name, self.subscript(args), bold=name == "x" and name in self.bold)
            case "apply":
                return self.application(name, args)
            case "+":
                early = replace(self, followed=True)
                terms = [early.grouped(args[0], "+"), *map(early.signed, args[1:-1]), self.signed(args[-1])]
                return f" {self.mark(0)}".join(terms)
            case "neg":
                return f"- {self.term(args[0])}"
            case "*":
                return self.product(args)
            case "/":
                if self.script and all(map(_is_atom, args)):
                    return "/".join(map(self.show, args))
                return rf"\frac{{{self.whole(args[0])}}}{{{self.whole(args[1])}}}"
            case "**":
                base = self.show(args[0])
                if not _is_atom(args[0]) or "^" in base.rpartition(")")[2]:
                    base = self.bracket(base)
                return f"{base}^{{{self.small(args[1])}}}"
            case "call":
                return self.call(name, args, last)
            case "Sum" | "Product" | "Integral":
                body, index, low, high = args
                start = self.small(low) if op == "Integral" else f"{self.small(index)}={self.small(low)}"
                end = rf" \,\mathrm{{d}}{self.show(index)}" * (op == "Integral")
                inside = (replace(self, followed=True) if end else self).operand(body)
                return f"{_BINDERS[op]}_{{{start}}}^{{{self.small(high)}}} {inside}{end}"
            case "Derivative":
                return self.derivative(formula)
            case "Piecewise":
                return self.cases(args, last)
        if op in OPTIMIZERS:
            parameters = ",".join(map(self.small, args[1:]))
            return rf"\operatorname*{{arg\,{op[3:]}}}_{{{parameters}}} \, {self.operand(args[0])}"
        return replace(self, breaks=False).condition(formula)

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

    def grouped(self, formula: Formula, *loose: str, last: bool = True) -> str:
        return self.bracket(self.show(formula)) if formula.op in loose else self.show(formula, last)

    def term(self, formula: Formula) -> str:
        return self.grouped(formula, "+", "neg")

    def signed(self, term: Formula) -> str:
        return self.show(term) if term.op == "neg" else f"+ {self.term(term)}"

    def operand(self, body: Formula) -> str:
        """What a sum, an argmin or a derivative acts on. It reaches to the end of the term."""
        inside = self.show(body)
        if body.op not in ("+", "neg"):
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
        shown = [f"({self.small(place)})" if place.op == "*" else self.small(place) for place in places]
        joined = all(len(place) == 1 for place in shown) and sum(map(str.isdigit, shown)) < 2
        return ("" if joined else ",").join(shown)

    def application(self, name: str, args: Sequence[Formula]) -> str:
        """y(x, theta) is y(x; θ), y(x, k, theta) is y_k(x; θ), and p(t, x) is p(t | x)."""
        density, model = name in ("p", "q"), len(args) > 1 and args[-1].key[1:] == ("theta", 0)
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
        dotted = any(factor.op == "number" for factor in factors[1:])
        for place, factor in enumerate(factors):
            before = factors[place - 1]
            # After one bracketed sum, the next gets brackets too.
            last = place == len(factors) - 1 and not (factor.op in BINDERS and before.op in BINDERS)
            latex = self.grouped(factor, "+", "neg", last=last)
            if self.script and factor.op == "/" and not latex.startswith(r"\frac"):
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
                bare = _is_atom(first) or first.op in BINDERS or (first.op == "/" and not self.script)
                return f"{log} {self.show(first)}" if bare and last else self.function(log, [first])
            case "loggamma" if not last:
                return self.function(r"\log", [Formula("call", (first,), "gamma")])
            case "exp" if _is_short(first):
                return rf"\mathrm{{e}}^{{{self.small(first)}}}"
            case "sqrt":
                return rf"\sqrt{{{self.whole(first)}}}"
            case "Abs":
                return self.bracket(self.whole(first), r"\lvert ", r"\rvert")
            case "sqnorm" | "l1norm":
                return self.bracket(self.whole(first), r"\lVert ", r"\rVert") + _NORMS[name]
            case "norm":
                term, *limits = first.args
                inside = self.bracket(self.whole(term.args[0]))
                index, low, high = map(self.small, limits)
                vector = f"{inside}_{{{index}={low}}}^{{{high}}}"
                return (
                    self.bracket(vector, r"\lVert ", r"\rVert")
                    + _NORMS["sqnorm" if term.op == "**" else "l1norm"]
                )
            case "factorial":
                return (self.show(first) if _is_atom(first) else self.bracket(self.show(first))) + "!"
            case "binomial":
                return rf"\binom{{{self.whole(first)}}}{{{self.whole(args[1])}}}"
            case "KroneckerDelta":
                return rf"\delta_{{{self.subscript(args)}}}"
            case "Normal":
                return self.function(r"\mathcal{N}", args, [r" \mid"])
            case "Bern":
                return self.function(r"\operatorname{Bern}", args, [";"])
        return self.function(_FUNCTIONS.get(name, rf"\operatorname{{{name}}}"), args)

    def function(self, name: str, args: Sequence[Formula], commas: Sequence[str] = ()) -> str:
        inside = self.listed(args, commas)
        return name + r"\!" * inside.startswith(r"\left") + inside

    def _is_quotient(self, formula: Formula) -> bool:
        """Whether it is a derivative that is set as one fraction, as ∂y/∂x is."""
        while formula.op == "Derivative":
            formula = formula.args[0]
            if formula.op in UNKNOWNS:
                return True
        return False

    def derivative(self, formula: Formula) -> str:
        body, variables = formula, []
        while body.op == "Derivative":
            body, variable = body.args
            variables.append(variable)
        order = f"^{{{len(variables)}}}" * (len(variables) > 1)
        if order and len(set(variables)) == 1:
            variables = [Formula("**", (variables[-1], number(len(variables))))]
        below = r" \, ".join(rf"\partial {self.whole(variable)}" for variable in variables)
        if self._is_quotient(formula):
            return rf"\frac{{\partial{order} {self.whole(body)}}}{{{below}}}"
        inside = self.bracket(self.show(body), "[", "]") if body.op == "*" else self.operand(body)
        return rf"\frac{{\partial{order}}}{{{below}}} {inside}"

    def cases(self, args: Sequence[Formula], last: bool) -> str:
        if len(args) == 4 and [str(args[place]) for place in (0, 2, 3)] == ["1", "0", "True"]:
            return rf"\mathbf{{1}}[{self.whole(args[1])}]"
        rows = []
        for place, (value, condition) in enumerate(zip(args[::2], args[1::2], strict=True)):
            when = rf"\text{{{'else ' * bool(place)}if }} {self.whole(condition)}"
            rows.append(self.whole(value) + " & " + (r"\text{otherwise}" if condition.op == "true" else when))
        cases = r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}"
        # Cases are open on the right, so what comes next would join the middle row's condition.
        return cases if last and not self.followed else self.bracket(cases)

    def condition(self, formula: Formula) -> str:
        op, args = formula.op, formula.args
        if op in _RELATIONS:
            return f" {_RELATIONS[op]} ".join(map(self.show, args))
        if is_chain(formula):
            links = (f" {_RELATIONS[link.op]} {self.show(link.args[1])}" for link in args[1:])
            return self.show(args[0]) + "".join(links)
        if op == "in":
            return rf"{self.show(args[0])} \in \{{{', '.join(map(self.show, args[1:]))}\}}"
        if op == "not":
            return rf"\text{{not }} {self.bracket(self.show(args[0]))}"
        parts = (self.show(arg) if is_chain(arg) else self.grouped(arg, "and", "or") for arg in args)
        return r"\text{true}" if op == "true" else rf" \text{{ {op} }} ".join(parts)


def _times(before: Formula, factor: Formula, latex: str) -> str:
    """What stands between two factors: a dot where they could be read as one, or else a space or nothing."""
    mixed = before.op in ("number", "/") and latex.startswith((r"\frac", r"\mathbf{1}"))
    called = before.op == "symbol" and before.name in _TAKEN and _OPENING.match(latex)
    if latex[0].isdigit() or mixed or called or (before.op == "number" and "e" in before.name):
        return r"\cdot "
    apart = any(each.op == "apply" or each.name == "factorial" or _is_word(each) for each in (before, factor))
    return r"\, " if before.op != "number" and (apart or latex.startswith(("(", r"\bigl("))) else ""


def _is_word(formula: Formula) -> bool:
    return formula.name == "const" or (formula.op in UNKNOWNS and "mathrm" in lettered(formula.name))
