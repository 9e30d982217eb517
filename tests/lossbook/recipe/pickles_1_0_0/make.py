"""How the pickles beside this file were made: run it where `lossbook` is release 1.0.0."""

import pickle
from pathlib import Path

from sympy import IndexedBase, Symbol, exp, factorial

import lossbook as lb

i, z = Symbol("i", integer=True), IndexedBase("z")
t = Symbol("t", integer=True, nonnegative=True)
CASES = "Piecewise((exp(-(t - z))/2, t >= z or not (d != 1)), (exp(t - z)/2, True))"
LOSSES = {
    "precision": ("sqrt(beta/(2*pi))*exp(-beta*(t - y)^2/2)", "t", "y"),
    "counts": (exp(t * z[i] - exp(z[i])) / factorial(t), t, (z[i],)),
    "cases": (CASES, "t", "z", "d in {0, 0.5}, -9 < z < 9"),
    "unnormalized": ("exp(-z*t)", "t", "z", "z > 0, t > 0"),
}

if __name__ == "__main__":
    for name, arguments in LOSSES.items():
        Path(__file__).with_name(f"{name}.pickle").write_bytes(pickle.dumps(lb.derive_loss(*arguments)))
