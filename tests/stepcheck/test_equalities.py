"""Equalities over symbolic N, K and D, true and false."""

import pytest
from sympy import (
    Abs,
    And,
    Contains,
    Eq,
    FiniteSet,
    Function,
    IndexedBase,
    Integral,
    Max,
    Min,
    Ne,
    Piecewise,
    Product,
    S,
    Sum,
    binomial,
    cosh,
    exp,
    factorial,
    gamma,
    log,
    loggamma,
    oo,
    pi,
    sign,
    sqrt,
    symbols,
    tanh,
)
from sympy import Derivative as Dv
from sympy import KroneckerDelta as delta
from sympy import Rational as R

import lossbook as lb

N, K, D = symbols("N K D", integer=True, positive=True)
i, j, k, ell, n, d = symbols("i j k l n d", integer=True, positive=True)
a, b, c, u, w, m = symbols("a b c u w m", real=True)
beta, sigma, alpha, nu, lam, s, T = symbols("beta sigma alpha nu lambda s T", positive=True)
x, y, t, z, mu, th = (IndexedBase(v, real=True) for v in ["x", "y", "t", "z", "mu", "theta"])
Y, Z, X, MU = (IndexedBase(v, real=True) for v in ["Y", "Z", "X", "MU"])  # two subscripts
p, q, r, sg = (IndexedBase(v, positive=True) for v in ["p", "q", "r", "sg"])
P = IndexedBase("P", positive=True)  # two subscripts
cnt = IndexedBase("cnt", integer=True, nonnegative=True)
half = S.Half


def SN(f, v=i):
    return Sum(f, (v, 1, N))


def SK(f, v=k):
    return Sum(f, (v, 1, K))


def PN(f, v=i):
    return Product(f, (v, 1, N))


def PK(f, v=k):
    return Product(f, (v, 1, K))


def sig(v):
    return 1 / (1 + exp(-v))


def softplus(v):
    return log(1 + exp(v))


def soft(v):
    return exp(z[v]) / SK(exp(z[ell]), ell)


def gauss(v, mean, prec):
    return sqrt(prec / (2 * pi)) * exp(-prec * (v - mean) ** 2 / 2)


def gauss_sd(v, mean, sd):
    return exp(-((v - mean) ** 2) / (2 * sd**2)) / sqrt(2 * pi * sd**2)


res = t[i] - y[i]
SSE, LSE = SN(res**2), log(SK(exp(z[k])))
GNLL = -log(PN(gauss(t[i], y[i], beta)))
LAP = -log(PN(exp(-Abs(res) / s) / (2 * s)))
POIS = -log(PN(r[i] ** cnt[i] * exp(-r[i]) / factorial(cnt[i])))
BERN = -log(PN(mu[i] ** t[i] * (1 - mu[i]) ** (1 - t[i])))
BCE = -SN(t[i] * log(mu[i]) + (1 - t[i]) * log(1 - mu[i]))
CAT = -log(PN(PK(P[i, k] ** Y[i, k])))
HET = -log(PN(gauss_sd(t[i], y[i], sg[i])))
STU = -log(
    PN(
        gamma((nu + 1) / 2)
        / (gamma(nu / 2) * sqrt(nu * pi) * s)
        * (1 + res**2 / (nu * s**2)) ** (-(nu + 1) / 2)
    )
)
CE = -SK(t[k] * log(soft(k)))
PRIOR = -log(Product(gauss(th[d], 0, alpha), (d, 1, D)))
WD = Sum(th[d] ** 2, (d, 1, D))
XBAR = SN(x[n], n) / N
HUBER = Piecewise((u**2 / 2, Abs(u) <= s), (s * (Abs(u) - s / 2), True))
UNIT = [mu[i] > 0, mu[i] < 1]
BIN = [Contains(t[i], FiniteSet(0, 1))]
SUM1 = [Eq(SK(t[k]), 1)]
ROW1 = [Eq(SK(Y[i, k]), 1)]
JK = [j <= K]

CASES = []


def ok(name, lhs, rhs, given=()):
    CASES.append((name, True, S(lhs), S(rhs), list(given), "="))


def no(name, lhs, rhs, given=()):
    CASES.append((name, False, S(lhs), S(rhs), list(given), "="))


