"""How a name is set in LaTeX. Different names never look the same."""

import re
from functools import lru_cache

from stepcheck.formula.syntax.tokens import GREEK, GREEK_NAMES
from stepcheck.formula.tree import Apply, Defined, Entry, Formula, Optimizer, Plus

_LETTERS = {name: f"\\{name}" for name in GREEK_NAMES} | {"epsilon": r"\varepsilon", "lamda": r"\lambda"}
_FONTS = {"bold": r"\mathbf", "cal": r"\mathcal", "bb": r"\mathbb", "frak": r"\mathfrak", "rm": r"\mathrm"}
_ACCENTS = {"hat": r"\hat", "bar": r"\bar", "tilde": r"\tilde", "arrow": r"\vec", "dot": r"\dot"}
_ACCENTS |= {"under": r"\underline"}
_RAISED = {"star": "*", "prime": r"\prime"}
_NAME = re.compile(
    rf"""([A-Za-z]+)([0-9]*)(?:_({"|".join(_FONTS)}))?((?:_(?:{"|".join(_ACCENTS)})){{0,3}})
    (?:_([A-Za-z0-9]+))??(?:_({"|".join(_RAISED)}))?""",
    re.VERBOSE,
)
# In LaTeX, these are functions before a bracket, unless the step shows otherwise.
FUNCTION_LETTER = re.compile(r"(?:[fghFGHJL]|phi|varphi|Phi|psi|Psi|ell|rho)(?:[0-9_].*)?|.*_(?:cal|rm).*")
TAKEN = {"sigma": "sigmoid", "psi": "digamma", "Gamma": "gamma"}  # what these are before a bracket
ITALIC_E = "E_italic"  # in text, E is Euler's number

# A function's name says where its bar stands. As text, p(t, x) and q(t, x) have one after t.
DENSITIES = ("p", "q")
_BARRED = re.compile(r"(.+)_(?:joint|given([1-9]))")
_INDICES = re.compile(
    r"(?![2-9].$|in$|ml$|min$|mid$|lin$|lik$|ind$)(?:[a-z0-9]{2}|[cdi-ntDKNT0-9]{2,3}|[i-l0-9]+)"
)


def decorated(name: str, part: str) -> str:
    """Add a font, an accent, a tag or a star. They keep one order, however they were nested."""
    stem, *parts = name.split("_")
    parts += [part] * (part not in _FONTS or part not in parts)
    parts.sort(key=lambda each: (each not in _FONTS, each not in _ACCENTS, each in _RAISED))
    return "_".join([stem, *parts])


def with_bar(name: str, before: int) -> str:
    """The name of the function that has a bar after so many arguments, or no bar if that is 0."""
    if before == (name in DENSITIES):
        return name
    return f"{name}_given{before}" if before else f"{name}_joint"


def without_bar(name: str, arity: int) -> tuple[str, int]:
    """The inverse of `with_bar`."""
    if (match := _BARRED.fullmatch(name)) and max(int(match[2] or 0), 1) < arity:
        plain = match[1], int(match[2] or 0)
        return plain if with_bar(*plain) == name else (name, 0)
    return name, int(name in DENSITIES and arity > 1)


def are_indices(letters: str) -> bool:
    """Whether letters side by side in a subscript are indices, as ik are, and not a word, as ML is."""
    return bool(_INDICES.fullmatch(letters))


@lru_cache(maxsize=1000)
def lettered(name: str, subscript: str = "", bold: bool = False, function: bool = False) -> str:
    """Set beta, y_hat, m_star, x1, w_bold or p_data, with a subscript that is already LaTeX."""
    if name == ITALIC_E or re.fullmatch("#[A-Za-z]", name):
        return _lowered("E" if name == ITALIC_E else f"\\{name}", [subscript])
    match = _NAME.fullmatch(GREEK.get(name, name))
    if match is None or (match[3] not in (None, "bold") and match[1][1:]):
        return _lowered(_upright(name), [subscript])
    stem, digits, font, accents, tag, raised = match.groups()
    if function and raised == "prime" and not tag:  # f' would be a derivative
        tag, raised = raised, None
    letter = _letter(stem)
    if font := font or "bold" * bold:
        letter = (r"\boldsymbol" if stem[1:] else _FONTS[font]) + f"{{{letter}}}"
    for accent in accents.split("_")[1:]:
        letter = f"{_ACCENTS[accent]}{{{letter}}}"
    # A tag is upright, which tells the name x1 from the entry x[1]. Under a function, θ is an argument.
    tag = tag and (_LETTERS[tag] if tag in _LETTERS and not (function or subscript) else _upright(tag))
    letter = _lowered(letter, [digits and rf"\mathsf{{{digits}}}", tag, subscript])
    return f"{letter}^{{{_RAISED[raised]}}}" if raised else letter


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
