"""The tokens of a text in either dialect, and what can be told from them before they are parsed."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import Literal

from stepcheck.formula.limits import MAX_LENGTH
from stepcheck.formula.syntax.latex_tokens import latex_tokens
from stepcheck.formula.syntax.tokens import CLOSING, GREEK_NAMES, Token, enclosed, partners, text_tokens
from stepcheck.formula.tree import FormulaError

# The end of t_i, t_ik or x_1, and not that of y_hat, p_x, x_in or theta_ml.
SUBSCRIPT = re.compile(r"(.+)_(?!in$|ml$)(0|[1-9][0-9]{0,8}|[cdi-n][cdi-n0-9]?|ijk|ikl|jkl)")
_DIFFERENTIAL = re.compile(rf"d((?:[A-Za-z]|{'|'.join(sorted(GREEK_NAMES))})(?:_\w+)?)")
_ENDINGS = ("name", "number", "raised", ")", "]", "}", "'", "!", "ᵀ", "*")  # the last is the dot of q(· | x)
_EXPECTATION = re.compile(rf"(E)_([a-zXYZ]|{'|'.join(sorted(GREEK_NAMES))})")
_LISTING = {",", "=", "!=", "<", "<=", ">", ">=", "in", "not", "and", "or"}
_SIZES = re.compile(r"([A-Za-z]|[0-9]+)?x([A-Za-z]|[0-9]+)?")


def is_latex(text: str) -> bool:
    return "\\" in text or "$" in text


class Tokens(tuple[Token, ...]):
    """Tokens that know where their brackets close. The last is of the kind "end"."""

    latex: bool
    ends: dict[int, int]

    def __new__(cls, tokens: Sequence[Token], latex: bool) -> "Tokens":
        made = super().__new__(cls, tokens)
        made.latex, made.ends = latex, partners(tokens)
        return made

    def kinds(self, place: int, count: int) -> list[str]:
        return [token.kind for token in self[place : place + count]]

    def after(self, place: int) -> int:
        """The place after one token, or after the whole bracket that it opens."""
        return min(self.ends.get(place, place) + 1, len(self) - 1)

    def counts_samples(self, place: int) -> bool:
        """Whether a superscript such as that of x^{(i)}, x^{(t + 1)} or a^{[l]} starts here."""
        if self[place].text != "^" or self.kinds(place + 1, 2) not in (["{", "("], ["{", "["]):
            return False
        end = self.ends.get(place + 2, place)
        inside = self.kinds(place + 3, end - place - 3)
        shifted = inside[:1] == ["name"] and inside[1:] in (["+", "number"], ["-", "number"])
        plain = all(kind in ("name", "number") for kind in inside[::2]) and set(inside[1::2]) <= {","}
        return self.ends.get(place + 1) == end + 1 and bool(inside) and (plain or shifted)

    def after_subscripts(self, place: int) -> int:
        while True:
            if self[place].kind == "_{" or (self[place].kind == "[" and not self.latex):
                place = self.after(place)
            elif self.counts_samples(place):
                place = self.after(place + 1)
            else:
                return place

    def level(self, opening: int) -> list[int]:
        """The places in a bracket, less those in the brackets inside it."""
        return list(self.outermost(opening + 1, self.ends.get(opening, len(self) - 1)))

    def outermost(self, place: int, end: int) -> Iterator[int]:
        while place < end:
            yield place
            place = self.after(place)

    def parting_bar(self, opening: int) -> int | None:
        """The place of the bar in p(t | x). The bars of an absolute value come in pairs."""
        bars = [place for place in self.level(opening) if self[place].kind == "|"]
        plain = [place for place in bars if not self[place].style]
        parting = [place for place in bars if self[place].style == "parts"]
        ending = [place for place in plain if self[place - 1].kind in _ENDINGS]
        return next(iter(parting or ending * (len(plain) % 2)), None)

    def contents(self, opening: int) -> Literal["one name", "list", "sum", "term"]:
        """What a bracket holds. Only a function takes a list, and nobody brackets one name as a factor."""
        kinds = [self[place].kind for place in self.level(opening)]
        if _LISTING & set(kinds) or self.parting_bar(opening) or self[opening].style == "applied":
            return "list"
        is_atom = kinds[:1] in (["name"], ["number"])
        if not kinds or (is_atom and self.after_subscripts(opening + 2) == self.ends.get(opening)):
            return "term" if self[self.after(opening)].kind == "_{" else "one name"
        return "sum" if {"+", "-"} & set(kinds[1:]) else "term"


@lru_cache(maxsize=256)
def tokenize(text: str) -> Tokens:
    if len(text) > MAX_LENGTH:
        raise FormulaError(f"The text has {len(text)} characters, and the limit is {MAX_LENGTH}. Shorten it.")
    latex = is_latex(text)
    found = latex_tokens(text) if latex else text_tokens(text)
    tokens = Tokens([*found, Token("end", "", len(text.rstrip("$")))], latex)
    if any(token.text[:1] == "d" and token.kind == "name" for token in tokens):
        tokens = _with_differentials(tokens)
    return _with_sizes(tokens) if any(token.kind == "numbers" for token in tokens) else tokens


def with_subscripts(tokens: Tokens, own: Collection[str]) -> Tokens:
    """Spell the typed name t_ik as t_{i, k}."""
    if tokens.latex or not any("_" in token.text for token in tokens):
        return tokens
    spelled: list[Token] = []
    for place, token in enumerate(tokens):
        name, places = token.text, list[Token]()
        match = _EXPECTATION.fullmatch(name)
        if match and name not in own and tokens[place + 1].kind in ("(", "["):
            name, places = "E", [token, Token("name", match[2], token.place)]
        while token.kind == "name" and name not in own and (match := SUBSCRIPT.fullmatch(name)):
            name, indices = match[1], [match[2]] if match[2].isdigit() else match[2]
            for index in reversed(indices):
                kind = "number" if index.isdigit() else "name"
                places[:0] = [Token(",", ",", token.place), Token(kind, index, token.place)]
        spelled += [token._replace(text=name), *(enclosed("_{", places[1:], token.place) if places else ())]
    return Tokens(spelled, latex=False)


def _with_differentials(tokens: Tokens) -> Tokens:
    """Tell the d of dy/dx and of ∫ f dx from a name."""

    def is_d(place: int) -> bool:
        return tokens[place].text == "d" or is_glued(place)

    def is_glued(place: int) -> bool:
        return not tokens.latex and bool(_DIFFERENTIAL.fullmatch(tokens[place].text))

    def has_variable(place: int) -> bool:
        follows = tokens.kinds(place + 1, 3)
        named = follows[:1] == ["name"] or follows == ["(", "name", ")"]
        return is_glued(place) or (tokens[place].text == "d" and named)

    marks, in_integral = set(), False
    # Where each integral has its upright d, an italic one is a name.
    texts = [token.text if token.kind == "∂" else token.kind for token in tokens]
    is_upright = texts.count("d") >= texts.count("∫")
    for place, token in enumerate(tokens):
        in_integral |= token.kind == "∫" and not is_upright
        if not is_d(place):
            continue
        if in_integral and (has_variable(place) or (tokens.latex and tokens[place + 1].kind == "(")):
            marks.add(place)
        if place > 1 and tokens.kinds(place - 2, 2) == ["frac", "{"]:
            below = min(tokens.after(place - 1) + 1, len(tokens) - 1)
            is_name = tokens[place + 1].kind in ("_{", "+", "-", "*")
            marks |= {place, below} if has_variable(below) and not is_name else set()
            continue
        end = place + 1 + (tokens[place + 1].kind == "raised")
        end = tokens.after(end + 1) if tokens[end].kind == "**" else end
        end = tokens.after_subscripts(end + (tokens[end].kind == "name"))
        end = tokens.after(end) if tokens[end].kind in ("(", "[") else end
        if tokens[end].kind == "/" and has_variable(end + 1):
            marks |= {place, end + 1}
    marked: list[Token] = []
    for place, token in enumerate(tokens):
        marked.append(token._replace(kind="∂", text="d") if place in marks else token)
        if place in marks and is_glued(place):
            marked.append(Token("name", token.text[1:], token.place + 1))
    return Tokens(marked, tokens.latex)


def _with_sizes(tokens: Tokens) -> Tokens:
    """Put a comma between the sizes in R^(N x D) and R^{N×D}."""
    swaps: dict[int, list[Token]] = {}
    for start, token in enumerate(tokens):
        if token.kind == "numbers" and tokens[start + 1].kind == "**" and tokens[start + 2].kind in CLOSING:
            places = tokens.level(start + 2)
            for place in places:
                text, at = tokens[place].text, tokens[place].place
                match = _SIZES.fullmatch(text.replace("×", "x"))
                if match and (text == "×" or (not tokens.latex and (places[1:] or text[2:]))):
                    parts = filter(None, [match[1], ",", match[2]])
                    swaps[place] = [text_tokens(part)[0]._replace(place=at) for part in parts]
    return Tokens([new for n, token in enumerate(tokens) for new in swaps.get(n, [token])], tokens.latex)
