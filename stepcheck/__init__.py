"""A checker that proves or refutes one step of a derivation, for sums and products of any length."""

from stepcheck.checking import check
from stepcheck.derivation import Derivation
from stepcheck.exercises.exercise import Exercise
from stepcheck.formula.optimizers import argmax, argmin
from stepcheck.formula.parsing import parse
from stepcheck.formula.tree import Formula, FormulaError
from stepcheck.pasted import check_derivation
from stepcheck.verdict import StepError, Verdict

__all__ = ["Derivation", "Exercise", "Formula", "FormulaError", "StepError", "Verdict"]
__all__ += ["argmax", "argmin", "check", "check_derivation", "parse"]
