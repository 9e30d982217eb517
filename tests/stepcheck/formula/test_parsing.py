"""Text as people type it is read as they mean it, or refused with the place and the remedy."""

import pytest

import lossbook as lb
from stepcheck.formula.reading import read_givens, read_term
from stepcheck.formula.syntax.misreadings import validate_subscripts
from stepcheck.formula.tree import OutOfReach

READINGS = {
    "-x^2": "-(x**2)",
    "2^-x*y": "(2**(-x))*y",
    "a^b^c": "a**(b**c)",
    "a/b/c": "(a/b)/c",
    "a/b*c": "(a/b)*c",
    "a/-b*c": "(a/(-b))*c",
    "1 + x^2*y": "1 + ((x**2)*y)",
    "β·x² − λ÷2 × x⁻¹": "beta*x**2 - lambda/2*x**(-1)",
    "β0 + β₁*xᵢ + θ_j": "beta0 + beta[1]*x[i] + theta[j]",
    "t_i + t_ik + t_{i,k} + t_{ik} + t[i][k] + t_{i+1}": "t[i] + t[i,k] + t[i,k] + t[i,k] + t[i,k] + t[i+1]",
    "ŷ_i": "y_hat[i]",
    "[a + b]*c": "(a + b)*c",
    "ln(x) + LOG(x) + np.log(x) + log2(x)": "log(x) + log(x) + log(x) + log(x, 2)",
    "abs(x) + max(a, b) + √(x) + Γ(x)": "Abs(x) + Max(a, b) + sqrt(x) + gamma(x)",
    "np.e + math.pi + torch.sigmoid(z)": "E + pi + sigmoid(z)",
    ".5 + 2. + 1E−3": "0.5 + 2 + 1e-3",
    "Rational(1, 3) + S(1)/2": "1/3 + 1/2",
    "y(x; θ)": "y(x, theta)",
    "𝒩(t | m, v)": "Normal(t, m, v)",
    "sum(w[i, k], (i, 1, N), (k, 0, K))": "Sum(Sum(w[i, k], (i, 1, N)), (k, 0, K))",
    "diff(f(x, y), x, 2, y)": "Derivative(Derivative(Derivative(f(x, y), x), x), y)",
    "integrate(f(x), (x, -inf, ∞))": "Integral(f(x), (x, -oo, oo))",
    "0 < μ ≤ 1": "(0 < mu) and (mu <= 1)",
    "x > 0 & y ≠ 0 | ~(z == 1)": "((x > 0) and (y != 0)) or (not (z = 1))",
    "t ∈ {0, 1}": "Contains(t, FiniteSet(0, 1))",
    "t not in {0}": "not (t in {0})",
    "Contains(t, Interval(0, oo))": "0 <= t",
    "2x": "2*x",
    "2(x + 1)": "2*(x + 1)",
    "(a + b)(a - b)": "(a + b)*(a - b)",
    "t log(y)": "t*log(y)",
    "βx": "beta*x",
    "1 + y(1 - y)": "1 + y*(1 - y)",
    "t*logp + log(1 - p)": "t*log(p) + log(1 - p)",
    "x/sqrt2": "x/sqrt(2)",
    "sum_{i=1}^N x_i": "Sum(x[i], (i, 1, N))",
    "σ(z)": "sigmoid(z)",
    "log x": "log(x)",
    "log_2(x)": "log(x, 2)",
    "sin^2(x)": "sin(x)**2",
    "1 + e^x": "1 + exp(x)",
    "x^{2}": "x**2",
    "n!": "factorial(n)",
    "|x|": "Abs(x)",
    "p(t | x)": "p(t, x)",
    "f'(x)": "Derivative(f(x), x)",
    "dy/dx": "Derivative(y, x)",
    "2*dy/dx": "2*Derivative(y, x)",
    "w^T*x": "transpose(w)*x",
    "a @ b": "a*b",
    "t in [0, 1]": "0 <= t <= 1",
}

