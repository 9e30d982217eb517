"""Each step of a program, in NumPy and in mpmath. Besides a formula's own functions, bounds.py uses these:

eps                   the relative rounding of one operation
coarse, tiny          that of SciPy's functions, which have only float64, and the size at which they underflow
least, largest        the least value and the largest size: of each sample, or over a whole block
widened(x)            a bound on -log(1 - x), or NaN where x is too large an error to follow
overrun(f, *factors)  the error in f from overflow or underflow. With a factor of 0, f has not underflowed
felt(e, u)            the error e in u, or 0 where exp(u) underflows in spite of it
settled(u, e)         u, or NaN where the error e leaves its sign in doubt
"""

import operator
from collections.abc import Callable, Mapping
from functools import cache, reduce
from typing import Any

import mpmath
import numpy as np
from scipy import special
from scipy.linalg.blas import idamax

from lossbook.losses.arrays import Array
from stepcheck.formula.tree import (
    And,
    Constant,
    Formula,
    Minus,
    Not,
    Number,
    Or,
    Plus,
    Power,
    Quotient,
    Times,
    Truth,
)

Operation = type[Formula] | str  # a kind of node, or the name of a function or a relation
Functions = Mapping[Operation, Callable[..., Any]]

DIGITS = (40, 120, 400, 1200, 2400)


def _choose(first: Any, condition: Any, second: Any) -> Any:
    if isinstance(condition, np.ndarray):
        return np.where(condition, first, second)
    return first if condition else second


def _larger(a: Any, b: Any) -> Any:
    """NaN if either is. For lone numbers, this is far quicker than NumPy."""
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        return np.maximum(a, b)
    return a if a > b or a != a else b


def _loggamma(u: Array) -> Array:
    """Counts repeat, so where it saves work each value is computed once, for a table."""
    if u.size > 1000 and (span := u.max() - (least := u.min())) < u.size / 4:
        points, places = least + np.arange(span + 2), (u - least + 0.5).astype(np.intp)
        if (points.take(places) == u).all():
            return special.gammaln(points).take(places)
    return special.gammaln(u)


def _long_loggamma(u: Array) -> Array:
    """Stirling's series, where the value is large enough to need more digits than SciPy has."""
    log_root_two_pi = np.log(8 * np.arctan(np.longdouble(1))) / 2
    series = (u - 0.5) * np.log(u) - u + log_root_two_pi + (1 - (1 - 2 / (7 * u * u)) / (30 * u * u)) / 12 / u
    return _choose(series, u > 100, _from_scipy(special.gammaln, np.longdouble)(u))


def _from_scipy(function: Callable[[Array], Array], real: type[np.floating]) -> Callable[[Array], Array]:
    if real is np.float64:
        return function
    return lambda u: _choose(function(u.astype(float)), (abs(u) > 1e-300) | (u == 0), np.nan) * real(1)


_SHARED: Functions = {
    **{Plus: operator.add, Times: operator.mul, Quotient: operator.truediv, Power: operator.pow},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"=": operator.eq, "!=": operator.ne, Minus: operator.neg, "-": operator.sub, "Abs": abs},
    And: lambda *conditions: reduce(operator.and_, conditions),
    Or: lambda *conditions: reduce(operator.or_, conditions),
    Not: lambda condition: condition == 0,
    Truth: lambda name: True,
    "choose": _choose,
    "Max": _larger,
    "widened": lambda x: _choose(2 * x, x < 0.5, x * np.nan),
    "least": lambda u: u,
    "largest": abs,
}


