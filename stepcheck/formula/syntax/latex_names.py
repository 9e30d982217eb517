"""Put a name together from its letters, font, accents and tags. lettering.py does the reverse."""

import re

from stepcheck.formula.functions import LACKING, SPELLINGS
from stepcheck.formula.printing.lettering import decorated
from stepcheck.formula.syntax import latex_signs as signs
from stepcheck.formula.syntax.tokens import GREEK_NAMES, SIGNS, Token, error_at, partners
from stepcheck.formula.tree import OutOfReach

_LAST_FUNCTION = re.compile("(?:log|ln|exp)$")


def is_plain(token: Token) -> bool:
    """Whether it is a name that can take a font or a tag."""
    return token.kind == "name" and token.style not in ("operator", "sign")


def letters(run: str, place: int) -> list[Token]:
    return [Token("name", letter, place + n, style="letter") for n, letter in enumerate(run)]


def spelled(text: str, run: str, place: int, lowered: bool) -> list[Token]:
    """Letters side by side are factors, unless they spell a function whose backslash was left out."""
    if lowered or not run[1:]:
        return letters(run, place)
    called = text.startswith(("(", r"\left("), place + len(run))
    if run.lower() in SPELLINGS or (run.lower() in LACKING and (called or run[2:])):
        return [Token("name", run, place, style="upright")]
    if last := _LAST_FUNCTION.search(run):
        function = Token("name", last[0], place + last.start(), style="upright")
        return [*letters(run[: last.start()], place), function]
    is_word = (run[3:] and run[1:].islower() and run[-2] != "d") or (run[2:] and called)
    if is_word or run in GREEK_NAMES:
        name = f"\\{run}" if run in GREEK_NAMES else rf"\mathrm{{{run}}}"
        advice = f"Write {name} for one name, or {' '.join(run)} for a product."
        raise error_at(text, place, f"{run} has two readings. {advice}")
    return letters(run, place)


def word(text: str, raw: str, style: str, place: int, lowered: bool) -> list[Token]:
    r"""What \mathrm{raw}, \text{raw} or \operatorname{raw} stands for."""
    spaced = re.sub(r"\\[,;! ]|\s+", " ", raw.replace(r"\_", "_")).strip().rstrip(".")
    name = re.sub("[ -]", "", spaced) if lowered else re.sub(r"^\\?arg *\\?m", "argm", spaced)
    if signs.SIGNS.get(name) == "ᵀ":
        return [Token("ᵀ", name, place)]
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_]*", name) or (name[0].isdigit() and not lowered):
        raise error_at(text, place, r"Words cannot be read here. Remove them, or write one \mathrm{name}.")
    if lowered and style != "italic":
        is_digits = name.isdigit() and text.startswith(r"\mathsf", place)
        return [Token("name", name, place, style="digits" if is_digits else "tag")]
    if re.fullmatch("d[a-z]", name) and r"\int" in text and not re.search(r"\\mathrm\{d\}", text):
        return [Token("∂", "d", place), *letters(name[1], place)]
    if not name[1:] and (style == "upright" or name in "Ed"):
        return with_decoration(text, letters(name, place), "rm", place)
    return [Token("name", name, place, style=style)]


def with_decoration(text: str, tokens: list[Token], part: str, place: int) -> list[Token]:
    """Put a font or an accent on a name. Bold may cover several, but not their scripts."""
    if len(tokens) == 1 and tokens[0].text in ("0", "1") and part in ("bold", "bb", "arrow"):
        return tokens if tokens[0].text == "0" else [Token("name", "ones", place, style="sign")]
    ends, unscripted, n = partners(tokens), [], 0
    while n < len(tokens):
        is_script = tokens[n].kind in ("_{", "**")
        unscripted += [n] * (not is_script)
        n = ends.get(n + (tokens[n].kind == "**"), n) + 1 if is_script else n + 1
    is_one_name = unscripted == [0] and tokens[0].kind == "name" and all(each.kind != "**" for each in tokens)
    if not (is_one_name or part == "bold"):
        advice = r"An accent or a font goes on one letter, as in \bar{x}_i or \hat{\sigma}^2."
        raise error_at(text, place, advice, OutOfReach)
    for n in unscripted:
        if not is_plain(tokens[n]):
            continue
        name = decorated(tokens[n].text, part)
        if sign := signs.SPECIAL_SIGNS.get(name):
            tokens[n] = Token(SIGNS[sign], "d" if sign == "∂" else sign, place)
        elif name in signs.SPECIAL_LETTERS:
            tokens[n] = Token("name", signs.SPECIAL_LETTERS[name], place, style="sign")
        else:
            tokens[n] = tokens[n]._replace(text=name, place=tokens[n].place if n else place)
    return tokens


def with_part(name: Token, part: Token) -> Token:
    if part.style == "digits":
        return name._replace(text=re.sub("^[A-Za-z]+", rf"\g<0>{part.text}", name.text))
    return name._replace(text=decorated(name.text, part.text))


def without_tags(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    r"""A subscript less what is part of the name, and those parts: x_{\text{train}, i} is x_train[i]."""
    kinds = [",", *(token.kind for token in tokens), ","]
    rest, tags = list[Token](), list[Token]()
    for n, token in enumerate(tokens):
        is_word = token.style in ("tag", "digits", "operator") and token.text != "oo"
        if is_word and kinds[n] == kinds[n + 2] == ",":
            tags.append(token)
        elif token.kind != "," or (rest and rest[-1].kind != ","):
            rest.append(token)
    return rest[:-1] if rest and rest[-1].kind == "," else rest, tags