# A § stands just before the place that the error points at.
MISTAKES = {
    "1.2§.3": "operator is missing",
    "§t(1 - mu)": "t*(",
    "§t_i(1 - mu)": "t[i]*(",
    "§γ(r + v)": "gamma*(",
    "gamma*r + §gamma(r + v)": "gamma*(",
    "§beta(t - y)": "beta*(",
    "§t[log(p) + 1]": "t*(",
    "§w[0.5*x]": "w*(",
    "1 + §lgo(x)": "Did you mean log?",
    "§tlog(y)": "t*log(x)",
    "§p(1 - q)": "p*(",
    "sum(x_i §for i in range(N))": "Sum(x[i], (i, 1, N))",
    "§sqr(x)": "Did you mean sqrt?",
    "§sigmiod(x)": "Did you mean sigmoid?",
    "§N(t, m, v)": "Normal(t, mean, variance)",
    "§exp(a, b)": "takes 1 argument, but has 2",
    "§Σ x_i": "Σ_i x_i",
    "x§\u0302": "x_hat",
    "1,§000": "no commas",
    "log§(1 + x": "never closed",
    "(x + 1§]": "does not belong",
    "x +§": "ends too soon",
    "x + §* y": "should come before",
    "x§\u200b": r"'\u200b'",
    "Sum(x, (§2, 1, N))": "plain name",
    "Sum(§x_t, (t, 1, T))": "x[t]",
    "Sum(§y_i_pred, (i, 1, N))": "y[i]",
    "Sum(§yi - w*xi, (i, 1, N))": "y[i]",
    "Sum(§w_abc, (a, 1, N), (b, 1, N), (c, 1, N))": "does not vary",
    "x[t + 1] - §x_t": "x[t]",
    "2*(§x > 0)": "Piecewise",
    "x > 0 and §y": "condition is needed",
    "1 + §argmin(w^2, w)": "whole side",
    "§argmin(mu[i], theta)": "does not hold theta",
    "argmin(w^2 + const(§w), w)": "not constant",
    "diff(x^2, §2*x)": "Differentiate by a symbol",
    "§nan": "not a real number",
    "§1e401": "400 digits",
}


@pytest.mark.parametrize("typed", READINGS)
def test_typed_text_is_read_as_it_is_meant(typed):
    assert lb.parse(typed) == lb.parse(READINGS[typed])
    assert lb.parse(str(lb.parse(typed))) == lb.parse(typed)


@pytest.mark.parametrize("marked", MISTAKES)
def test_an_error_points_at_the_place_and_says_what_to_write(marked):
    with pytest.raises(lb.FormulaError) as caught:
        lb.parse(marked.replace("§", ""))
    message, _, caret = str(caught.value).split("\n")
    assert MISTAKES[marked] in message
    assert caret == "    " + " " * marked.index("§") + "^"


def test_a_long_text_is_cut_around_the_place():
    with pytest.raises(lb.FormulaError) as caught:
        lb.parse("a +\n" * 50 + "?" + " + b" * 50)
    _, line, caret = str(caught.value).split("\n")
    assert line[caret.index("^")] == "?" and len(line) < 80


@pytest.mark.parametrize(
    "text",
    [
        "a/a + exp(log(u)) - 0*x + 1*y",
        "b + a - (c - d)",
        "Sum(xi*t[i] + y_true + phi, (i, 1, N))",
        "Sum(dt*r[t], (t, 1, T))",
        "p_x*p[i]",
        "logp = log(p)",
        "exp(logp) + H(1 - q) + y(x + 1)",
        "x[(n + 1)/2]",
        "cost(w) + f(a + b) + gamma(a + 1) + e**2",
    ],
)
def test_text_is_kept_as_written(text):
    assert str(lb.parse(text)) == text


@pytest.mark.parametrize("text", ["floor(x)", "softmax(z)", "np.hstack(x)", "KL(p, q)", "Integral(f(x), x)"])
def test_mathematics_that_the_checker_lacks_is_not_taken_for_an_unknown(text):
    with pytest.raises(OutOfReach):
        lb.parse(text)


def test_a_name_that_looks_like_an_entry_of_the_other_side_is_refused():
    with pytest.raises(lb.FormulaError, match=r"Write x\[T\]"):
        validate_subscripts([lb.parse("Sum(x[t] - x[t - 1], (t, 1, T))"), lb.parse("x_T - x_0")])


def test_one_value_is_wanted_for_a_side_and_conditions_for_givens():
    assert read_givens(["a > 0, b > 0; c > 0", ""]) == [lb.parse(f"{name} > 0") for name in "abc"]
    for read, value, message in [
        (lb.parse, " ", "empty"),
        (lb.parse, "0,5", "0.5"),
        (read_term, "a = b", "each side by itself"),
        (read_givens, "x", "not a condition"),
        (read_givens, "m = argmin(w^2, w)", "as an inequality"),
    ]:
        with pytest.raises(lb.FormulaError, match=message):
            read(value)
    for read, value in [(lb.parse, b"x"), (read_term, None), (read_term, [1]), (read_givens, {"a": 1})]:
        with pytest.raises(TypeError):
            read(value)
