"""Huge steps end, and a verdict depends on the step alone. benchmarks/limits.py times the slowest steps."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import pytest
from sympy import Symbol, exp
from sympy.core.cache import clear_cache

import lossbook as lb
from stepcheck.formula.tree import FormulaError


def nested(shape, depth, core="x"):
    return reduce(lambda inner, n: shape.format(inner, n=n), range(depth), core)


def joined(shape, count, between=" + "):
    return between.join(shape.format(n=n) for n in range(1, count + 1))


# Worked out in full, each would outlast the machine or overflow its stack. Truth, then the step.
HUGE = {
    "tower": (False, "^".join("9" * 30), "1"),
    "tower of three": (True, "9^9^9", "9*9^(9^9 - 1)"),
    "tower of symbols": (False, "^".join("x" * 30), "x", "x > 0"),
    "exponentials": (True, nested("exp({})", 37), nested("exp({})", 37) + " + 0"),
    "factorial": (False, "factorial(10^9)", "1"),
    "factorial of a factorial": (False, "factorial(factorial(99))", "gamma(1e300)"),
    "binomial": (False, "binomial(10^18, 10^9)", "binomial(1e300, 5)"),
    "power": (False, "(x + 1)^(10^9)", "x"),
    "root": (False, "2^(1/10^300)", "3^(1e-300)"),
    "sine": (False, "sin(1e300)", "cos(exp(exp(20)))"),
    "long sum": (True, "Sum(x[i], (i,1,10^12))", "Sum(x[j], (j,1,10^12))"),
    "long product": (False, "Product(i, (i,1,10^6))", "1"),
    "nested sums": (True, nested("Sum({}*x[i{n}], (i{n},1,N))", 18, "1"), "Sum(x[i], (i,1,N))^18"),
    "nested integrals": (False, nested("Integral({}*exp(-u{n}), (u{n},0,oo))", 10, "1"), "2"),
    "nested subscripts": (False, nested("x[{}]", 37, "1"), "0"),
    "derivative": (True, "diff(f(g(x)), x, 12)", "diff(diff(f(g(x)), x, 6), x, 6)"),
    "factors": (True, "log(x^210 - y^210)", "log(x^105 - y^105) + log(x^105 + y^105)", ["x > y", "y > 0"]),
    "fractions": (True, joined("1/(x + {n})", 150), joined("1/({n} + x)", 150), "x > 0"),
    "bounds that feed each other": (
        False,
        "Sum(((1/2 - m)/s)^2, (i,1,n))/n",
        "1",
        ["s^2 = Sum((1/2 - m)^2, (i,1,n))/n", "s >= 0"],
    ),
    "recurrence": (True, "x[10^9]", "x[1]", "x[i + 1] = x[i]"),
}


@pytest.mark.parametrize("name", HUGE)
def test_a_huge_step_ends_in_a_thread_with_no_wrong_verdict(name):
    truth, *step = HUGE[name]
    with ThreadPoolExecutor(1) as thread:
        shown = thread.submit(lambda: repr(lb.check(*step))).result()
    assert "Undecided." in shown or ("Proved." if truth else "Refuted.") in shown
    assert "inf" not in shown


@pytest.mark.parametrize(
    "step",
    [
        (nested("({} + 1)*2", 100), "x"),
        (joined("x{n}", 900), "x"),
        ("9" * 500, "x"),
        ("1e999999999", "x"),
        ("diff(x, x, 1000000000)", "0"),
        (nested("tanh({})", 30), "x"),
        ("x", "x", [f"x > {n}" for n in range(101)]),
        (reduce(lambda inner, _: exp(inner, evaluate=False), range(60), Symbol("x")), 1),
    ],
    ids=["deep", "long", "digits", "exponent", "order", "unfolded", "givens", "deep in SymPy"],
)
def test_a_step_past_a_limit_is_refused(step):
    with pytest.raises(FormulaError):
        lb.check(*step)


SIMPLEX = ["p[k] > 0", "Sum(p[k], (k,1,K)) = 1"]
STEPS = [
    ("log(a*b*c)", "log(a) + log(b) + log(c)"),
    ("Sum(p[k]*(u[k] + v), (k,1,K))", "Sum(u[k], (k,1,K))/K + v", SIMPLEX),
    ("-Sum(p[k]*log(p[k]), (k,1,K))", "log(K)", SIMPLEX, "<="),
    ("diff(f(a*x, b)^2, x)", "2*f(a*x, b)"),
    ("Max(a, b) + abs(c)", "a + b", ["a*b > 0", "c in {-1, 1}"], ">"),
    ("argmin(c*J(w) + d, w)", "argmin(J(w), w)"),
]


def test_verdicts_depend_neither_on_the_hash_seed_nor_on_what_was_checked_before():
    clear_cache()
    backwards = [repr(lb.check(*step)) for step in reversed(STEPS)]
    script = f"import lossbook as lb; print(ascii([repr(lb.check(*step)) for step in {STEPS}]))"
    environment = os.environ | {"PYTHONHASHSEED": "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.strip() == ascii(backwards[::-1])
