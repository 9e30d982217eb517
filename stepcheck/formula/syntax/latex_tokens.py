"""Cut LaTeX into the tokens of typed text, so that one grammar reads both.

What the page does not show is dropped: sizes, labels, and braces that are no command's argument. A name comes
out whole, with its font, accents and tags, and a subscript always comes before a superscript.
"""

import re

from stepcheck.formula.limits import MAX_DEPTH, TOO_DEEP
from stepcheck.formula.syntax import latex_names as names
from stepcheck.formula.syntax import latex_signs as signs
from stepcheck.formula.syntax.tokens import (
    DOTS,
    GREEK,
    GREEK_NAMES,
    KEYWORD,
    SIGNS,
    SPACE,
    TOUCHING,
    UNSEEN_SPACE,
    Token,
    enclosed,
    error_at,
    keyword_kind,
    literal,
    partners,
)
from stepcheck.formula.tree import FormulaError, OutOfReach

_COMMAND = r"\\operatorname\*|\\(?:begin|end)\s*\{[A-Za-z*]*\}|\\\#[A-Za-z]|\\[A-Za-z]+|\\."
_KEYWORD = rf"(?<![A-Za-z])(?:(?:else[ ]if|otherwise|else|when)\b|{KEYWORD})"
_LEXEME = re.compile(
    rf"""(?P<number>[0-9]*\.?[0-9]+(?:e[-+]?[0-9]+)?)|(?P<keyword>{_KEYWORD})|(?P<dots>{DOTS})
    |(?P<argmin>\\?arg\s*(?:\\[,;! ]\s*)?\\?m(?:in|ax))|(?P<letters>[A-Za-z]+)
    |(?P<perp>\\perp(?:\s|\\!)*\\perp)|(?P<ne>\\not\s*=)|(?P<row>\\\\(?:\[-?[0-9.]+[a-z]{{2}}\])?)
    |{_COMMAND}|[<>:]=|\S""",
    re.VERBOSE | re.DOTALL,
)
_ONE_SIGN = re.compile(rf"{_COMMAND}|\S", re.DOTALL)
_PROSE = re.compile(rf"\s*\{{[\s,(]*{_KEYWORD}", re.VERBOSE)
_SWITCH = re.compile(r"\s*\\(rm|bf|cal)(?![A-Za-z])\s*([A-Za-z]+)\s*\}")
_TAG = re.compile(r"\s*(\{\s*)?(?:\*|\\(?:ast|star)(?![A-Za-z])|(?<=\{)(old|new|opt|MAP|MLE?))(?(1)\s*\})")
_INDEX_AND_POWER = re.compile(r"\^\{\([a-z]\)\s*(?:T|2|\\top|\\intercal)\s*\}")  # as in x^{(i)T}
_IN_TWO_FONTS = re.compile(
    r"\\math(?:bb|bf|ds)\s*\{([VC])\}\s*(?:\\[a-z]+\{)?(ar|ov)(?:(?<=\{..)\}|(?![a-z]))"
)
_ONE_IN_SET = re.compile(r"\s*1\s*(?:\\right)?\\\}")  # the rest of {±1}
_MARKS = {r"\begin{cases}": "cases", r"\end{cases}": "end cases", "&": "&"}


