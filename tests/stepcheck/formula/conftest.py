"""Formulas as fully bracketed text, each with a Python function that gives its value without the parser."""

import math
import random
from itertools import product
from types import SimpleNamespace

import pytest


def over(index, body, env):
    return [body(env | {index: value}) for value in range(1, env["N"] + 1)]


def slope(body, name):
    """A fixed difference stands in for a derivative: these tests ask only what it acts on."""
    return lambda env: body(env | {name: env[name] + 1}) - body(env)


def area(body, name, low, high):
    """A fixed rule stands in for an integral, likewise."""
    return lambda env: body(env | {name: low(env) + 0.3}) + 2 * body(env | {name: high(env) - 0.2})


def model(*args):
    return 2 + math.sin(sum(place * arg for place, arg in enumerate(args, 1)))


LEAVES = {
    "a": lambda env: env["a"],
    "2": lambda env: 2,
    "sigma": lambda env: env["sigma"],
    "t[i]": lambda env: model(env["i"]),
    "b": lambda env: env["b"],
    "1": lambda env: 1,
    "0.5": lambda env: 0.5,
    "3e-1": lambda env: 0.3,
    "1e1": lambda env: 10,
    "pi": lambda env: math.pi,
    "E": lambda env: math.e,
    "N": lambda env: env["N"],
    "t[i, k]": lambda env: model(env["i"], env["k"]),
    "t[i*k]": lambda env: model(env["i"] * env["k"]),
    "t[1, 2]": lambda env: model(1, 2),
    "t[12]": lambda env: model(12),
    "t[i + 1]": lambda env: model(env["i"] + 1),
}
# Each takes the values of its operands.
FUNCTIONS = {
    "({}) + ({})": lambda u, v: u + v,
    "({}) - ({})": lambda u, v: u - v,
    "({})*({})": lambda u, v: u * v,
    "({})/({})": lambda u, v: u / v,
    "({})**({})": math.pow,
    "-({})": lambda u: -u,
    "log({})": math.log,
    "exp({})": math.exp,
    "sqrt({})": math.sqrt,
    "Abs({})": abs,
    "sin({})": math.sin,
    "sigmoid({})": lambda u: 1 / (1 + math.exp(-u)),
    "factorial({})": lambda u: math.gamma(u + 1),
    "gamma({})": math.gamma,
    "loggamma({})": lambda u: math.log(math.gamma(u)),
    "sqnorm({})": lambda u: u * u,
    "f({})": model,
    "({})*({})*({})": lambda u, v, w: u * v * w,
    "({}) - ({}) + ({})": lambda u, v, w: u - v + w,
    "log({}, {})": math.log,
    "Max({}, {})": max,
    "f({}, {})": model,
    "Piecewise((1, {} > 0.77), (0, True))": lambda u: float(u > 0.77),
}
# Each takes its operands as functions of the point.
OPERATORS = {
    "Sum({}, (i, 1, N))": lambda u: lambda env: sum(over("i", u, env)),
    "Product({}, (k, 1, N))": lambda u: lambda env: math.prod(over("k", u, env)),
    "Derivative({}, a)": lambda u: slope(u, "a"),
    "Integral({}, (b, 0, 1))": lambda u: area(u, "b", lambda env: 0, lambda env: 1),
    "Piecewise(({}, a > 1), ({}, a > 0), (2, True))": lambda u, v: (
        lambda env: u(env) if env["a"] > 1 else v(env) if env["a"] > 0 else 2
    ),
}
POINTS = [
    {"a": 1.3, "b": 0.6, "sigma": 1.7, "i": 2, "k": 3, "N": 2},
    {"a": 0.45, "b": 2.1, "sigma": 0.35, "i": 3, "k": 1, "N": 3},
]


def build(pattern, parts):
    texts, operands = zip(*parts, strict=True)
    if pattern in OPERATORS:
        return pattern.format(*texts), OPERATORS[pattern](*operands)
    return pattern.format(*texts), lambda env: FUNCTIONS[pattern](*(operand(env) for operand in operands))


def grow(rng, depth, patterns):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(list(LEAVES.items()))
    pattern = rng.choice(patterns if rng.random() < 0.6 else patterns[:6])
    return build(pattern, [grow(rng, depth - 1, patterns) for _ in range(pattern.count("{}"))])


def random_formulas(count, without=()):
    rng = random.Random(0)
    patterns = [each for each in [*FUNCTIONS, *OPERATORS] if not each.startswith(without)]
    return [grow(rng, rng.randint(2, 4), patterns) for _ in range(count)]


def small_formulas():
    """Every construct in every place of every other, and every two of them side by side."""
    patterns, leaves = [*FUNCTIONS, *OPERATORS], list(LEAVES.items())
    inner = leaves + [build(each, [leaves[0], leaves[3], leaves[1]][: each.count("{}")]) for each in patterns]
    for pattern, part in product(patterns, inner):
        for place in range(pattern.count("{}")):
            yield build(
                pattern, [part if each == place else leaves[4] for each in range(pattern.count("{}"))]
            )
    for pair in product(inner, inner):
        yield build("({})*({})", pair)
    yield from every_shape(3, leaves)


def every_shape(size, leaves):
    """Every way to put `size` operations of arithmetic, logs and sums together."""
    if size == 0:
        yield leaves[0]
        return
    for pattern, part in product(["-({})", "log({})", "Sum({}, (i, 1, N))"], every_shape(size - 1, leaves)):
        yield build(pattern, [part])
    for left in range(size):
        sides = every_shape(left, leaves), every_shape(size - 1 - left, leaves[left + 1 :])
        for pattern, *pair in product(list(FUNCTIONS)[:5], *sides):
            yield build(pattern, pair)


def values(function):
    """The value at each point, or None where there is none."""
    found = []
    for point in POINTS:
        try:
            value = function(point)
        except (ArithmeticError, ValueError):
            value = math.inf
        found.append(value if abs(value) < 1e6 else None)
    return found


@pytest.fixture(scope="session")
def formulas():
    return SimpleNamespace(
        random=random_formulas,
        small=list(small_formulas()),
        values=values,
        points=POINTS,
        model=model,
        slope=slope,
        area=area,
    )
