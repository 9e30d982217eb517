"""Cut typed text into numbers, names and signs, in one spelling."""

import re
import unicodedata
from typing import NamedTuple

from stepcheck.formula.limits import MAX_DIGITS, MAX_LENGTH, TOO_MANY_DIGITS
from stepcheck.formula.tree import FormulaError


class Token(NamedTuple):
    kind: str  # "number", "name", "library name" (np.log), "raised" (superscript digits), "end", or a sign
    text: str
    place: int


_LETTERS = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau
    upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega ell"""
GREEK = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩℓ", _LETTERS.split(), strict=True))
GREEK |= {"µ": "mu", "ϵ": "epsilon", "ϕ": "phi", "ϑ": "theta"}
_GREEK = "".join(letter for letter in GREEK if letter not in "ΣΠ")
_SPELLED = str.maketrans(GREEK | {"ŷ": "y_hat", "√": "sqrt", "∞": "oo", "𝒩": "Normal"})
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
    |(?P<name>(?P<module>(?:np|numpy|jnp|math|sp|sym|sympy|torch|tf|F|(?:scipy\.)?special)\.)?
        (?P<word>(?:[A-Za-z][A-Za-z0-9]*|[{_GREEK}][0-9]*|[ŷ√∞𝒩])(?:_[A-Za-z0-9{_GREEK}]+)*)(?P<lowered>[₀-₉ᵢⱼₖₗₘₙ]*))
    |(?P<raised>⁻?[⁰¹²³⁴-⁹]+)
    |(?P<sign>\*\*|[<>=!:]=|_\{{|&&|\S)""",
    re.VERBOSE,
)
_SIGNS = {sign: sign for sign in "+ - * / ** ( ) [ ] { } _{ , | = != < <= > >=".split()}  # noqa: SIM905
_SIGNS |= {"^": "**", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "∗": "*", "÷": "/", ";": ","}
_SIGNS |= {"==": "=", "≠": "!=", "≤": "<=", "≥": ">=", "∈": "in", ":=": ":=", "≔": ":="}
_SIGNS |= {"&": "and", "&&": "and", "∧": "and", "∨": "or", "~": "not", "¬": "not"}
_WORDS = ("and", "or", "not", "in")
_ADVICE = {
    "\\$": "LaTeX cannot be read. Write plain text, such as Sum(log(mu[i]), (i, 1, N))/2.",
    "!": "Write factorial(n) for n!.",
    "Σ∑": "Write a sum as Sum(x[i], (i, 1, N)).",
    "Π∏": "Write a product as Product(x[i], (i, 1, N)).",
    "∫": "Write an integral as Integral(f(x), (x, 0, 1)).",
    "∂∇'′": "Write a derivative as Derivative(f(x), x).",
    "‖": "Write sqnorm(e) for a squared norm, or Abs(e).",
    "@ᵀ": "There are no matrices here. Write the entries, as in Sum(w[d]*x[d], (d, 1, D)).",
    "_": "Write a subscript as t[i], t[i, k] or t_i.",
    "\u0302\u0303\u0304": "Write an accent as a word, as in x_hat, x_tilde or x_bar.",
    "%": "There is no remainder or percent sign. Write 0.05 for 5%.",
    ".": "A dot belongs in a number. Write * for a product.",
}


def error_at(text: str, place: int, message: str, kind: type[FormulaError] = FormulaError) -> FormulaError:
    """An error that shows the text around `place`, with a caret under it."""
    start, end = max(place - 40, 0), place + 30
    before, after = "…" * (start > 0) + text[start:place], text[place:end] + "…" * (end < len(text))
    line = "".join(letter if letter.isprintable() else " " for letter in before + after)
    return kind(f"{message}\n    {line}\n    {' ' * len(before)}^")


def tokenize(text: str) -> list[Token]:
    if len(text) > MAX_LENGTH:
        raise FormulaError(f"The text has {len(text)} characters, and the limit is {MAX_LENGTH}. Shorten it.")
    tokens = []
    for match in _TOKEN.finditer(text):
        kind, typed, place = match.lastgroup or "", match[0], match.start()
        if kind == "name":
            typed = match["word"].translate(_SPELLED)
            if match["lowered"]:
                typed += "_" + unicodedata.normalize("NFKC", match["lowered"])
            if match["module"]:
                typed = "E" if typed == "e" else typed
                kind = "library name"
            kind = typed if typed in _WORDS else kind
        elif kind == "number":
            typed = _literal(typed, text, place)
        elif kind == "raised":
            typed = unicodedata.normalize("NFKC", typed)
        elif typed in _SIGNS:
            kind = _SIGNS[typed]
        else:
            advice = (advice for signs, advice in _ADVICE.items() if typed in signs)
            raise error_at(text, place, next(advice, f"The character {typed!r} has no meaning in a formula."))
        tokens.append(Token(kind, typed, place))
    return [*tokens, Token("end", "", len(text))]


def _literal(typed: str, text: str, place: int) -> str:
    digits, _, exponent = typed.lower().replace("−", "-").partition("e")
    if len(digits) + abs(int(exponent or 0)) > MAX_DIGITS:
        raise error_at(text, place, TOO_MANY_DIGITS)
    if re.match("0[0-9]", digits):
        raise error_at(text, place, "Write a number with no leading zero and no commas, as in 1000 or 0.05.")
    return "0" * digits.startswith(".") + digits.rstrip(".") + (f"e{int(exponent)}" if exponent else "")
