"""Printed formulas are read back as a mathematician reads them, and must have the same values."""

import math
import operator
import re

import pytest

import lossbook as lb
from stepcheck.formula.printing.latex import pieces

LOOKS = re.compile(r"\\(left|right|bigg?[lr])(?![a-z])|\\[,!]|\{\}")
TOKEN = re.compile(r"\\(?:mathrm|operatorname|mathbf|begin|end|text)\{[^{}]*\}|\\[A-Za-z]+|\\\\|[0-9.]+|\S")
ENDS = {"+", "-", ")", "]", "}", ",", "/", ">", "&", "", r"\rvert", r"\rVert", r"\mathrm{d}"}
CONSTANTS = {r"\pi": math.pi, r"\mathrm{e}": math.e}
FUNCTIONS = {r"\exp": math.exp, r"\sin": math.sin, r"\max": max, r"\Gamma": math.gamma}
FUNCTIONS[r"\sigma"] = FUNCTIONS[r"\operatorname{sigmoid}"] = lambda u: 1 / (1 + math.exp(-u))


def bare(latex):
    """Without spacing and bracket sizes, which carry no meaning. Digits side by side are one number."""
    return TOKEN.findall(re.sub(r"(?<=[0-9])\s+(?=[0-9])", "", LOOKS.sub(" ", latex)))


def of(function, *parts):
    return lambda env: function(*(part(env) for part in parts))


class Reader:
    """A sum, a derivative and a log with no bracket act on the rest of their term. Where a reader might
    take two meanings, this one fails."""

    def __init__(self, latex, stand_ins):
        self.tokens, self.stand_ins = ["", *bare(latex)[::-1]], stand_ins

    def take(self, *tokens):
        found = self.tokens[::-1][: len(tokens)] == list(tokens)
        if found:
            del self.tokens[-len(tokens) :]
        return found

    def until(self, *closing):
        value = self.expression()
        assert self.take(*closing), self.tokens[::-1]
        return value

    def group(self):
        assert self.take("{")
        return self.until("}")

    def arguments(self):
        assert self.take("(")
        found = [self.expression()]
        while self.take(","):
            found.append(self.expression())
        assert self.take(")")
        return found

    def expression(self):
        value = of(operator.neg, self.term()) if self.take("-") else self.term()
        while self.tokens[-1] in ("+", "-"):
            value = of(operator.add if self.tokens.pop() == "+" else operator.sub, value, self.term())
        return value

    def term(self):
        value = self.factor()
        while self.tokens[-1] not in ENDS:
            if not (self.take(r"\cdot") or self.take(r"\times")):
                assert not self.tokens[-1][0].isdigit(), "a number follows a factor"
            value = of(operator.mul, value, self.factor())
        if self.take("/"):
            value = of(operator.truediv, value, self.factor())
            assert self.tokens[-1] in ENDS - {"/"}, "a/b c has two meanings"
        return value

    def factor(self):
        for sign, fold in ((r"\sum", sum), (r"\prod", math.prod)):
            if self.take(sign, "_", "{"):
                index = self.tokens.pop()
                assert self.take("=")
                low, high, body = self.until("}", "^"), self.group(), self.term()
                return lambda env, fold=fold, index=index, low=low, high=high, body=body: fold(
                    [body(env | {index: each}) for each in range(int(low(env)), int(high(env)) + 1)]
                )
        if self.take(r"\int", "_", "{"):
            low, high, body = self.until("}", "^"), self.group(), self.term()
            assert self.take(r"\mathrm{d}")
            return self.stand_ins.area(body, self.tokens.pop(), low, high)
        if self.take(r"\log"):
            base = [self.group()] if self.take("_") else []
            return of(math.log, self.until(")") if self.take("(") else self.term(), *base)
        if self.take(r"\frac", "{", r"\partial"):
            order = int(self.group()({})) if self.take("^") else 1
            body = None if self.take("}") else self.until("}")
            assert self.take("{", r"\partial", "a")
            assert (self.group()({}) if self.take("^") else 1) == order and self.take("}")
            body = body or self.term()
            for _ in range(order):
                body = self.stand_ins.slope(body, "a")
            return body
        value = self.atom()
        if self.take("^"):
            value = of(math.pow, value, self.group())
        elif self.take("!"):
            value = of(lambda u: math.gamma(u + 1), value)
        return value

    def atom(self):
        token = self.tokens.pop()
        if token[0].isdigit():
            assert self.tokens[-1] not in (r"\frac", r"\mathbf{1}"), "it reads as one number"
            return lambda env: float(token)
        if token in CONSTANTS:
            return lambda env: CONSTANTS[token]
        if token in [*FUNCTIONS, "f"] and self.tokens[-1] == "(":
            return of(FUNCTIONS.get(token, self.stand_ins.model), *self.arguments())
        match token:
            case "(" | "[":
                return self.until(")" if token == "(" else "]")
            case r"\frac":
                return of(operator.truediv, self.group(), self.group())
            case r"\sqrt":
                return of(math.sqrt, self.group())
            case r"\lvert":
                return of(abs, self.until(r"\rvert"))
            case r"\lVert":
                return of(lambda u: u * u, self.until(r"\rVert", *"_{2}^{2}"))
            case r"\mathbf{1}" if self.take("["):
                return of(lambda u, v: float(u > v), self.until(">"), self.until("]"))
            case r"\begin{cases}":
                return self.cases()
            case "t" if self.take("_", "{"):
                return of(self.stand_ins.model, *self.subscripts())
        assert token in ("a", "b", "i", "k", "N", r"\sigma"), token
        return lambda env: env[token.lstrip("\\")]

    def subscripts(self):
        if self.take("i", "k", "}"):
            return [lambda env: env["i"], lambda env: env["k"]]
        found = [self.expression()]
        while self.take(","):
            found.append(self.expression())
        assert self.take("}")
        return found

    def cases(self):
        first, high = self.until("&", r"\text{if }", "a", ">", "1", r"\\"), lambda env: env["a"] > 1
        second = self.until("&", r"\text{else if }", "a", ">", "0", r"\\")
        third = self.until("&", r"\text{otherwise}", r"\end{cases}")
        assert self.tokens[-1] in ENDS - {"+", "-", r"\mathrm{d}"}, "what follows joins a condition"
        return lambda env: first(env) if high(env) else second(env) if env["a"] > 0 else third(env)