# true: sums, products, logs
ok("log_product", log(PN(p[i])), SN(log(p[i])))
ok("log_product_given", log(PN(mu[i])), SN(log(mu[i])), [mu[i] > 0])
ok("pull_constant", SN(beta * res**2 / 2), beta / 2 * SSE)
ok("sum_of_constant", SN(log(beta) / 2), N * log(beta) / 2)
ok("split_sum", SN(x[i] + y[i]), SN(x[i]) + SN(y[i]))
ok("expand_square", SSE, SN(t[i] ** 2) - 2 * SN(t[i] * y[i]) + SN(y[i] ** 2))
ok("mse_symmetric", SSE / N, SN((y[i] - t[i]) ** 2 / N))
ok("mae_symmetric", SN(Abs(res)) / N, SN(sqrt((y[n] - t[n]) ** 2), n) / N)
ok("rename_sum", SSE, SN((t[n] - y[n]) ** 2, n))
ok("rename_product", PN(p[i]), PN(p[n], n))
ok("swap_sums", SN(SK(Y[i, k] * log(P[i, k]))), SK(SN(Y[i, k] * log(P[i, k]))))
ok("product_of_sums", SN(x[i]) * SN(y[i]), SN(SN(x[i] * y[n], n)))
ok("product_of_exps", PN(exp(x[i])), exp(SN(x[i])))
ok("product_constant_out", PN(c * x[i]), c**N * PN(x[i]))
ok("product_split", PN(x[i] * y[i]), PN(x[i]) * PN(y[i]))
ok("geometric_mean", log(PN(p[i]) ** (1 / N)), SN(log(p[i])) / N)
ok("peel_last_term", Sum(x[i], (i, 1, N + 1)), SN(x[i]) + x[N + 1])
ok("shift_index", SN(x[i]), Sum(x[symbols("h", integer=True) + 1], (symbols("h", integer=True), 0, N - 1)))
ok("residuals_sum_to_zero", SN(x[i] - XBAR), 0)
ok("variance_decomposition", SN((x[i] - m) ** 2), SN((x[i] - XBAR) ** 2) + N * (XBAR - m) ** 2)
# true: likelihoods
ok("gauss_log_density", log(gauss(a, m, beta)), log(beta) / 2 - log(2 * pi) / 2 - beta * (a - m) ** 2 / 2)
ok("gauss_product", PN(gauss(t[i], y[i], beta)), (beta / (2 * pi)) ** (N / 2) * exp(-beta * SSE / 2))
ok("gauss_nll_precision", GNLL, beta / 2 * SSE - N * log(beta) / 2 + N * log(2 * pi) / 2)
ok(
    "gauss_nll_variance",
    -log(PN(gauss_sd(t[i], y[i], sigma))),
    SSE / (2 * sigma**2) + N * log(2 * pi * sigma**2) / 2,
)
ok("gauss_precision_is_inverse_variance", gauss(a, m, beta), gauss_sd(a, m, sigma), [Eq(beta, 1 / sigma**2)])
ok("gauss_heteroscedastic", HET, SN(res**2 / (2 * sg[i] ** 2) + log(sg[i])) + N * log(2 * pi) / 2)
ok(
    "gauss_log_variance",
    -log(PN(gauss(t[i], y[i], exp(-z[i])))),
    SN(exp(-z[i]) * res**2 + z[i] + log(2 * pi)) / 2,
)
ok(
    "gauss_multi_output",
    -log(PN(PK(gauss(Y[i, k], Z[i, k], beta)))),
    beta / 2 * SN(SK((Y[i, k] - Z[i, k]) ** 2)) - N * K * log(beta / (2 * pi)) / 2,
)
ok("laplace_nll", LAP, SN(Abs(res)) / s + N * log(2 * s))
ok("poisson_nll", POIS, SN(r[i] - cnt[i] * log(r[i]) + log(factorial(cnt[i]))))
ok(
    "poisson_log_link",
    -log(PN(exp(z[i]) ** cnt[i] * exp(-exp(z[i])) / factorial(cnt[i]))),
    SN(exp(z[i]) - cnt[i] * z[i] + loggamma(cnt[i] + 1)),
)
ok("bernoulli_nll", BERN, BCE, UNIT + BIN)
ok(
    "bernoulli_pmf_linear",
    mu[i] ** t[i] * (1 - mu[i]) ** (1 - t[i]),
    t[i] * mu[i] + (1 - t[i]) * (1 - mu[i]),
    UNIT + BIN,
)
ok(
    "bernoulli_counts",
    PN(m ** t[i] * (1 - m) ** (1 - t[i])),
    m ** SN(t[i]) * (1 - m) ** (N - SN(t[i])),
    [m > 0, m < 1] + BIN,
)
ok("binary_square", SN(t[i] ** 2), SN(t[i]), BIN)
ok("categorical_nll", CAT, -SN(SK(Y[i, k] * log(P[i, k]))))
ok(
    "categorical_nll_given",
    -log(PN(PK(MU[i, k] ** Y[i, k]))),
    -Sum(Y[i, k] * log(MU[i, k]), (k, 1, K), (i, 1, N)),
    [MU[i, k] > 0],
)
ok(
    "student_t_nll",
    STU,
    (nu + 1) / 2 * SN(log(1 + res**2 / (nu * s**2)))
    + N * (loggamma(nu / 2) - loggamma((nu + 1) / 2) + log(nu * pi) / 2 + log(s)),
)
ok("exponential_nll", -log(PN(lam * exp(-lam * p[i]))), lam * SN(p[i]) - N * log(lam))
ok(
    "gamma_nll",
    -log(PN(beta**alpha * p[i] ** (alpha - 1) * exp(-beta * p[i]) / gamma(alpha))),
    N * log(gamma(alpha)) - N * alpha * log(beta) - (alpha - 1) * SN(log(p[i])) + beta * SN(p[i]),
)
# true: logits, softmax
ok("sigmoid_complement", 1 - sig(u), sig(-u))
ok("logit_inverts_sigmoid", log(sig(u) / (1 - sig(u))), u)
ok("sigmoid_inverts_logit", sig(log(m / (1 - m))), m, [m > 0, m < 1])
ok("sigmoid_tanh", sig(u), (1 + tanh(u / 2)) / 2)
ok("log_sigmoid", -log(sig(u)), softplus(-u))
ok("softplus_reflection", softplus(u) - softplus(-u), u)
ok("softplus_stable", softplus(u), Max(u, 0) + log(1 + exp(-Abs(u))))
ok(
    "bce_logits",
    -SN(t[i] * log(sig(z[i])) + (1 - t[i]) * log(1 - sig(z[i]))),
    SN(softplus(z[i]) - t[i] * z[i]),
)
ok("bce_margin_form", SN(softplus(z[i]) - t[i] * z[i]), SN(softplus(-(2 * t[i] - 1) * z[i])), BIN)
ok("log_cosh", log(cosh(u)), u + softplus(-2 * u) - log(2))
ok("lse_shift", LSE, c + log(SK(exp(z[k] - c))))
ok("softmax_shift", exp(z[j] + c) / SK(exp(z[k] + c)), soft(j), JK)
ok("softmax_sums_to_one", SK(soft(k)), 1)
ok("log_softmax", log(soft(j)), z[j] - LSE, JK)
ok("ce_logits", CE, LSE - SK(t[k] * z[k]), SUM1)
ok(
    "ce_logits_batch",
    -SN(SK(Y[i, k] * log(exp(Z[i, k]) / SK(exp(Z[i, ell]), ell)))),
    SN(log(SK(exp(Z[i, k])))) - SN(SK(Y[i, k] * Z[i, k])),
    ROW1,
)
ok("one_hot_total", SK(SN(Y[i, k])), N, ROW1)
ok("one_hot_picks_class", -SK(delta(k, j) * log(p[k])), -log(p[j]), JK)
ok("label_smoothing_sums_to_one", SK((1 - c) * t[k] + c / K), 1, SUM1)
ok("k2_softmax_is_sigmoid", exp(z[1]) / Sum(exp(z[k]), (k, 1, 2)), sig(z[1] - z[2]))
ok(
    "k2_ce_is_bce",
    -SK(t[k] * log(p[k])),
    -t[1] * log(p[1]) - (1 - t[1]) * log(1 - p[1]),
    [Eq(K, 2), Eq(SK(p[k]), 1)] + SUM1,
)
# true: derivatives, KL, priors
ok("d_sse_d_mean", Dv(SN((t[i] - m) ** 2), m), 2 * N * m - 2 * SN(t[i]))
ok(
    "d_nll_d_weight",
    Dv(-log(PN(gauss(t[i], w * x[i] + b, beta))), w),
    -beta * SN((t[i] - w * x[i] - b) * x[i]),
)
ok("d_nll_d_beta", Dv(GNLL, beta), SSE / 2 - N / (2 * beta))
ok("d_sse_d_prediction", Dv(SSE / 2, y[j]), y[j] - t[j], [j <= N])
ok("d_sigmoid", Dv(sig(u), u), sig(u) * (1 - sig(u)))
ok(
    "d_bce_d_logit",
    Dv(-SN(t[i] * log(sig(z[i])) + (1 - t[i]) * log(1 - sig(z[i]))), z[j]),
    sig(z[j]) - t[j],
    [j <= N],
)
ok(
    "d_bernoulli_d_rate",
    Dv(-SN(t[i] * log(m) + (1 - t[i]) * log(1 - m)), m),
    (N * m - SN(t[i])) / (m * (1 - m)),
    [m > 0, m < 1],
)
ok("d_lse", Dv(LSE, z[j]), soft(j), JK)
ok("d_softmax", Dv(soft(n), z[j]), soft(n) * (delta(n, j) - soft(j)), [j <= K, n <= K])
ok("d_ce_d_logit", Dv(CE, z[j]), soft(j) - t[j], JK + SUM1)
ok("d2_softplus", Dv(softplus(u), (u, 2)), sig(u) * (1 - sig(u)))
ok("kl_is_ce_minus_entropy", SK(p[k] * log(p[k] / q[k])), -SK(p[k] * log(q[k])) - (-SK(p[k] * log(p[k]))))
ok("kl_to_uniform", SK(p[k] * log(p[k] * K)), log(K) + SK(p[k] * log(p[k])), [Eq(SK(p[k]), 1)])
ok("gauss_prior_weight_decay", PRIOR, alpha / 2 * WD - D * log(alpha / (2 * pi)) / 2)
ok(
    "map_ridge",
    -log(PN(gauss(t[i], y[i], beta)) * Product(gauss(th[d], 0, alpha), (d, 1, D))),
    beta * (SSE / 2 + alpha / beta * WD / 2) - N * log(beta / (2 * pi)) / 2 - D * log(alpha / (2 * pi)) / 2,
)
ok(
    "laplace_prior_lasso",
    -log(Product(lam / 2 * exp(-lam * Abs(th[d])), (d, 1, D))),
    lam * Sum(Abs(th[d]), (d, 1, D)) - D * log(lam / 2),
)
ok("pinball_half_is_mae", SN(Max(res / 2, -res / 2)), SN(Abs(res)) / 2)
ok("huber_min_form", HUBER, Min(Abs(u), s) * (Abs(u) - Min(Abs(u), s) / 2))

