"""The typesetter's choices: where a line may break, how large brackets are, and what must stand apart."""

import re
from collections.abc import Sequence

from stepcheck.formula import tree
from stepcheck.formula.printing.lettering import FUNCTION_LETTER, ITALIC_E, TAKEN, lettered
from stepcheck.formula.tree import Binder, Call, Derivative, Formula, Number, Quotient

_OPENING = re.compile(r"(\\left|\\bigg?l)?\(")
NORMS = {"sqnorm": "_{2}^{2}", "l1norm": "_{1}", "l2norm": "", "frobenius": "_{F}"}
_LOOSE = ("log", "loggamma", "exp", "sqrt", "factorial", "norm", "hadamard", "sqnorm", "l1norm")
TALL = re.compile(r"\\(frac|sum|prod|int|binom|begin)(?![a-z])")

# Marks for the places where a line may break, best first, and how many signs fit across a phone.
BREAKS = "\1\2\3\4"
_ROOM = 26
_UNSEEN = re.compile(r"[_^]\{[^{}]*\}|\\(left|right|[bB]igg?[lr]|math\w+|boldsymbol|operatorname|frac|,)")


def split(latex: str, marks: str) -> list[str]:
    if not marks or width(latex) <= _ROOM:
        return [re.sub(f"[{BREAKS}]", "", latex).strip()]
    first, *others = latex.split(marks[0])
    return [
        piece for part in [first, *(f"{{}}{part}" for part in others)] for piece in split(part, marks[1:])
    ]


def width(latex: str) -> int:
    """Roughly how many signs wide some LaTeX is."""
    latex = _UNSEEN.sub("", latex)
    signs = r"\\(log|exp|sum|prod)|(\\[A-Za-z]+)|[{}\s\1-\4]"
    return len(re.sub(signs, lambda match: match[1] or "x" * bool(match[2]), latex))


def bracketed(
    inside: str, left: str = "(", right: str = ")", breaks: bool = False, script: bool = False
) -> str:
    tall = TALL.search(inside)
    # \left and \right cannot span two pieces, so brackets that may break have a fixed size.
    if breaks and width(inside) > _ROOM - 8 and left in "([":
        inside = inside.translate(str.maketrans(BREAKS[:2], BREAKS[2:], BREAKS[2:]))
        sizes = (r"\biggl", r"\biggr") if tall else (r"\bigl", r"\bigr")
    else:
        inside = re.sub(f"[{BREAKS}]", "", inside)
        nested = "(" in inside and not script
        sizes = (r"\left", r"\right") if tall else (r"\bigl", r"\bigr") if nested else ("", "")
    return f"{sizes[0]}{left}{inside}{sizes[1]}{right}"


def is_atom(formula: Formula) -> bool:
    """Whether it is read as one sign, so that it needs no brackets anywhere."""
    if isinstance(formula, Call):
        return formula.name not in _LOOSE
    if isinstance(formula, tree.Average | tree.Element):
        return True
    return isinstance(formula, tree.Named) and not (isinstance(formula, Number) and "e" in formula.name)


def is_short(exponent: Formula) -> bool:
    nodes, tall = list(exponent.walk()), Quotient | tree.Power | Call | tree.Piecewise | Binder
    return len(nodes) <= 9 and not any(isinstance(node, tall) for node in nodes)


def is_quotient(formula: Formula) -> bool:
    """Whether it is a derivative that is set as one fraction, as ∂y/∂x is."""
    body = formula.body if type(formula) is Derivative else None
    return isinstance(body, tree.Unknown) or bool(body and is_quotient(body))


def is_index(formula: Formula) -> bool:
    return isinstance(formula, Number) or (not isinstance(formula, tree.Apply) and formula.name in [*"ijklc"])


def runs_on(term: Formula, later: Sequence[Formula]) -> bool:
    """Whether a later term holds the index of a sum in this one, and so would seem to be inside it."""
    indices = [node.index for node in tree.find(tree.Counted, term)]
    return bool(indices) and any(use in indices for each in later for use in each.free())


def is_word(formula: Formula) -> bool:
    return isinstance(formula, tree.Symbol) and lettered(formula.name).startswith(r"\mathrm")


def between_factors(before: Formula, factor: Formula, latex: str) -> str:
    """What stands between two factors: a dot where they could be read as one, or else a space or nothing."""
    mixed = isinstance(before, Number | Quotient) and latex.startswith((r"\frac", r"\mathbf{1}"))
    called = isinstance(before, tree.Symbol) and before.name in TAKEN and bool(_OPENING.match(latex))
    called = called or (isinstance(before, tree.Unknown) and _starts_with_bracketed_name(factor, latex))
    if latex[0].isdigit() or mixed or called or (isinstance(before, Number) and "e" in before.name):
        return r"\cdot "
    # The gap tells a factor from a function.
    apart = _stands_apart(before) or _stands_apart(factor)
    letter = (before.base if isinstance(before, tree.Power) else before).name
    letter = "f" if letter.endswith("_prime") else letter
    is_function = FUNCTION_LETTER.fullmatch(letter) or letter in ("sigma", "B", ITALIC_E)
    apart |= bool(is_function and _OPENING.match(latex))
    return r"\, " if not isinstance(before, Number) and (apart or latex.startswith(("(", r"\bigl("))) else ""


def _starts_with_bracketed_name(factor: Formula, latex: str) -> bool:
    is_raised = isinstance(factor, tree.Power | tree.Transpose) or tree.is_call(factor, "factorial")
    return is_raised and isinstance(factor.args[0], tree.Symbol | tree.Entry) and latex.startswith("(")


def _stands_apart(factor: Formula) -> bool:
    is_upright = isinstance(factor, tree.Unknown) and "mathrm" in lettered(factor.name)
    return is_upright or isinstance(factor, tree.Apply) or factor.name in ("factorial", "const")