def latex_tokens(text: str) -> list[Token]:
    if r"\epsilon" in text and r"\varepsilon" in text:
        message = r"\epsilon and \varepsilon are one name here. Use one of them, or another letter."
        raise error_at(text, text.index(r"\varepsilon"), message)
    # Var and Cov often have their first letter in another font. The padding keeps each place in the text.
    text = _IN_TWO_FONTS.sub(lambda word: rf"\mathrm{{{word[1]}{word[2]}}}".rjust(len(word[0])), text)
    tokens = _Scanner(text).group(None)
    while tokens and tokens[-1].kind in (".", ",", "row"):
        tokens.pop()
    return tokens


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text, self.at, self.depth = text, 0, 0
        self.lowered = False  # in a subscript, letters never spell a function or a keyword
        self.style = ""  # what the command before a bar or a bracket says of it

    def error(self, place: int, message: str, kind: type[FormulaError] = FormulaError) -> FormulaError:
        return error_at(self.text, place, message, kind)

    def skip(self) -> int:
        """Pass over what carries no meaning, and say what gap it leaves."""
        gap, self.style = TOUCHING, ""
        while letter := self.text[self.at : self.at + 1]:
            if letter.isspace():
                gap, self.at = max(gap, UNSEEN_SPACE), self.at + 1
            elif letter not in "\\~$%":
                break
            elif match := signs.SPACES.match(self.text, self.at):
                gap, self.at = SPACE, match.end()
            elif match := signs.SILENT.match(self.text, self.at):
                if self.style != "applied":
                    self.style = signs.STYLES.get(match[0], "")
                self.at = match.end()
            else:
                break
        return gap

    def sees(self, letters: str) -> bool:
        """Whether one of these letters comes next. If so, the scanner stands at it."""
        start = self.at
        self.skip()
        if not (found := self.text.startswith(tuple(letters), self.at)):
            self.at = start
        return found

    def group(self, opening: int | None) -> list[Token]:
        """The tokens up to the brace that closes the one at `opening`, or else up to the end."""
        tokens: list[Token] = []
        gap = TOUCHING
        while True:
            gap = max(gap, self.skip())
            letter = self.text[self.at : self.at + 1]
            if letter in ("", "}"):
                break
            if letter in "_^'":
                self.scripts(tokens)
                gap = TOUCHING
            elif new := self.item(_LEXEME, tokens[-1] if tokens else None):
                tokens += [new[0]._replace(gap=gap), *new[1:]]
                gap = TOUCHING
        if opening is None and letter:
            raise self.error(self.at, "This } closes nothing. Check the braces.")
        if opening is not None and not letter:
            raise self.error(opening, "This brace is never closed. Add }")
        self.at += 1
        for place, token in enumerate(tokens):
            if token.kind == "infix":
                return _stacked(token, tokens[:place], tokens[place + 1 :])
        return tokens

    def argument(self) -> list[Token]:
        self.skip()
        if self.text[self.at : self.at + 1] in "}_^":
            raise self.error(self.at, "Something is missing here. Put it in braces, as in x_{i}^{2}.")
        return self.item(_ONE_SIGN)

    def raw_argument(self) -> str:
        self.skip()
        start, depth = self.at, 0
        for match in _ONE_SIGN.finditer(self.text, start):
            depth += (match[0] == "{") - (match[0] == "}")
            if depth == 0 and match[0] not in signs.WORDS:
                self.at = match.end()
                return self.text[start : self.at].removeprefix("{").removesuffix("}")
        raise self.error(start, "This brace is never closed. Add }")

    def item(self, pattern: re.Pattern[str], before: Token | None = None) -> list[Token]:
        match = pattern.match(self.text, self.at)
        assert match  # any character but a space matches
        typed, place, self.at = match[0], match.start(), match.end()
        kind = match.lastgroup or ("number" if typed in "0123456789" else "")
        self.depth += 1
        if self.depth > 2 * MAX_DEPTH:
            raise self.error(place, TOO_DEEP)
        if kind == "number":
            if "e" in typed:
                raise self.error(place, r"Write 2 \times 10^{-3} for 2e-3, or put a space before the e.")
            tokens = [Token(kind, literal(typed, self.text, place), place)]
        elif typed.isascii() and typed.isalpha() and (kind != "keyword" or self.lowered):
            tokens = names.spelled(self.text, typed, place, self.lowered)
        elif kind == "keyword":
            tokens = [Token(keyword_kind(typed), typed, place)]
        elif kind == "argmin":
            tokens = [Token("name", f"arg{typed[-3:]}", place, style="operator")]
        elif kind:
            tokens = [Token({"perp": "⊥", "ne": "!="}.get(kind, kind), typed, place)]
        else:
            tokens = self.braces(place, before) if typed == "{" else self.command(typed, place)
        self.depth -= 1
        return tokens

    def braces(self, place: int, before: Token | None) -> list[Token]:
        if switch := _SWITCH.match(self.text, self.at):
            self.at = switch.end()
            if switch[1] == "rm":
                return names.word(self.text, switch[2], "upright", place, self.lowered)
            font = "bold" if switch[1] == "bf" else "cal"
            return names.with_decoration(self.text, names.letters(switch[2], place), font, place)
        inside = self.group(place)
        # The braces of \exp{a + b} are unseen, but they are meant as brackets.
        is_argument = before and before.style == "operator" and inside[1:] and inside[0].kind not in "(["
        return enclosed("(", inside, place) if is_argument else inside

    def command(self, typed: str, place: int) -> list[Token]:
        name = GREEK.get(typed) or typed[1:].replace("varepsilon", "epsilon")
        if name in GREEK_NAMES or (name[:1] == "#" and name[1:]):
            return [Token("name", name, place, style="letter")]
        if typed in _MARKS or typed == ".":
            return [Token(_MARKS.get(typed, typed), typed, place)]
        if (sign := signs.SIGNS.get(typed, typed)) in SIGNS:
            style = signs.STYLES.get(typed, self.style) if sign in "|‖(" else ""
            return [Token(SIGNS[sign], sign, place, style=style)]
        if typed in signs.FUNCTIONS or name == "infty":
            return [Token("name", signs.FUNCTIONS.get(typed, "oo"), place, style="operator")]
        if typed in signs.DECORATIONS:
            return names.with_decoration(self.text, self.argument(), signs.DECORATIONS[typed], place)
        if typed in signs.WORDS:
            is_maths = typed == r"\mathrm" and self.text.startswith("{\\", self.at)  # as in \mathrm{\mu}
            if is_maths or (not self.lowered and _PROSE.match(self.text, self.at)):
                return self.argument()
            return names.word(self.text, self.raw_argument(), signs.WORDS[typed], place, self.lowered)
        return self.construction(typed, place)

    def construction(self, typed: str, place: int) -> list[Token]:
        match name := typed[1:]:
            case "frac" | "dfrac" | "tfrac" | "cfrac" | "nicefrac" | "binom" | "dbinom" | "tbinom":
                return _stacked(Token("infix", name, place), self.argument(), self.argument())
            case "notin":
                return [Token("not", typed, place), Token("in", typed, place)]
            case "pm" if self.text[:place].rstrip().endswith(r"\{") and _ONE_IN_SET.match(self.text, self.at):
                return [Token(kind, text, place) for kind, text in [("-", "-"), ("number", "1"), (",", ",")]]
            case "over" | "choose":
                return [Token("infix", name, place)]
            case "sqrt" if degree := re.compile(r"\[\s*([2468A-Za-z])\s*\]").match(self.text, self.at):
                self.at, one = degree.end(), [Token("number", "1", place)]
                power = _stacked(Token("infix", "frac", place), one, latex_tokens(degree[1]))
                base = enclosed("{", self.argument(), place)
                return enclosed("{", [*base, Token("**", "**", place), *enclosed("{", power, place)], place)
            case "sqrt" if self.sees("["):
                raise self.error(place, "An odd root is defined below 0 too. Write x^{1/3} for x > 0.")
            case "sqrt":
                return [Token("name", name, place, style="upright"), *enclosed("(", self.argument(), place)]
            case "underbrace" | "overbrace":
                inside = self.argument()
                if self.sees("_" if name == "underbrace" else "^"):
                    self.at += 1
                    self.raw_argument()
                return inside
            case "underset":
                below = self.argument()
                return [*self.argument(), *enclosed("_{", below, place)]
            case "overset" | "stackrel":
                note, (*sign,) = re.sub(r"\\[a-z]+|\W", "", self.raw_argument()), self.argument()
                if [token.kind for token in sign] == ["~"] and note.lower() == "iid":
                    return [sign[0]._replace(style="iid")]
                if len(sign) == 1 and sign[0].kind in ("=", "<", "<=", ">", ">="):
                    return [Token(":=", ":=", place)] if note == "def" else sign
                raise self.error(place, f"{typed} is read only over a relation, or as iid over \\sim.")
        if typed in signs.BEYOND:
            raise self.error(place, f"The checker does not know {typed}. {signs.BEYOND[typed]}", OutOfReach)
        if name.startswith(("begin", "end")):
            advice = "Give a display to check_derivation, and a matrix a name and a shape."
            raise self.error(place, f"{typed} cannot stand in a formula. {advice}")
        advice = r" Write out your own macros, and a name as \mathrm{name}." * (name.isalpha())
        raise self.error(place, f"{typed if name else repr(typed)} has no meaning in a formula.{advice}")

    def scripts(self, tokens: list[Token]) -> None:
        """Add the scripts that follow. Those that are part of a name, as tags and stars are, join it."""
        owner = len(tokens) - 1
        if tokens and tokens[-1].kind == "}":  # as in {x_i}^*
            start = next((start for start, end in partners(tokens).items() if end == owner), 0)
            owner = start - 1 if tokens[start].kind == "_{" else owner
        is_name = owner >= 0 and names.is_plain(tokens[owner])
        below, above, parts = list[Token](), list[Token](), list[Token]()
        while self.sees("_^'"):
            place, sign = self.at, self.text[self.at]
            self.at += 1
            if sign == "'":
                above.append(Token("'", sign, place))
            elif is_name and sign == "^" and (tag := _TAG.match(self.text, self.at)):
                self.at = tag.end()
                parts.append(Token("name", tag[2] or "star", place))
            elif sign == "^":
                # Double braces make a plain power of what would be a transpose or a tag.
                power = Token("**", "**" if self.text.startswith("{{", self.at) else "^", place)
                inside = self.script(False)
                if is_name and inside[1:] and inside[0].text == "*":  # as in w^{*T}
                    parts, inside = [*parts, Token("name", "star", place)], inside[1:]
                elif is_name and _INDEX_AND_POWER.match(self.text, place):
                    above, inside = [*above, power, *enclosed("{", inside[:3], place)], inside[3:]
                if inside and all(token.kind in ("'", "ᵀ") for token in inside):
                    above += inside
                elif is_name and power.text == "^" and [token.style for token in inside] == ["upright"]:
                    parts += inside
                else:
                    above += [power, *enclosed("{", inside, place)]
            else:
                inside = self.script(is_name)
                inside, tags = names.without_tags(inside) if is_name else (inside, [])
                below += enclosed("_{", inside, place) if inside or not tags else []
                parts += tags
        for part in parts:
            tokens[owner] = names.with_part(tokens[owner], part)
        tokens += below + above

    def script(self, lowered: bool) -> list[Token]:
        outer, self.lowered = self.lowered, lowered
        inside, self.lowered = self.argument(), outer
        if self.text[self.at - 1 : self.at + 1].isdigit() and self.at < len(self.text):
            raise self.error(self.at, r"Only one digit is raised here. Write x^{12} or x^1 \cdot 2.")
        return inside


def _stacked(sign: Token, top: list[Token], bottom: list[Token]) -> list[Token]:
    """A fraction or a binomial coefficient."""
    place = sign.place
    if sign.text.endswith(("frac", "over")):
        return [Token("frac", r"\frac", place), *enclosed("{", top, place), *enclosed("{", bottom, place)]
    inside = [*enclosed("(", top, place), Token(",", ",", place), *enclosed("(", bottom, place)]
    function = Token("name", "binomial", place, style="upright")
    return enclosed("{", [function, *enclosed("(", inside, place)], place)