# false: slips students make
no("dropped_bracket_bce", BERN, -SN(t[i] * log(mu[i])) + SN((1 - t[i]) * log(1 - mu[i])), UNIT + BIN)
no("dropped_bracket_one_minus_t", BERN, -SN(t[i] * log(mu[i]) + 1 - t[i] * log(1 - mu[i])), UNIT + BIN)
no("bce_sign", BERN, -BCE, UNIT + BIN)
no("log_one_minus", log(1 - mu[i]), 1 - log(mu[i]), UNIT)
no("gauss_sign_log_beta", GNLL, beta / 2 * SSE + N * log(beta) / 2 + N * log(2 * pi) / 2)
no("gauss_missing_N", GNLL, beta / 2 * SSE - log(beta) / 2 + log(2 * pi) / 2)
no("gauss_missing_half", GNLL, beta * SSE - N * log(beta) / 2 + N * log(2 * pi) / 2)
no("gauss_precision_as_variance", GNLL, SSE / (2 * beta) + N * log(2 * pi * beta) / 2)
no("gauss_constant_dropped", GNLL, beta / 2 * SSE)
no("heteroscedastic_log_dropped", HET, SN(res**2 / (2 * sg[i] ** 2)) + N * log(2 * pi) / 2)
no("laplace_squared", LAP, SSE / s + N * log(2 * s))
no("poisson_sign", POIS, SN(r[i] + cnt[i] * log(r[i]) + log(factorial(cnt[i]))))
no("poisson_factorial_dropped", POIS, SN(r[i] - cnt[i] * log(r[i])))
no(
    "student_t_exponent",
    STU,
    nu / 2 * SN(log(1 + res**2 / (nu * s**2)))
    + N * (loggamma(nu / 2) - loggamma((nu + 1) / 2) + log(nu * pi) / 2 + log(s)),
)
no("categorical_transposed", CAT, -SN(SK(Y[i, k] * log(P[k, i]))))
no("log_of_sum", log(SN(p[i])), SN(log(p[i])))
no("log_product_as_product", log(PN(p[i])), PN(log(p[i])))
no("product_as_sum", PN(p[i]), SN(p[i]))
no("product_distributes", PN(p[i] + q[i]), PN(p[i]) + PN(q[i]))
no("product_constant_once", PN(c * x[i]), c * PN(x[i]))
no("square_of_sum", SN(res) ** 2, SSE)
no("abs_of_sum", Abs(SN(res)), SN(Abs(res)))
no("rmse_is_mae", sqrt(SSE / N), SN(Abs(res)) / N)
no("sum_of_products", SN(x[i] * y[i]), SN(x[i]) * SN(y[i]))
no("ratio_of_sums", SN(p[i] / q[i]), SN(p[i]) / SN(q[i]))
no("lse_cancels", LSE, SK(z[k]))
no("lse_shift_sign", LSE, -c + log(SK(exp(z[k] - c))))
no("softmax_scale_invariant", exp(z[j] / T) / SK(exp(z[k] / T)), soft(j), JK)
no(
    "bce_logits_sign",
    -SN(t[i] * log(sig(z[i])) + (1 - t[i]) * log(1 - sig(z[i]))),
    SN(softplus(-z[i]) - t[i] * z[i]),
    BIN,
)
no(
    "kl_symmetric",
    SK(p[k] * log(p[k] / q[k])),
    SK(q[k] * log(q[k] / p[k])),
    [Eq(SK(p[k]), 1), Eq(SK(q[k]), 1)],
)
no("kl_is_ce_plus_entropy", SK(p[k] * log(p[k] / q[k])), -SK(p[k] * log(q[k])) - SK(p[k] * log(p[k])))
no("prior_wrong_count", PRIOR, alpha / 2 * WD - N * log(alpha / (2 * pi)) / 2)
no("d_ce_sign", Dv(CE, z[j]), t[j] - soft(j), JK + SUM1)
no("d_softmax_diagonal_only", Dv(soft(n), z[j]), soft(n) * (1 - soft(j)), [j <= K, n <= K])
no("d_chain_rule_missing", Dv(SN((t[i] - w * x[i]) ** 2), w), -2 * SN(t[i] - w * x[i]))
no("off_by_one", SN(x[i]), Sum(x[i], (i, 1, N - 1)))
# false: domains and missing givens
no("sqrt_square", sqrt(u**2), u)
no("sqrt_square_in_sum", SN(sqrt(res**2)), SN(res))
no("log_split_no_positivity", log(a * b), log(a) + log(b))
no("log_square_no_positivity", log(u**2), 2 * log(u))
no("log_product_no_positivity", log(PN(x[i])), SN(log(x[i])))
no("sqrt_product_no_positivity", sqrt(a * b), sqrt(a) * sqrt(b))
no("power_of_power", (u**2) ** (R(3, 2)), u**3)
no("ce_logits_missing_given", CE, LSE - SK(t[k] * z[k]))
no("d_ce_missing_given", Dv(CE, z[j]), soft(j) - t[j], JK)
no("d_lse_missing_range", Dv(LSE, z[j]), soft(j))
no("binary_square_soft_labels", SN(t[i] ** 2), SN(t[i]), [t[i] >= 0, t[i] <= 1])
no(
    "margin_form_soft_labels",
    SN(softplus(z[i]) - t[i] * z[i]),
    SN(softplus(-(2 * t[i] - 1) * z[i])),
    [t[i] >= 0, t[i] <= 1],
)
no("given_on_wrong_axis", SN(Y[i, j]), 1, ROW1 + JK)
no("given_for_other_range", SN(t[i]), 1, SUM1)
no("given_for_one_entry_only", SN(Abs(x[i])), SN(x[i]), [x[1] > 0])
# false: built to fool checkers
no("only_N_1", SSE / N, SSE)
no("only_N_le_3", SN(x[i]), SN(x[i]) + (N - 1) * (N - 2) * (N - 3) * x[1])
no("only_N_le_12", SN(x[i]), Sum(x[i], (i, 1, Min(N, 12))))
no("only_K_2", SK(1 - soft(k)), 1)
no("only_K_le_2", SK(p[k]) ** 2, SK(p[k] ** 2) + 2 * (K - 1) * p[1] * p[K])
no("only_N_equals_K", SN(SK(Y[i, k])), K, ROW1)
no("tiny_additive", GNLL, beta / 2 * SSE - N * log(beta) / 2 + N * log(2 * pi) / 2 + R(1, 10**30))
no("tiny_factor", SSE, (1 + R(1, 10**30)) * SSE)
no("tiny_1e_200", softplus(u) - softplus(-u), u + R(1, 10**200))
no("epsilon_in_log", -SK(t[k] * log(p[k] + R(1, 10**30))), -SK(t[k] * log(p[k])))
no("pi_approximated", log(2 * pi), log(2 * R(314159265358979323846, 10**20)))
no("thin_sign_squared", SN(sign(res) ** 2), N)
no("thin_single_point", Piecewise((0, Eq(u, R(7, 3))), (u, True)), u)
no("thin_clipped_probability", -log(Max(m, R(1, 10**12))), -log(m), [m > 0, m < 1])
no("thin_softplus_cutoff", Piecewise((u, u > 50), (softplus(u), True)), softplus(u))
no("capture_free_index", x[i] * SN(y[i]), SN(x[i] * y[i]), [i <= N])
no("capture_rename", SN(X[i, j]), SN(X[j, j], j), [j <= N])
no("capture_softmax_denominator", SK(t[k] * soft(k)), SK(t[k] * exp(z[k])) / (K * exp(z[k])), [k <= K])
no("capture_double_sum", SN(SN(x[i] * y[n], n)), SN(SN(x[i] * y[i])))
no("indexed_factor_pulled_out", SN(res**2 / sg[i] ** 2), SSE / sg[i] ** 2, [i <= N])
no("given_applied_before_derivative", Dv(SK(t[k]), t[j]), 0, JK + SUM1)
no("binary_applied_before_derivative", Dv(SN(t[i] ** 2), t[j]), 1, [j <= N] + BIN)
no("triangular_swap", SN(Sum(X[i, n], (n, 1, i))), SN(Sum(X[i, n], (i, 1, n)), n))

