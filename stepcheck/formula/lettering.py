"""How a name is set in LaTeX. Different names never look the same."""

import re

from stepcheck.formula.tokens import GREEK
from stepcheck.formula.tree import Apply, Defined, Entry, Formula, Optimizer, Plus

_LETTERS = {name: f"\\{name}" for name in GREEK.values()} | {"epsilon": r"\varepsilon", "lamda": r"\lambda"}
_ACCENTS = {"hat": r"\hat", "bar": r"\bar", "tilde": r"\tilde"}
_RAISED = {"star": "*", "prime": r"\prime"}
_NAME = re.compile(r"([A-Za-z]+)(?:([0-9]+)|_([A-Za-z0-9]+))?")


def lettered(name: str, subscript: str = "", bold: bool = False) -> str:
    """Set beta, y_hat, m_star, x1 or p_data, with a subscript that is already LaTeX."""
    match = _NAME.fullmatch(GREEK.get(name, name))
    if match is None:
        return _lowered(_upright(name), [subscript])
    stem, digits, suffix = match.groups()
    letter = _letter(stem)
    if bold:
        letter = rf"\boldsymbol{{{letter}}}" if stem in _LETTERS else rf"\mathbf{{{letter}}}"
    if suffix in _ACCENTS:
        return _lowered(f"{_ACCENTS[suffix]}{{{letter}}}", [subscript])
    if suffix in _RAISED:
        return f"{_lowered(letter, [subscript])}^{{{_RAISED[suffix]}}}"
    # A tag is upright, which tells the name x1 from the entry x[1].
    if digits:
        return _lowered(letter, [rf"\mathsf{{{digits}}}", subscript])
    return _lowered(letter, [suffix and (_LETTERS.get(suffix) or _upright(suffix)), subscript])


def vectors(*formulas: Formula) -> frozenset[str]:
    """Which of x and theta are vectors here: handed whole to a model, and never used as numbers."""
    handed, numbers = set(), set()
    stack: list[Formula] = [Plus(*formulas)]
    while stack:
        node = stack.pop()
        model = isinstance(node, Apply) and node.args[-1].name == "theta"
        for place, arg in enumerate(node.args):
            if isinstance(arg, Defined):
                stack.append(Plus(arg.meaning))
                arg = arg.shown
            stack.append(arg)
            array = arg.name if isinstance(arg, Entry) else ""
            if model or (isinstance(node, Apply) and array == "x"):
                handed.add(arg.name)
            elif not (isinstance(node, Optimizer) and place) and array != "theta":
                numbers.add(arg.name)
    return frozenset({"x", "theta"} & handed - numbers)


def _letter(stem: str) -> str:
    return _LETTERS.get(stem) or (stem if len(stem) == 1 else _upright(stem))


def _upright(name: str) -> str:
    # SymPy lets a name hold anything. Only letters and digits reach LaTeX as they are.
    safe = re.sub(r"[^A-Za-z0-9]", lambda sign: r"\_" if sign[0] == "_" else f"[{ord(sign[0])}]", name)
    return rf"\mathrm{{{safe}}}"


def _lowered(letter: str, subscripts: list[str]) -> str:
    below = ",".join(filter(None, subscripts))
    return f"{letter}_{{{below}}}" if below else letter