@pytest.fixture(scope="module")
def printed(formulas):
    return [(text, lb.parse(text), function) for text, function in formulas.small + formulas.random(700)]


def test_a_reader_gets_the_same_value(printed, formulas):
    compared = 0
    for text, formula, function in printed:
        try:
            read = Reader(formula.latex, formulas).until("")
        except AssertionError as error:
            pytest.fail(f"{text} prints as {formula.latex}: {error}")
        for got, right in zip(formulas.values(read), formulas.values(function), strict=True):
            if right is not None:
                compared += 1
                assert got == pytest.approx(right, rel=1e-6, abs=1e-6), (text, formula.latex)
    assert compared > 1.5 * len(printed)


def test_formulas_that_look_the_same_have_the_same_value(printed, formulas):
    seen, repeats = {}, 0
    for text, formula, function in printed:
        other, right = seen.setdefault(tuple(bare(formula.latex)), (text, formulas.values(function)))
        if other != text:
            repeats += 1
            assert formulas.values(function) == pytest.approx(right), (text, other)
    assert repeats > 20


def test_pieces_say_the_same_and_each_is_whole(printed):
    split = 0
    for text, formula, _ in printed[-700:]:
        parts = pieces(formula)
        split += len(parts) > 1
        assert bare(" ".join(parts)) == bare(formula.latex), text
        for part in parts:
            assert part.isprintable() and not re.search(r"\\(frac|sqrt|left|right|bigg?[lr])$|[_^]$", part)
            opened = []
            for sign in re.findall(r"\\(?:left|right|begin|end)(?![a-z])|[{}]", part):
                if sign in ("{", r"\left", r"\begin"):
                    opened.append(sign)
                else:
                    assert opened.pop() == {"}": "{", r"\right": r"\left", r"\end": r"\begin"}[sign], part
            assert not opened, part
    assert split > 50


@pytest.mark.parametrize(
    "latex, text",
    [
        (r"\log a b", "log(a)*b"),
        (r"\sum_{i=1}^{N} a + b", "Sum(a + b, (i, 1, N))"),
        (r"\sigma \, (a + b)", "sigma*(a + b)"),
        (r"- a^{2}", "(-a)^2"),
    ],
)
def test_the_reader_would_notice_a_missing_bracket(latex, text, formulas):
    wrong, right = (Reader(each, formulas).until("") for each in (latex, lb.parse(text).latex))
    assert formulas.values(wrong) != pytest.approx(formulas.values(right))