# from SymPy's own wrong answers
h = symbols("h", integer=True)
no("bug_21891_derivative_by_bound_name", Dv(SN(t[i] * x[i]), x[i]), SN(t[i]), [i <= N])
ok("bug_21891_right_answer", Dv(SN(t[i] * x[i]), x[i]), t[i], [i <= N])
no("bug_21891_lse_gradient_is_one", Dv(LSE, z[k]), 1, [k <= K])
no(
    "bug_29794_condition_escapes_sum",
    -SN(Piecewise((x[i] ** 2 / 2, x[i] <= 1), (x[i] - half, True))),
    Piecewise((-SN(x[i] ** 2) / 2, x[i] <= 1), (N / 2 - SN(x[i]), True)),
    [i <= N],
)
ok("bug_20127_definition_under_sum", SN(X[i, j]), SN(Y[i, j]), [Eq(X[i, j], Y[i, j])])
ok("bug_11829_product_definition_under_sum", SN(x[i] * y[i]), SN(z[i]), [Eq(z[i], x[i] * y[i])])
ok("bug_17794_given_with_other_index", SN(x[n], n), c, [Eq(SN(x[i]), c)])
no("bug_13781_index_lost", log(PN(p[i])), SN(log(p[i]), n), [i <= N])
no("bug_17728_forced_log", log(PN(x[i] ** 2)), SN(2 * log(x[i])))
ok(
    "bug_30029_polynomial_derivative",
    Dv(Sum(x[h] * u**h, (h, 0, N)), u),
    Sum(h * x[h] * u ** (h - 1), (h, 1, N)),
)
ok(
    "bug_29781_larger_root",
    (exp(2 * s) + exp(s) + sqrt((exp(2 * s) + exp(s)) ** 2 - 4 * exp(3 * s))) / 2,
    exp(2 * s),
)
ok("bug_19584_surd_cancels", (9 * s + sqrt(3)) / (3 * sqrt(3) * s + 1), sqrt(3))
no("bug_own_simplify_captures_index", x[i] * SN(y[i]) + SN(z[i]), SN(x[i] * y[i] + z[i]), [i <= N])
no("bug_own_product_root", PN(sqrt(c * x[i])), sqrt(c**N * PN(x[i])))
# harder: models, definitions, one-hot, ranges
lin = Sum(th[d] * X[i, d], (d, 1, D))
ok("linreg_gradient", Dv(SN((t[i] - lin) ** 2) / 2, th[j]), -SN((t[i] - lin) * X[i, j]), [j <= D])
ok(
    "logreg_gradient",
    Dv(-SN(t[i] * log(sig(lin)) + (1 - t[i]) * log(1 - sig(lin))), th[j]),
    SN((sig(lin) - t[i]) * X[i, j]),
    [j <= D],
)
ok(
    "batch_ce_gradient",
    Dv(-SN(SK(Y[i, k] * log(exp(Z[i, k]) / SK(exp(Z[i, ell]), ell)))), Z[n, j]),
    exp(Z[n, j]) / SK(exp(Z[n, k])) - Y[n, j],
    [n <= N, j <= K] + ROW1,
)
ok("lse_hessian", Dv(LSE, z[j], z[n]), soft(j) * (delta(j, n) - soft(n)), [j <= K, n <= K])
ok(
    "temperature_gradient",
    Dv(-SK(t[k] * log(exp(z[k] / T) / SK(exp(z[ell] / T), ell))), z[j]),
    (exp(z[j] / T) / SK(exp(z[k] / T)) - t[j]) / T,
    JK + SUM1,
)
ok("poisson_gradient", Dv(SN(exp(z[i]) - cnt[i] * z[i]), z[j]), exp(z[j]) - cnt[j], [j <= N])
ok("beta_mle", (SSE / 2 - N / (2 * beta)), 0, [Eq(1 / beta, SSE / N)])
ok("profile_likelihood", N / SN(p[i]) * SN(p[i]) - N * log(N / SN(p[i])), N + N * log(SN(p[i]) / N))
ok(
    "lognormal_nll",
    -log(PN(gauss_sd(log(p[i]), m, sigma) / p[i])),
    SN((log(p[i]) - m) ** 2) / (2 * sigma**2) + SN(log(p[i])) + N * log(sigma * sqrt(2 * pi)),
)
ok("cauchy_nll", -log(PN(1 / (pi * s * (1 + (res / s) ** 2)))), N * log(pi * s) + SN(log(1 + res**2 / s**2)))
ok("geometric_nll", -log(PN((1 - m) ** cnt[i] * m)), -N * log(m) - log(1 - m) * SN(cnt[i]), [m > 0, m < 1])
ok(
    "weibull_nll",
    -log(PN(nu / s * (p[i] / s) ** (nu - 1) * exp(-((p[i] / s) ** nu)))),
    -N * log(nu) + N * nu * log(s) - (nu - 1) * SN(log(p[i])) + SN(p[i] ** nu) / s**nu,
)
ok(
    "binomial_nll",
    -log(binomial(N + K, K) * m**K * (1 - m) ** N),
    -log(binomial(N + K, K)) - K * log(m) - N * log(1 - m),
    [m > 0, m < 1],
)
ok("gamma_recurrence", loggamma(s + 1), loggamma(s) + log(s))
ok("interval_given_as_and", BERN, BCE, [And(mu[i] > 0, mu[i] < 1)])
ok("ne_given", (a * u + b * u) / u, a + b, [Ne(u, 0)])
ok("mae_gradient", Dv(Abs(a - u), u), -sign(a - u), [Ne(a, u)])
ok("abs_is_sign_times", SN(Abs(res)), SN(sign(res) * res))
ok(
    "bernoulli_piecewise",
    m ** t[i] * (1 - m) ** (1 - t[i]),
    Piecewise((m, Eq(t[i], 1)), (1 - m, True)),
    [m > 0, m < 1] + BIN,
)
ok("one_hot_product", PK(p[k] ** t[k]), SK(t[k] * p[k]), BIN + SUM1)
ok(
    "one_hot_by_definition",
    -SK(t[k] * log(p[k])),
    -log(p[j]),
    JK + [Eq(SK(t[k] * delta(k, j)), 1), t[k] >= 0] + SUM1,
)
ok("mu_defined_as_sigmoid", BCE, SN(softplus(z[i]) - t[i] * z[i]), [Eq(mu[i], sig(z[i]))])
ok("p_defined_as_softmax", SK(p[k]), 1, [Eq(p[k], soft(k))])
ok(
    "complete_the_square",
    beta * SN((t[i] - m) ** 2) + alpha * m**2,
    (N * beta + alpha) * (m - beta * SN(t[i]) / (N * beta + alpha)) ** 2
    + beta * SN(t[i] ** 2)
    - beta**2 * SN(t[i]) ** 2 / (N * beta + alpha),
)
ok("split_range", Sum(x[i], (i, 1, N + K)), SN(x[i]) + Sum(x[i], (i, N + 1, N + K)))
ok("peel_first", SK(exp(z[k])), exp(z[1]) + Sum(exp(z[k]), (k, 2, K)))
ok("gauss_normalised", Integral(gauss(u, m, beta), (u, -oo, oo)), 1)
ok("softmax_gradient_sums_to_zero", SK(soft(k) - t[k]), 0, SUM1)
ok(
    "d_likelihood_product",
    Dv(PN(lam * exp(-lam * p[i])), lam),
    (N / lam - SN(p[i])) * lam**N * exp(-lam * SN(p[i])),
)
ok(
    "generic_model",
    Dv(SN((t[i] - Function("f", real=True)(x[i], w)) ** 2), w),
    -2 * SN((t[i] - Function("f", real=True)(x[i], w)) * Dv(Function("f", real=True)(x[i], w), w)),
)
ok("log_base_two", -SK(p[k] * log(p[k], 2)), -SK(p[k] * log(p[k])) / log(2))
ok("rmse_squared", sqrt(SSE / N) * sqrt(N), sqrt(SSE))
no(
    "linreg_gradient_wrong_column",
    Dv(SN((t[i] - lin) ** 2) / 2, th[j]),
    -SN((t[i] - lin) * X[j, i]),
    [j <= D],
)
no(
    "temperature_factor_lost",
    Dv(-SK(t[k] * log(exp(z[k] / T) / SK(exp(z[ell] / T), ell))), z[j]),
    exp(z[j] / T) / SK(exp(z[k] / T)) - t[j],
    JK + SUM1,
)
no("one_hot_product_soft", PK(p[k] ** t[k]), SK(t[k] * p[k]), [t[k] >= 0] + SUM1)
no("one_hot_wrong_square", PK(p[k] ** t[k]), SK(t[k] * p[k] ** 2), BIN + SUM1)
no("defined_sigmoid_wrong_sign", BCE, SN(softplus(z[i]) + t[i] * z[i]), [Eq(mu[i], sig(z[i]))])
no("defined_softmax_wrong", SK(p[k] ** 2), 1, [Eq(p[k], soft(k))])
no("biased_variance", 1 / beta, SSE / (N + 1), [Eq(1 / beta, SSE / N)])
no("and_given_wrong", BERN, -BCE, [And(mu[i] > 0, mu[i] < 1)])
no("only_N_le_100", SN(x[i]), Sum(x[i], (i, 1, Min(N, 100))))
no("thin_irrational", sign(u**2 - 2) ** 2, 1)


OUT_OF_REACH = {"one_hot_by_definition"}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_verdict(case):
    name, truth, lhs, rhs, given, relation = case
    status = lb.check(lhs, rhs, given=given, relation=relation).status
    if name in OUT_OF_REACH:
        assert status != ("refuted" if truth else "proved")
    else:
        assert status == ("proved" if truth else "refuted")
