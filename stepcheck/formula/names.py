"""What a name means with what follows it: a symbol, an entry, a factor or a function."""

import re

from stepcheck.formula import averages, calls, operators, tree
from stepcheck.formula.cursor import Cursor
from stepcheck.formula.functions import ALSO_NAMES, LACKING, SPELLINGS
from stepcheck.formula.lettering import FUNCTION_LETTER, ITALIC_E, are_indices, decorated
from stepcheck.formula.scanning import SUBSCRIPT
from stepcheck.formula.tokens import GREEK_NAMES, SPACE, TOUCHING, Token
from stepcheck.formula.tree import Call, Entry, Formula, Number, OutOfReach, Symbol
from stepcheck.formula.usage import CONSTANTS

_ALSO_SYMBOLS = ("beta", "gamma", "Gamma", "logit", "diff", "power")
_OF_TWO = {"delta": "KroneckerDelta", "choose": "binomial"}  # with more or fewer arguments, any function
_LETTERED_FUNCTIONS = {"sigma": "sigmoid", "psi": "digamma", "Gamma": "gamma"}
# Where the step shows nothing else about a name, these say what it is before a bracketed sum.
_FACTOR = re.compile(r"[abckmntwxDNK]|alpha|eta|lambda|lam|[^fgh].*_[0-9]+")
_PROBABILITIES = ("y", "p", "q", "mu", "theta", "y_hat")


def named(reader: Cursor, token: Token) -> Formula:
    name, usage = token.text, reader.usage
    if name not in usage.own or token.style in ("sign", "operator"):
        if special := _special(reader, token):
            return special
        if function := _known_function(reader, token):
            return operators.applied(reader, token, function)
    name = usage.plain(name)
    name, places = _scripts(reader, token, ITALIC_E if name == "E" and reader.latex else name)
    primes = 0
    while reader.take("'"):
        primes += 1
    if _is_applied(reader, token, name + "_prime" * primes, places, bool(primes)):
        return _application(reader, token, name, places, primes)
    if primes and name in usage.shaped and name + "_prime" * primes not in usage.shaped:
        raise reader.error(token, "Write `X.T` for a transpose, or give the primed name a shape of its own.")
    name += "_prime" * primes
    return _entry(reader, token, name, places) if places else _symbol(reader, token, name)


def _special(reader: Cursor, token: Token) -> Formula | None:
    """What is spelled as a name but is none."""
    name, bracket = token.text, reader.next.kind in ("(", "[", "{")
    if token.style == "sign" and name in ("Euler", "ones"):
        return tree.Constant("E") if name == "Euler" else indicator_or_ones(reader, token)
    if name == "E" and token.style != "library" and (bracket or averages.sees_law(reader)):
        return operators.applied(reader, token, "Expectation")
    if name in ("Sigma", "Pi") and reader.sees("_{", "name", "="):
        return operators.operator(reader, token._replace(kind="sum" if name == "Sigma" else "prod"))
    if (
        token.style == "greek"
        and name in ("Sigma", "Pi")
        and name not in reader.usage.shaped
        and reader.starts_factor()
    ):
        raise reader.error(token, "Give a sum or a product its index, as in Σ_i x_i, and a matrix its shape.")
    if name == "const" and reader.latex and not (reader.sees("(") and reader.next.gap != SPACE):
        reader.doubts.append(Call("const", Symbol("const")))
        return reader.doubts[-1]
    if token.style in ("operator", "sign") and name.lower() in (*LACKING, "inf"):
        raise reader.error(token, calls.lacking(name), OutOfReach)
    return None


