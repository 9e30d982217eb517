"""How a step is read, and what its verdict asks for."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
import sympy

import lossbook as lb

SSE = "Sum((t[i] - y(x[i], theta))^2, (i, 1, N))"


@pytest.mark.parametrize(
    ("lhs", "rhs", "given", "needs"),
    [
        ("log(a*b)", "log(a) + log(b)", [], {"a > 0", "b > 0"}),
        ("sqrt(v + a)/sqrt(v + a)", "1", [], {"v + a > 0"}),
        ("a/a", "1", [], {"a != 0"}),
        ("log(1 - mu[i])", "log(1 - mu[i])", ["mu[i] > 0"], {"mu[i] < 1"}),
        ("log(exp(-abs(t)/b)/(2*b))", "-abs(t)/b - log(2*b)", [], {"b > 0"}),
        ("Derivative(Sum(z[k], (k, 1, K)), z[j])", "1", [], {"j >= 1", "j <= K"}),
        ("Sum(c*t[k], (k, 1, K))", "c", [], {"Sum(t[k], (k, 1, K)) = 1"}),
        ("t^2", "t", [], {"t in {0, 1}"}),
        ("a + 1", "a", [], set()),
    ],
)
def test_a_missing_assumption_is_named(lhs, rhs, given, needs):
    verdict = lb.check(lhs, rhs, given)
    assert not verdict
    assert set(map(str, verdict.needs)) == needs


@pytest.mark.parametrize(
    "given", [["x > 0", "x < 0"], ["exp(x) = 0"], ["p[k] < 0", "Sum(p[k], (k, 1, K)) = 1"]]
)
def test_givens_that_contradict_one_another_prove_nothing(given):
    assert lb.check("1", "2", given).status == lb.check("1", "1", given).status == "undecided"


@pytest.mark.parametrize(
    ("lhs", "given", "status"),
    [
        ("Product(p[i], (i, 1, N))", ["p[i] > 0"], "proved"),
        ("Product(p[i], (i, 1, N))", ["p[c] > 0", "1 <= c <= N"], "refuted"),
        ("p[j]", ["p[i] > 0"], "proved"),
        ("p[j]*p[i]", ["p[i] > 0"], "refuted"),
        ("n + 1", ["0 <= t[i] <= n"], "proved"),
    ],
)
def test_a_subscript_in_a_given_means_every_entry_unless_it_is_particular(lhs, given, status):
    assert lb.check(lhs, "0", given, ">").status == status


@pytest.mark.parametrize(
    ("lhs", "rhs", "given"),
    [
        ("argmin((beta - 1)^2, beta)", "argmax((beta - 1)^2, beta)", ["beta = 1/sigma^2", "sigma > 0"]),
        (f"argmin({SSE}, theta)", f"argmax({SSE}, theta)", ["t[i] = y(x[i], theta) + epsilon[i]"]),
        ("argmin(m + w^2, w)", "argmin(w^2, w)", ["2*m = w"]),
        ("argmin(m + w^2, w)", "argmin(w^2, w)", ["m = v", "v = w"]),
        ("argmin(w^2, w)", "argmax(w^2, w)", ["w = m + s*u"]),
        ("argmin((mu - 1)^2 + z^2, mu)", "argmin((mu - 1)^2, mu)", ["mu = g(z)"]),
        ("argmin((mu - 1)^2 + z^2, mu)", "argmin((mu - 1)^2, mu)", ["g(z, mu) = 0"]),
        ("argmin((mu - 1)^2 + z[1], mu)", "argmin((mu - 1)^2, mu)", ["mu = g(z)"]),
        ("argmin(w^2 + j, w)", "argmin(w^2, w)", ["w = a[j]"]),
        ("argmin(w^2 + N, w)", "argmin(w^2, w)", ["w = Sum(a[i], (i, 1, N))"]),
        ("argmin(w^2 + N, w)", "argmin(w^2, w)", ["Sum(w, (i, 1, N)) = 10"]),
        ("argmin(a[n] + Sum(b[i], (i, 1, m)), n)", "argmin(a[n], n)", ["n + m = 10"]),
        ("argmin(a[n] + Sum(b[i], (i, 1, m)), n)", "argmin(a[n], n)", ["total = n + m"]),
    ],
)
def test_what_a_given_ties_to_a_parameter_is_no_constant(lhs, rhs, given):
    assert not lb.check(lhs, rhs, given)


def test_a_size_in_a_definition_is_still_a_constant():
    assert lb.check("argmin(N*m + N*w, w)", "argmin(m + w, w)", "m = Sum(x[i]*w^2, (i, 1, N))/N")


def test_a_verdict_says_what_a_derivative_holds_fixed():
    assert "holds t fixed" in repr(lb.check("Derivative((t - y)^2, y)", "0", "t = y").expect("proved"))
    assert "fixed" not in repr(lb.check("Derivative(w^2, w)", "2*m/w", ["m = w^2", "w > 0"]))


def test_two_symbols_with_one_name_are_refused():
    with pytest.raises(lb.FormulaError, match="both named x"):
        lb.check(sympy.Abs(sympy.Symbol("x")), sympy.Symbol("x", positive=True))


@pytest.mark.parametrize("relation", ["!=", "=<", None])
def test_an_unknown_relation_is_refused(relation):
    with pytest.raises(ValueError, match="relation must be one of"):
        lb.check("a", "a", relation=relation)


def test_checks_run_side_by_side_in_threads():
    steps = [(f"Sum({n}*x[i], (i, 1, N))", "3*Sum(x[i], (i, 1, N))") for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda step: lb.check(*step).status, steps))
    assert found == ["refuted"] * 3 + ["proved"] + ["refuted"] * 4


@pytest.mark.parametrize(
    ("rhs", "status"),
    [
        (f"argmax({SSE}, theta)", "refuted"),
        ("argmin(Sum(abs(t[i] - y(x[i], theta)), (i, 1, N)), theta)", "refuted"),
        (f"argmin(a*{SSE}, theta)", "refuted"),
        (f"argmin(atan({SSE}), theta)", "undecided"),  # true, and out of reach
    ],
)
def test_a_model_with_two_settings_tells_optimizers_apart(rhs, status):
    assert lb.check(f"argmin({SSE}, theta)", rhs).status == status


def test_the_two_settings_can_be_worked_by_hand():
    weighted = SSE.replace("Sum(", "Sum(b[i]*")
    verdict = lb.check(f"argmin({weighted}, theta)", f"argmin({SSE}, theta)", "b[i] > 0").expect("refuted")
    value = {str(name): Fraction(str(number)) for name, number in verdict.counterexample.values.items()}

    def loss(setting, weight):
        samples = range(1, int(value["N"]) + 1)
        errors = {i: value[f"t[{i}]"] - value[f"y({value[f'x[{i}]']}, {setting})"] for i in samples}
        return sum(weight(i) * errors[i] ** 2 for i in samples)

    assert loss(0, lambda i: value[f"b[{i}]"]) < loss(1, lambda i: value[f"b[{i}]"])
    assert loss(0, lambda i: 1) >= loss(1, lambda i: 1)


@pytest.mark.parametrize("other", ["w^2*(2 + sin(w))", "w^2*(1 + f(w)^2)"])
def test_a_parameter_that_is_a_number_has_more_than_two_settings(other):
    assert lb.check("argmin(w^2, w)", f"argmin({other}, w)").status != "refuted"


def test_a_relation_in_place_of_the_givens_is_explained():
    with pytest.raises(ValueError, match="relation='<='"):
        lb.check("log(x)", "x - 1", "<=")


def test_a_verdict_survives_pickling():
    assert "This needs a != 0" in repr(pickle.loads(pickle.dumps(lb.check("a/a", "1"))))