def _in_numpy(real: type[np.floating]) -> Functions:
    limits = np.finfo(real)
    tiny = 1000 * limits.tiny  # subnormal numbers are slow

    def number(text: str) -> Any:
        return real(text if text == "0" or 1e-300 < float(text) < 1e300 else "nan")

    def overrun(f: Array, *factors: Array) -> Any:
        size, small = abs(f), tiny / limits.eps
        if small < size.min() and size.max() < np.inf:
            return real(0)
        underflowed = reduce(operator.and_, (factor != 0 for factor in factors), size <= small)
        return _choose(underflowed * tiny, size < np.inf, real("inf"))

    constants = {"pi": 4 * np.arctan(real(1)), "E": np.exp(real(1)), "oo": real("inf")}
    constants |= {"eps": limits.eps / 2, "coarse": real(2**-53), "tiny": real(1e-305)}
    return {
        **_SHARED,
        **{name: getattr(np, name) for name in ("exp", "expm1", "log", "log1p", "sqrt")},
        **{name: getattr(np, name) for name in ("sin", "cos", "atan", "tanh")},
        "erf": _from_scipy(special.erf, real),
        "digamma": _from_scipy(lambda u: special.digamma(abs(u)), real),  # u < 0 only in a case not taken
        Number: number,
        Constant: constants.__getitem__,
        "loghalferfc": _from_scipy(lambda u: special.log_ndtr(-np.sqrt(2) * u), real),
        "loggamma": _loggamma if real is np.float64 else _long_loggamma,
        "overrun": overrun,
        "felt": lambda e, u: _choose(real(0), u + e < np.log(tiny), e),
        "settled": lambda u, e: _choose(u, abs(u) >= 2 * e, real("nan")),
    }


FLOAT64 = _in_numpy(np.float64)
LONG_DOUBLE = _in_numpy(np.longdouble)  # on x86, three more digits and far more range
# One bound for a whole block costs little. It leaves underflow, overflow and NaN to the processor's flags.
WHOLE_BLOCK: Functions = {
    **{name: function for name, function in FLOAT64.items() if name != "overrun"},
    "felt": lambda e, u: e,
    "least": lambda u: u.flat[u.argmin()] if u.ndim else u,
    "largest": lambda u: abs(u.flat[idamax(u.ravel())] if u.ndim else u),
}
UNGUARDED: Functions = {**FLOAT64, "settled": lambda u, e: u}


@cache
def with_digits(digits: int) -> Functions:
    mp = mpmath.mp.clone()
    mp.dps = digits
    huge = mp.mpf(10) ** 1000

    def real_or_nan(function: Callable[..., Any]) -> Callable[..., Any]:
        """Rounding can land on a pole or outside a domain, and so can a case that is not taken."""

        def guarded(*args: Any) -> Any:
            try:
                return value if isinstance(value := function(*args), mp.mpf) else mp.nan
            except (ValueError, ArithmeticError):
                return mp.nan

        return guarded

    def capped(u: Any) -> Any:
        """mpmath would work out exp(exp(1e9)) or its like in full."""
        return u if abs(u) < huge else u * mp.inf

    def loggamma(u: Any) -> Any:
        """For a small argument, mpmath first spends seconds on a table. So shift it up."""
        shift = digits if u < digits > 100 else 0
        with mp.extradps(10):
            return mp.loggamma(u + shift) - mp.log(mp.fprod(u + k for k in range(shift)))

    def loghalferfc(u: Any) -> Any:
        size = capped(abs(u))
        tail = (mp.erfc(size) if size < 1e100 else mp.gammainc(0.5, size**2) / mp.sqrt(mp.pi)) / 2
        return mp.log(tail) if u > 0 else mp.log1p(-tail)

    constants = {"pi": +mp.pi, "E": +mp.e, "oo": mp.inf}
    constants |= {"eps": +mp.eps, "coarse": +mp.eps, "tiny": mp.zero}
    unsettled = mp.zero if digits == DIGITS[-1] else mp.nan  # what agrees to the last digit is a tie
    functions: Functions = {
        **{name: getattr(mp, name) for name in ("log", "log1p", "sqrt", "digamma", "erf", "atan")},
        **{name: lambda u, name=name: getattr(mp, name)(capped(u)) for name in ("exp", "expm1", "tanh")},
        **{name: lambda u, name=name: getattr(mp, name)(capped(u)) for name in ("sin", "cos")},
        Quotient: operator.truediv,
        Power: lambda a, b: a**b if abs(b) < huge else mp.nan,
        "loggamma": loggamma,
        "loghalferfc": loghalferfc,
    }
    return {
        **_SHARED,
        **{name: real_or_nan(function) for name, function in functions.items()},
        Number: mp.mpf,
        Constant: constants.__getitem__,
        "felt": lambda e, u: mp.zero if u + e < -huge else e,
        "settled": lambda u, e: u if abs(u) >= 2 * e else unsettled * e,
    }