def _known_function(reader: Cursor, token: Token) -> str | None:
    name, usage, called = token.text, reader.usage, reader.sees("(")
    if token.style == "italic":
        return None
    is_lettered = name in _LETTERED_FUNCTIONS if reader.latex else name == "sigma"
    if is_lettered and (called or (name == "Gamma" and reader.sees("["))):
        if reader.tokens.contents(reader.at) == "list" or (reader.latex and reader.next.gap == SPACE):
            return None
        if usage.is_number(name):
            ways = rf"\{name} \cdot (z) or \operatorname{{{_LETTERED_FUNCTIONS[name]}}}(z)"
            ways = ways if reader.latex else "sigma*(z) or sigmoid(z)"
            raise reader.error(
                token, f"{name} is a number in this step, so this has two readings. Write {ways}."
            )
        return _LETTERED_FUNCTIONS[name]
    if name == "N" and called and reader.tokens.parting_bar(reader.at):
        return "Normal"
    if token.style in ("letter", "greek") or not (function := SPELLINGS.get(name.lower())):
        return None
    if token.style in ("operator", "sign"):
        return function
    if name in _ALSO_SYMBOLS:
        if called and usage.is_number(name) and reader.tokens.contents(reader.at) == "sum":
            if name == "beta":
                return None
            raise reader.error(token, f"{name} is used both as a number and as a function. {_both(name)}")
        return function if called else None
    if name.lower() in ALSO_NAMES and not called:
        is_word = reader.latex or name in ("tr", "det") or name[0].isupper()
        follows = reader.starts_factor() and (reader.latex or not reader.sees("[") or name[0].isupper())
        is_average = function in averages.KINDS and averages.sees_law(reader)
        return function if is_average or (is_word and follows and name not in usage.whole) else None
    return function


def _both(name: str) -> str:
    return f"Write `{name}*(1 - x)` for a product, or give the function a name of its own, as in `f(1 - x)`."


def _scripts(reader: Cursor, token: Token, name: str) -> tuple[str, list[Formula]]:
    """A name with its italic tags, as in σ_x, and its subscripts. The i of x_j^{(i)} comes first."""
    places: list[Formula] = []
    while True:
        if reader.sees("_{") and (tag := _tag(reader, name)):
            name, reader.at = decorated(name, tag), reader.tokens.after(reader.at)
        elif reader.sees("_{") or (reader.sees("[") and not reader.latex):
            places += subscripts(reader, reader.pop(), name)
        elif reader.tokens.counts_samples(reader.at) and name not in ("e", "pi"):
            if reader.tokens[reader.at + 4].kind == "-" and token.text not in reader.usage.iterated:
                raise reader.unclear(reader.next, "x^(n - 1)", "x[n - 1]")
            reader.at += 2
            places[:0] = reader.listed(reader.pop())
            reader.pop()
            if reader.sees("(") and FUNCTION_LETTER.fullmatch(name) and name[0] == "f":
                raise reader.unclear(token, "Derivative(f(x), x, 2)", "f(x, n)")
        else:
            return name, places


def _letters(reader: Cursor, opening: int) -> list[str]:
    """The letters and numbers in a subscript that holds nothing else, not even a comma."""
    inside = reader.tokens[opening + 1 : reader.tokens.after(opening) - 1]
    if not reader.latex:
        is_word = len(inside) == 1 and inside[0].kind == "name" and inside[0].text not in reader.usage.whole
        return [*inside[0].text] if is_word and inside[0].text not in GREEK_NAMES else []
    is_plain = all(each.kind == "number" or each.style == "letter" for each in inside)
    return [each.text for each in inside] if is_plain else []


def _tag(reader: Cursor, name: str) -> str:
    """The subscript that comes next, if it is part of the name, as in θ_{ML}, or in σ_x beside x."""
    letters, usage = _letters(reader, reader.at), reader.usage
    word, after = "".join(letters), reader.tokens.after(reader.at)
    if (
        not reader.latex
        or not word.isalnum()
        or word.isdigit()
        or all(each in usage.counters for each in letters)
    ):
        return ""
    if letters[1:] and not are_indices("".join(each[0] for each in letters)):
        return word
    if reader.tokens[after].kind == "(" and name not in usage.arrays:
        # f_X(x) and p_z(z) name a density. Any other subscript of a function is one of its arguments.
        is_variable = reader.tokens[after + 1].text == word and word in "xyz"
        if is_variable or (set(word) <= set("XYZUV") and word not in usage.shaped):
            return word
        if reader.tokens.contents(after) in ("one name", "list") or FUNCTION_LETTER.fullmatch(name):
            return ""
    if name in usage.counted or name in usage.shaped or f"{name}_bold" in usage.shaped or name == "I":
        return ""
    is_number = [
        each in usage.numbers and each not in usage.counters and each not in "cdijklmntDKNT"
        for each in letters
    ]
    return word if all(is_number) and name != "I_bold" else ""


