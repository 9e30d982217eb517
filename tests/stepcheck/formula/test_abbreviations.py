import pytest

import lossbook as lb
from stepcheck.formula.definitions import definitions_used, unfold


@pytest.mark.parametrize(
    "text, let, meant",
    [
        ("2*m^2", {"m": "a + b"}, "2*(a + b)^2"),
        ("c - m", {"m": "a + b"}, "c - (a + b)"),
        ("m + c", {"m": "a + b"}, "a + b + c"),
        ("Sum(r, (i, 1, N))", {"r": "t[i] - m", "m": "mu[i]"}, "Sum(t[i] - mu[i], (i, 1, N))"),
        ("g(b, a)", {"g(a, b)": "a/b"}, "b/a"),
        ("r[k + 1]", {"r_i": "t[i]"}, "t[k + 1]"),
        ("total(z)", {"total(v)": "Sum(v[k], (k, 1, K))"}, "Sum(z[k], (k, 1, K))"),
        ("Sum(m, (m, 1, m))", {"m": "N"}, "Sum(m, (m, 1, N))"),
        ("lgo(x) + e^x", {"lgo(u)": "2*u", "e": "3"}, "2*x + 3^x"),
        # A bound index must not capture an argument.
        ("s[j]", {"s[k]": "z[k]/Sum(z[j]*z[k], (j, 1, K))"}, "z[j]/Sum(z[l]*z[j], (l, 1, K))"),
    ],
)
def test_a_name_means_what_it_stands_for(text, let, meant):
    assert lb.parse(text, let=let) == lb.parse(meant)
    assert unfold(lb.parse(text, define=let)).expr == lb.parse(meant).expr


def test_a_defined_name_stays_visible_with_its_equation():
    formula = lb.parse("log(mu[j])", define={"mu[i]": "sigmoid(z[i])"})
    assert str(formula) == "log(mu[j])"
    assert definitions_used(formula) == [lb.parse("mu[i] = sigmoid(z[i])")]


@pytest.mark.parametrize(
    "text, let, message",
    [
        ("a", {"a": "b + 1", "b": "a"}, "in terms of itself"),
        ("r[i]", {"r[i]": "1", "r[k]": "2"}, "defined twice"),
        ("x", {"a + b": "1"}, "cannot be defined"),
        ("x", {"": "1"}, "cannot be defined"),
        ("x", {"g(u, u)": "1"}, "cannot be defined"),
        ("x", {"m": "1, 2"}, "one formula"),
        ("g(x, y)", {"g(u)": "u"}, r"defined as g\(u\)"),
        ("f(mu)", {"mu[i]": "z[i]"}, "entry by entry"),
        ("g(2*z)", {"g(v)": "v[1]"}, "must be given as a name"),
        ("g(x)", {"g(u)": "diff(u*x, u)"}, "already holds it"),
    ],
)
def test_a_name_with_no_one_meaning_is_refused(text, let, message):
    with pytest.raises(lb.FormulaError, match=message):
        lb.parse(text, let=let)
