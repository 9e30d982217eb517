"""Read an answer as it is written on paper. `parse` cannot, but an exercise knows its own symbols."""

import re
from collections.abc import Collection

from stepcheck.formula.functions import SPELLINGS
from stepcheck.formula.tokens import Token, tokenize


def as_on_paper(text: str, symbols: Collection[str]) -> str:
    """Spell out 2ab, mu(1 - mu), log K and |x|. Whatever has two readings, as 1/2a has, is left as it is."""
    text = re.sub(r"\|([^|]+)\|", r" Abs(\1) ", text)
    text = re.sub(
        r"(?<![A-Za-z])(log|ln) +([\d.]+|[^\W\d]\w*(?:\[[^]]*\])?)(?= *(?:[-+−)]|$))", r"\1(\2)", text
    )
    tokens = [part for token in tokenize(text)[:-1] for part in _letters(token, symbols)]
    written = []
    divides = [False]  # at each depth of brackets, whether the factor in hand is a divisor
    for place, token in enumerate(tokens):
        before = tokens[place - 1] if place else token._replace(kind="(")
        ends = before.kind in ("number", "raised", ")", "]") or before.text.partition("_")[0] in symbols
        raised = token.kind != "(" and "**" in [each.kind for each in tokens[max(place - 3, 0) : place - 1]]
        unclear = divides[-1] or (raised and before.kind != ")" and text[token.place - 1] != " ")
        if ends and token.kind in ("name", "library name", "(") and not unclear:
            written.append("*")
        written.append(f"^({token.text})" if token.kind == "raised" else token.text)
        if token.kind == "(":
            divides.append(False)
        elif token.kind == ")" and divides[1:]:
            divides.pop()
        elif token.kind in ("/", "*", "+", "-", ","):
            divides[-1] = token.kind == "/"
    return " ".join(written)


def _letters(token: Token, symbols: Collection[str]) -> list[Token]:
    """The name ab as a and b, and Nlog as N and log."""
    if token.kind == "name" and token.text not in symbols and token.text.lower() not in SPELLINGS:
        known = "|".join(map(re.escape, sorted([*symbols, "log", "ln", "exp"], key=len, reverse=True)))
        if "".join(names := re.findall(known, token.text)) == token.text:
            return [token._replace(text=name, place=token.place + (n > 0)) for n, name in enumerate(names)]
    return [token]