def subscripts(reader: Cursor, opening: Token, name: str = "") -> list[Formula]:
    """Read t[i, k], t_{i,k} or t_{ik}."""
    letters = _letters(reader, reader.at - 1) if opening.kind == "_{" else []
    if reader.latex and re.fullmatch("[1-9]{2}", "".join(letters)) and reader.rank(Symbol(name)) == 2:
        letters = [*"".join(letters)]
    if letters[1:]:
        word = "".join(letters)
        if not reader.latex and not SUBSCRIPT.fullmatch(f"t_{word}"):
            advice = f"Write a name such as y_{word} with no braces, or put commas between indices."
            raise reader.error(opening, advice)
        reader.at = reader.tokens.after(reader.at - 1)
        return [(Number if each[0].isdigit() else Symbol)(each) for each in letters]
    if not (places := reader.listed(opening)):
        raise reader.error(opening, "A subscript is missing. Write `x[i]`.")
    return places


def _is_applied(reader: Cursor, token: Token, name: str, places: list[Formula], primed: bool) -> bool:
    """Whether a bracket follows that holds the name's arguments, and no second factor."""
    if not (reader.sees("(") or (reader.latex and reader.sees("["))):
        return False
    usage, contents, gap = reader.usage, reader.tokens.contents(reader.at), reader.next.gap
    numbered = name + "".join(f"_{place.name}" for place in places)
    is_number = name in usage.arrays if places else usage.is_number(name) or name in CONSTANTS
    is_number |= reader.latex and name in usage.shaped
    if contents == "list" or token.style in ("operator", "library", "italic"):
        return True
    if reader.latex and gap == SPACE and (is_number or name not in usage.functions or contents != "one name"):
        return False
    if is_number and contents == "one name" and name not in usage.own:
        shown = f"{name}[i]" if places else name
        advice = f"Write `{shown}*x` for a product, or give the function a name of its own, as in `f(x)`."
        raise reader.error(token, f"The number {name} stands beside a function of that name. {advice}")
    if is_number:
        return contents == "one name"
    if contents == "one name" or name in usage.functions or name in usage.own or primed:
        return True
    if reader.latex:
        if token.style == "upright" or FUNCTION_LETTER.fullmatch(name):
            return True
        if gap != TOUCHING:
            return False
    elif token.style != "greek" and not any(isinstance(place, Symbol) for place in places):
        is_complement = name in _PROBABILITIES and reader.tokens[reader.at + 1].text == "1"
        if name not in ("N", "K") and not (
            contents == "sum" and (is_complement or _FACTOR.fullmatch(numbered))
        ):
            return True
    raise reader.error(token, f"{name} may be a number or a function. {_both(name + '[i]' * bool(places))}")


