import re

import pytest
import sympy

import lossbook as lb
from stepcheck.formula.reading import read

Y = r"y(\mathbf{x}_{i}; \boldsymbol{\theta})"
MU = r"\mu(\mathbf{x}_{i}; \boldsymbol{\theta})"
SUM = r"\sum_{i=1}^{N}"
LINES = {
    "beta/2*Sum((t[i] - y(x[i], theta))^2, (i, 1, N)) - N/2*log(beta) + N/2*log(2*pi)": (
        rf"\frac{{\beta}}{{2}} {SUM} \bigl(t_{{i}} - {Y}\bigr)^{{2}}"
        r" - \frac{N}{2} \log \beta + \frac{N}{2} \log(2 \pi)"
    ),
    "1/N*Sum(sqnorm(t[i] - y(x[i], theta)), (i, 1, N))": (
        rf"\frac{{1}}{{N}} {SUM} \bigl\lVert t_{{i}} - {Y}\bigr\rVert_{{2}}^{{2}}"
    ),
    "-Sum(t[i]*log(mu(x[i], theta)) + (1 - t[i])*log(1 - mu(x[i], theta)), (i, 1, N))": (
        rf"- {SUM} \bigl[t_{{i}} \log {MU} + (1 - t_{{i}}) \log\bigl(1 - {MU}\bigr)\bigr]"
    ),
    "-Sum(Sum(t[i, k]*log(mu(x[i], k, theta)), (k, 1, K)), (i, 1, N))": (
        rf"- {SUM} \sum_{{k=1}}^{{K}} t_{{ik}} \log \mu_{{k}}(\mathbf{{x}}_{{i}}; \boldsymbol{{\theta}})"
    ),
    "argmax(Product(p(t[i], x[i], theta), (i, 1, N)), theta)": (
        r"\operatorname*{arg\,max}_{\boldsymbol{\theta}} \, \prod_{i=1}^{N} "
        r"p(t_{i} \mid \mathbf{x}_{i}; \boldsymbol{\theta})"
    ),
    "Normal(t, m, v)": r"\mathcal{N}(t \mid m, v)",
    "exp(z[k])/Sum(exp(z[j]), (j, 1, K))": r"\frac{\mathrm{e}^{z_{k}}}{\sum_{j=1}^{K} \mathrm{e}^{z_{j}}}",
    "diff(log(1 + exp(z)) - t*z, z)": (
        r"\frac{\partial}{\partial z} \bigl[\log(1 + \mathrm{e}^{z}) - t z\bigr]"
    ),
    "mu^t*(1 - mu)^(1 - t)": r"\mu^{t} \, (1 - \mu)^{1 - t}",
    "0 < mu[i] < 1": r"0 < \mu_{i} < 1",
    "t[i] in {0, 1}": r"t_{i} \in \{0, 1\}",
    "y_hat[i] - t_bar + const(log(2))": r"\hat{y}_{i} - \bar{t} + \text{const}",
    "(a > 0 or b > 0) and c != 0": r"(a > 0 \text{ or } b > 0) \text{ and } c \ne 0",
}


@pytest.mark.parametrize("text", LINES)
def test_the_main_lines_are_set_as_a_textbook_sets_them(text):
    assert lb.parse(text).latex == LINES[text]


def test_different_unknowns_look_different():
    texts = """x x1 x12 x[1] x[12] x[1,2] x[i] x[i,j] x[i*j] x[j,i] x[i[j]] x_q x[q] x_hat x_bar x_star xy x*y
        e E d beta(a,b) B(a,b) sigmoid(z) gamma(z) digamma(z) psi(z) p(t,x) f(t,x) y(x,k,theta) y(k,x,theta)
        KroneckerDelta(i,j) d[i,j] Normal(t,m,v) n(t,m,v)""".split()  # noqa: SIM905
    assert len({lb.parse(text).latex.replace(" ", "") for text in texts}) == len(texts)


@pytest.mark.parametrize(
    "name", [r"\href{javascript:1}{x}", "}{", "$$<script>", "a%b", "a\nb", "x^2", "a&b#~", "```", "\1", "é"]
)
def test_a_sympy_name_stays_text(name):
    i, odd = sympy.Symbol("i"), sympy.Symbol(name)
    uses = [odd, sympy.IndexedBase(name)[i], sympy.Function(name)(i), sympy.Sum(odd, (odd, 1, 2))]
    for use in uses:
        latex = read(use).latex
        assert re.search(r"\\mathrm\{[A-Za-z0-9\[\]]+\}", latex)
        rest = re.sub(r"\\mathrm\{[A-Za-z0-9\[\]]+\}", "u", latex)
        assert rest in ("u", "u_{i}", "u(i)", r"\sum_{u=1}^{2} u")
