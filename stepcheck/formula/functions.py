"""The functions that a formula may call, and the ways in which people spell names."""

# In text, these are positive integers even where they end no sum.
COUNTS = ("N", "K")

# Each function that is not primitive, in terms of those that are.
DEFINITIONS = {
    "sqrt(u)": "u**(1/2)",
    "log(u, base)": "log(u)/log(base)",
    "sinh(u)": "(exp(u) - exp(-u))/2",
    "cosh(u)": "(exp(u) + exp(-u))/2",
    "tanh(u)": "(exp(u) - exp(-u))/(exp(u) + exp(-u))",
    "atanh(u)": "log((1 + u)/(1 - u))/2",
    "tan(u)": "sin(u)/cos(u)",
    "erfc(u)": "1 - erf(u)",
    "sigmoid(z)": "1/(1 + exp(-z))",
    "softplus(z)": "log(1 + exp(z))",
    "logit(p)": "log(p/(1 - p))",
    "relu(z)": "Max(z, 0)",
    "log1p(u)": "log(1 + u)",
    "expm1(u)": "exp(u) - 1",
    "logaddexp(u, v)": "log(exp(u) + exp(v))",
    "beta(a, b)": "gamma(a)*gamma(b)/gamma(a + b)",
    "Normal(t, mean, variance)": "(2*pi*variance)**(-1/2)*exp(-(t - mean)**2/(2*variance))",
    "Bern(t, mu)": "mu**t*(1 - mu)**(1 - t)",
    # These change only how a formula looks.
    "const(u)": "u",
    "sqnorm(u)": "u**2",
    "l1norm(u)": "Abs(u)",
}

# The least and the greatest number of arguments.
MANY = 1000
ARITY = {
    **dict.fromkeys(["exp", "Abs", "sign", "sin", "cos", "atan", "erf"], (1, 1)),
    **dict.fromkeys(["gamma", "loggamma", "digamma", "factorial", "log2", "log10", "Not"], (1, 1)),
    **{head.partition("(")[0]: (head.count(",") + 1,) * 2 for head in DEFINITIONS},
    **dict.fromkeys(["binomial", "KroneckerDelta", "Rational", "Pow", "argmin", "argmax"], (2, 2)),
    **dict.fromkeys(["Eq", "Ne", "Lt", "Le", "Gt", "Ge", "Contains", "Interval"], (2, 2)),
    **dict.fromkeys(["log", "sqnorm", "l1norm"], (1, 2)),
    **dict.fromkeys(["Max", "Min", "Derivative"], (2, MANY)),
    **dict.fromkeys(["Sum", "Product", "Integral", "Piecewise", "And", "Or", "FiniteSet"], (1, MANY)),
}

# A function is looked up by its name in lower case.
SPELLINGS = {name.lower(): name for name in ARITY} | {
    "ln": "log",
    "fabs": "Abs",
    "absolute": "Abs",
    "sgn": "sign",
    "maximum": "Max",
    "minimum": "Min",
    "power": "Pow",
    "arctan": "atan",
    "arctanh": "atanh",
    "lgamma": "loggamma",
    "gammaln": "loggamma",
    "comb": "binomial",
    "binom": "binomial",
    "expit": "sigmoid",
    "logistic": "sigmoid",
    "bernoulli": "Bern",
    "summation": "Sum",
    "prod": "Product",
    "integrate": "Integral",
    "diff": "Derivative",
}

# Taking one of these for an undefined function would refute true steps.
LACKING = frozenset(
    """floor ceil ceiling round trunc frac mod int float clip clamp where heaviside diracdelta indicator
    asin acos arcsin arccos atan2 arctan2 asinh acosh arcsinh arccosh cot sec csc coth sech csch sinc lg
    cbrt root square exp2 hypot xlogy polygamma trigamma erfinv lambertw besseli besselj besselk re im
    softmax log_softmax logsoftmax logsumexp lse logsigmoid log_sigmoid gelu elu silu leaky_relu
    mean median var std cov norm dot det trace tr transpose inv len limit lim subs grad gradient""".split()  # noqa: SIM905
)

# Names for a model that are one slip away from a known function.
ORDINARY = frozenset(
    """cost prob pred mae mix sim lin err logp logq logl logf logz logits nll pos bar main mid gain
    gen norm1 norm2 part sub sup dif lag low tau""".split()  # noqa: SIM905
)

_LETTERS = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau
    upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega ell"""
GREEK = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩℓ", _LETTERS.split(), strict=True))
GREEK |= {"µ": "mu", "ϵ": "epsilon", "ϕ": "phi", "ϑ": "theta"}


def nearest_function(name: str) -> str | None:
    """The known function that `name` misses by one letter, or by two that changed places."""
    typed = name.lower()
    if len(typed) < 3 or typed in ORDINARY or name in GREEK.values():
        return None
    near = (known for known in SPELLINGS if len(known) > 2 and _shortened(known) & _shortened(typed))
    best = min(near, key=lambda known: sorted(known) != sorted(typed), default=None)
    return SPELLINGS[best] if best else None


def _shortened(word: str) -> set[str]:
    return {word[:place] + word[place + 1 :] for place in range(len(word) + 1)}