def _application(reader: Cursor, token: Token, name: str, places: list[Formula], primes: int) -> Formula:
    numbered = "_".join([name, *(place.name for place in places)])
    if all(isinstance(place, Number) for place in places) and (
        not reader.latex or numbered in reader.usage.own
    ):
        name, places = numbered, []
    if name not in reader.usage.own:
        if token.style == "library":
            raise reader.error(token, calls.lacking(name), OutOfReach)
        reader.attempt(token, calls.refuse_as_undefined, name, not reader.latex)
    function = averages.application(reader, token, name, places)
    if function.name in _OF_TWO and len(function.args) == 2 and not places and name not in reader.usage.own:
        return Call(_OF_TWO[function.name], *function.args)
    if name == "N" and function.args[1:] and not places and name not in reader.usage.own:
        raise reader.error(token, "Write `Normal(t, mean, variance)` for the Gaussian density.")
    if name == "S" and len(function.args) == 1 and isinstance(function.args[0], Number) and not reader.latex:
        return function.args[0]  # SymPy's S(1)
    if primes and (len(function.args) - len(places) != 1 or not isinstance(function.args[0], Symbol | Entry)):
        advice = "Write `Derivative(f(u), u)` and a given for u."
        raise reader.error(token, f"A prime is read only on a function of one symbol. {advice}", OutOfReach)
    variable = function.args[0]
    if primes and name in _LETTERED_FUNCTIONS and name not in reader.usage.own and not places:
        function = Call(_LETTERED_FUNCTIONS[name], variable)
    for _ in range(primes):
        function = tree.Derivative(function, variable)
    return function


def _symbol(reader: Cursor, token: Token, name: str) -> Formula:
    usage = reader.usage
    if name.lower() == "nan" or (token.style == "library" and name not in CONSTANTS):
        raise reader.error(token, f"{name} is not a real number.")
    if name == "I_bold" and usage.shaped and name not in usage.shaped:
        return Symbol("I")
    is_pi = name in ("Pi", "PI") and (token.style or name in usage.whole)
    return Symbol(name) if name in usage.own or is_pi else CONSTANTS.get(name) or Symbol(name)


def _entry(reader: Cursor, token: Token, name: str, places: list[Formula]) -> Formula:
    usage = reader.usage
    if name in usage.own or name in usage.shaped:
        return Entry(name, *places)
    if len(places) == 1 and (name == "I_bold" or (name == "I" and usage.shaped)):
        return Call("eye", *places)
    if name == "delta" and len(places) == 2:
        if not reader.latex:
            raise reader.error(token, "Write KroneckerDelta(i, j), or give your own array another name.")
        return Call("KroneckerDelta", *places)
    if (
        name in ("Sigma", "Pi")
        and isinstance(places[0], Symbol)
        and reader.sees("name", "_{")
        and not usage.shaped
    ):
        raise reader.unclear(token, "Sum(x[i], i)", f"x[i]*{name}[i]")
    wholes = (each for font in ("bold", "arrow") if (each := decorated(name, font)) in usage.shaped)
    return Entry(next(wholes, name), *places)


def indicator_or_ones(reader: Cursor, token: Token) -> Formula:
    """Read what follows the 1 of 1[x > 0], 1_{x > 0} or 1_N."""
    if opening := reader.take("_{", "[", "(", "{"):
        inside = reader.single(opening)
        if isinstance(inside, tree.Condition) and token.text != "0":
            return tree.Piecewise(Number("1"), inside, Number("0"), tree.TRUE)
        is_size = (
            isinstance(inside, Symbol) or token.text != "1" and any(inside.free()) or token.kind == "name"
        )
        if opening.kind == "_{" and is_size and not (reader.sees("(") and reader.next.gap == TOUCHING):
            return Number("0") if token.text == "0" else Call("ones", inside)
    advice = "Write `ones(N)` for a vector of ones, and `Piecewise((1, x > 0), (0, True))` for an indicator."
    raise reader.error(token, advice)


def refuse_power_of_function(reader: Cursor, base: Formula, power: Formula) -> None:
    """f^{-1}(y) and σ^2(x) are no products."""
    is_inverse = power == tree.Minus(Number("1")) and not reader.rank(base)
    is_function = base.name in reader.usage.functions or reader.tokens.contents(reader.at) in (
        "one name",
        "list",
    )
    if is_inverse and (is_function or FUNCTION_LETTER.fullmatch(base.name) or base.name == "sigma"):
        advice = "Give an inverse function a name of its own, as in `g(y)`, or write `1/f(y)`."
        raise reader.error(reader.next, advice, OutOfReach)
    if is_function:
        raise reader.unclear(reader.next, "f(x)^2", "f^2*x")
