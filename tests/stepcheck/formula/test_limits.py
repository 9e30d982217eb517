"""No text is run as code, and no input gets anything but a formula or a FormulaError."""

import random
import re
import sys
from contextlib import suppress
from decimal import Decimal
from functools import reduce

import pytest
import sympy
import sympy.physics.units  # SymPy loads it late, and it sympifies its own names
from sympy.parsing import sympy_parser

import lossbook as lb
from stepcheck.formula.definitions import unfold
from stepcheck.formula.functions import SPELLINGS
from stepcheck.formula.limits import MAX_DEPTH
from stepcheck.formula.printing.latex import pieces
from stepcheck.formula.reading import read, read_givens

SEEDS = [
    "-Sum(t_i*ln(μ[i]) + (1 - t_i)*log(1 - m), (i, 1, N))",
    "argmin(β/2*sqnorm(t[k] - y(x; θ), (k, 1, K)) + const(2), (θ, β))",
    "Piecewise((x², 0 < x ≤ 1 or not t in {0, 1}), (g(1e-3), True))",
    "diff(Integral(Normal(t | m, v), (t, -oo, oo)), (v, 2), w_{i,k})",
    "Contains(r[j], Interval(0, 1)) & Eq(Max(g(a), 2.5), 1/0)",
]
WORDS = [
    *SPELLINGS,
    *"()[]{},;|_^*/+-=<>!.~'\"\\ \n\0²⁻ᵢ₁γΣ√∞٣\ud800é01",
    "in",
    "_{",
    "np.",
    "e",
    "()",
    "True",
]
NAMES = {"let": {"m": "a + b", "g(u)": "Sum(u*j, (j, 1, K))"}, "define": {"r[i]": "t[i] - m"}}


def spoiled_texts(count, seed=0):
    rng = random.Random(seed)
    parts = [re.findall(r"\w+|\S", text) for text in SEEDS]
    for _ in range(count):
        words = list(rng.choice(parts))
        for _ in range(rng.choice([1, 1, 2, 4])):
            place = rng.randrange(len(words) + 1)
            new = rng.choice([[], [rng.choice(WORDS)], [rng.choice(rng.choice(parts))], [rng.choice(SEEDS)]])
            words[place : place + rng.choice([0, 1, 1, 3])] = new
        yield re.sub(
            r"(?<=[e_]) (?=[-{])|(?<=1e-) | (?=\.)|(?<=\.) ", "", " ".join(words).replace("e - ", "e-")
        )


@pytest.fixture
def no_evaluation(monkeypatch):
    def refuse(*args, **options):
        pytest.fail(f"{args[0]!r} was evaluated")

    monkeypatch.setattr(sympy_parser, "parse_expr", refuse)  # where sympify sends a string


def test_spoiled_text_is_read_or_refused(no_evaluation):
    accepted = 0
    for text in spoiled_texts(3000):
        try:
            formula = lb.parse(text, **NAMES)
        except lb.FormulaError:
            continue
        accepted += 1
        assert formula.latex and pieces(formula), text
        assert str(lb.parse(str(formula), **NAMES)) == str(formula), text
        with suppress(lb.FormulaError):
            assert isinstance(formula.expr, sympy.Basic), text
    assert accepted > 150


def test_code_is_not_run(no_evaluation, capsys):
    for text in [
        "__import__('sys').exit()",
        "x.__class__",
        "(lambda: 1)()",
        "[x for x in y]",
        "x if a else b",
    ]:
        with pytest.raises(lb.FormulaError):
            lb.parse(text)
    assert str(lb.parse("print(1) + quit(2)").expr) == "print(1) + quit(2)"
    assert read(sympy.Symbol("print(1)") + sympy.IndexedBase("print(2)")[1]).expr.is_Add
    assert not capsys.readouterr().out


def test_the_guard_notices_a_string_handed_to_sympify(no_evaluation):
    with pytest.raises(pytest.fail.Exception):
        sympy.sympify("x + 1")


def nested(pattern, depth, inside="x"):
    return reduce(lambda text, _: pattern.replace("@", text), range(depth), inside)


@pytest.mark.parametrize(
    "text, message",
    [
        ("x + " * 10**6, "limit is 4000"),
        ("(" * 1500 + "x" + ")" * 1500, "nested"),
        ("-" * 3000 + "x", "nested"),
        ("x" + "^x" * 1500, "nested"),
        ("x" + "/x" * 1500, "nested"),
        ("x" + "[x" * 1000, "nested"),
        ("not " * 900 + "x > 0", "nested"),
        (nested("log(@)", MAX_DEPTH), "nested"),
        ("diff(x" + ", x, 40" * 400 + ")", "nested"),
        ("diff(x, x, 99999999999)", "nested"),
        ("x" + "-x" * 1500, "parts"),
        (nested("Piecewise((1, 0 < @ < 1))", 15), "parts|nested"),
        ("9" * 401, "digits"),
        ("1e-" + "9" * 3000, "digits"),
    ],
    ids=lambda each: each[:20],
)
def test_text_past_a_limit_is_refused(text, message):
    with pytest.raises(lb.FormulaError, match=message):
        lb.parse(text)


def test_names_and_functions_cannot_multiply_past_the_limit():
    doubling = {f"a{n + 1}": f"a{n}*a{n}" for n in range(90)}
    for attempt in [
        lambda: lb.parse("a90", let=doubling),
        lambda: lb.parse("a90", define=doubling),
        lambda: lb.parse(nested("g(@)", 30), let={"g(u)": "u*u*u"}),
        lambda: unfold(lb.parse(nested("tanh(@)", 30))),
        lambda: lb.parse("x", let={f"a{n}": "1" for n in range(101)}),
        lambda: read_givens(["x > 0"] * 101),
        lambda: read_givens(["x" + "+x" * 900 + " > 0"] * 3),
    ]:
        with pytest.raises(lb.FormulaError, match="more than|at most"):
            attempt()


def test_sympy_and_numbers_past_a_limit_are_refused():
    x, f = sympy.Symbol("x"), sympy.Function("f")
    deep = reduce(lambda inner, _: f(inner), range(60), x)
    shared = reduce(lambda inner, _: sympy.Add(inner, inner, evaluate=False), range(12), x)
    for value in (deep, shared, 10**400, sympy.Rational(1, 10**5000), Decimal("1e999999999")):
        with pytest.raises(lb.FormulaError, match="more than|at most"):
            read(value)


@pytest.mark.parametrize(
    "text",
    [
        "9^9^9",
        "(2*x)^(10^100)",
        "exp(10^100*log(2) + x)",
        "(2^x)^(10^100/x)",
        "Max(exp(exp(exp(100))), 1)",
        "factorial(10^9)",
        "binomial(10^300, 4000)",
        "binomial(pi, 4000)",
    ],
)
def test_sympy_is_not_asked_for_a_huge_number(text):
    with pytest.raises(lb.FormulaError, match="too large"):
        _ = lb.parse(text).expr


@pytest.mark.parametrize("pattern", ["f(@)", "log(@)", "x[@]", "Sum(@, (i, 1, N))", "2*(@)", "Abs(@)"])
def test_the_deepest_formula_leaves_room_on_the_stack(pattern):
    frame, used = sys._getframe(), 0
    while frame := frame.f_back:
        used += 1
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(used + 500)
    try:
        formula = lb.parse(nested(pattern, MAX_DEPTH - 1))
        assert lb.parse(str(formula)) == unfold(formula) and pieces(formula)
    finally:
        sys.setrecursionlimit(limit)
