import re
from fractions import Fraction

import pytest
import sympy

import lossbook as lb
from stepcheck.refuter.counterexample import Counterexample


def test_only_a_proved_verdict_is_true():
    x = lb.parse("x")
    statuses = ("proved", "refuted", "undecided")
    assert [bool(lb.Verdict(status, x, x, None)) for status in statuses] == [True, False, False]


def test_needs_are_looked_for_once_and_only_when_wanted():
    x, calls = lb.parse("x"), []

    def find_needs():
        calls.append(1)
        return (lb.parse("mu[i] < 1"),)

    verdict = lb.Verdict("undecided", x, x, None, find_needs=find_needs)
    assert not verdict and not calls
    assert "This needs mu[i] < 1." in str(verdict)
    assert r"\mu" in verdict._repr_markdown_()
    assert len(calls) == 1


def test_a_counterexample_can_be_redone_by_hand():
    text = str(lb.check("(a + b)^2", "a^2 + b^2"))
    numbers = re.search(
        r"With a = (\S+), b = (\S+), the left side is (\S+) and the right side is (\S+)\.", text
    )
    a, b, left, right = map(Fraction, numbers.groups())
    assert (a + b) ** 2 == left != right == a**2 + b**2


def test_undefined_tiny_and_rounded_values_are_told_as_such():
    x = lb.parse("x")
    found = Counterexample({x: lb.parse("1.414")}, None, "2.5e-12", frozenset({x}))
    shown = lb.Verdict("refuted", x, x, lb.check(x, x).claim, found)._repr_markdown_()
    assert r"(rounded), the left side is undefined and the right side is $2.5 \times 10^{-12}$" in shown


def test_every_assumption_and_unknown_is_shown():
    text = str(lb.check("Sum(beta*log(mu[i]*f(w)), (i, 1, n))", "0", given=["0 < mu[i] < 1", "f(w) > 0"]))
    for part in (
        "n is a positive integer",
        "beta and w be any real values",
        "0 < mu[i] < 1 for all i",
        "f(w) > 0",
        "f be any real function",
    ):
        assert part in text


def test_a_free_index_is_not_said_to_be_general():
    text = str(lb.check("exp(log(mu[c]))", "mu[c]", given="mu[c] > 0"))
    assert "c is an integer" in text and "for all" not in text


@pytest.mark.parametrize(
    ("declared", "said"),
    [
        ({"positive": True}, "u > 0"),
        ({"nonpositive": True}, "u <= 0"),
        ({"nonzero": True}, "u != 0"),
        ({"integer": True, "nonnegative": True}, "u is a nonnegative integer"),
    ],
)
def test_what_a_sympy_symbol_declares_is_shown(declared, said):
    u = sympy.Symbol("u", **declared)
    assert said in str(lb.check(u, u))


def test_the_relation_is_shown():
    assert "exp(v) >= 1 + v" in str(lb.check("exp(v)", "1 + v", relation=">="))


def test_rules_are_folded_in_a_notebook():
    verdict = lb.check("log(Product(p[i], (i, 1, N)))", "Sum(log(p[i]), (i, 1, N))", given="p[i] > 0")
    folded = verdict._repr_markdown_().partition("<details")[2]
    assert verdict.rules and all(rule in folded for rule in verdict.rules)


def test_expect_passes_on_the_right_verdict_and_stops_on_another():
    verdict = lb.check("x + x", "2*x")
    assert verdict.expect("proved") is verdict
    with pytest.raises(lb.StepError, match="expected to be refuted") as raised:
        verdict.expect("refuted")
    assert raised.value.verdict is verdict
    with pytest.raises(ValueError, match="A status is"):
        verdict.expect("false")
