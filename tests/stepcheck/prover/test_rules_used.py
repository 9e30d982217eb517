"""A verdict lists the rules that its proof rests on, and none from an attempt that failed."""

import pytest

import lossbook as lb
from stepcheck.formula.reading import read_term
from stepcheck.prover.budget import Ledger
from stepcheck.prover.reasoner import Reasoner
from stepcheck.prover.translate import Scope


@pytest.mark.parametrize(
    ("step", "rules"),
    [
        (("exp(v)", "1 + v", "", ">="), {"exponential", "signs", "tangent"}),
        (("log(x)", "x - 1", "x > 0", "<="), {"log domain", "exponential", "logarithm", "signs", "tangent"}),
        (("(1 + erf(z))/2", "1", "", "<"), {"division", "signs"}),
        (("y", "x", "y = log(exp(x))"), {"logarithm", "givens"}),
        (("a + b", "b + a", "log(c) > 0"), set()),
    ],
)
def test_a_rule_that_led_nowhere_is_left_out(step, rules):
    assert set(lb.check(*step).expect("proved").rules) == rules


@pytest.mark.parametrize(
    ("step", "rule"),
    [
        (("y", "N*c", "y = Sum(c, (i, 1, N))"), "power sums"),
        (("y", "2*x", "y = diff(x^2, x)"), "derivative"),
        (("y", "0", "y + sin(x) + sin(-x) > 0", ">"), "symmetry"),
        (("p[j]", "1", "p[k] >= 0, Sum(p[k], (k, 1, K)) = 1, 1 <= j <= K", "<="), "one term"),
    ],
)
def test_a_rule_that_was_applied_to_a_given_is_listed(step, rule):
    assert rule in lb.check(*step).expect("proved").rules


def test_a_result_from_the_cache_brings_its_rules():
    context = Reasoner({}, ledger := Ledger())
    term = Scope(context, {}).term(read_term("sin(x) + sin(-x)"))
    assert context.normal(term) == 0
    ledger.used, work = 0, ledger.work  # as after an attempt that failed
    assert context.normal(term) == 0
    assert (ledger.rules, ledger.work) == (("symmetry",), work)


@pytest.mark.parametrize(
    "step",
    [
        ("-Sum(p[k]*log(p[k]), (k, 1, K))", "log(K)", "p[k] > 0, Sum(p[k], (k, 1, K)) = 1", "<="),
        ("Product(x[i], (i, 1, n))^(1/n)", "Sum(x[i], (i, 1, n))/n", "x[i] > 0", "<="),
    ],
    ids=["entropy", "means"],
)
def test_a_rule_that_fails_alone_and_then_serves_another_is_listed(step):
    assert {"spread", "tangent"} <= set(lb.check(*step).expect("proved").rules)
