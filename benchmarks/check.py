"""lb.check beside SymPy's simplify(lhs - rhs), on the equalities of the tests: python benchmarks/check.py"""

import runpy
import statistics
import time
from contextlib import suppress
from pathlib import Path

import sympy
from sympy.core.cache import clear_cache

import lossbook as lb

ROOT = Path(__file__).parents[1]
CASES = runpy.run_path(str(ROOT / "tests/stepcheck/test_equalities.py"))["CASES"]


def timed(call, *arguments):
    """What a call returns, and its CPU seconds, with SymPy's caches empty."""
    clear_cache()
    start = time.process_time()
    return call(*arguments), time.process_time() - start


def simplifies(lhs, rhs):
    with suppress(RecursionError, StopIteration):  # it crashes on a few sums and products
        return sympy.simplify(lhs - rhs) == 0
    return False


def print_race():
    rows = {"lb.check": [], "simplify": []}
    simplifies(*CASES[0][2:4]), lb.check(*CASES[0][2:4])  # so that neither pays for its imports
    for _, truth, lhs, rhs, given, _ in CASES:
        rows["lb.check"].append((truth, *timed(lb.check, lhs, rhs, given)))
        rows["simplify"].append((truth, *timed(simplifies, lhs, rhs)))
    print(
        "| Method | True steps accepted | False steps accepted | Median | Mean | Slowest |\n"
        + "|---" * 6
        + "|"
    )
    medians = {}
    for name, results in rows.items():
        accepted = [
            [bool(verdict) for truth, verdict, _ in results if truth == kind] for kind in (True, False)
        ]
        times = [seconds * 1e3 for *_, seconds in results]
        medians[name] = statistics.median(times)
        counts = " | ".join(f"{sum(each)} of {len(each)}" for each in accepted)
        spread = " | ".join(f"{each:.1f} ms" for each in (medians[name], statistics.mean(times), max(times)))
        print(f"| {name} | {counts} | {spread} |")
    print(f"\nThe median check is {medians['simplify'] / medians['lb.check']:.1f}x as fast.\n")


def print_kinds():
    """Steps as people type them, by what they hold."""
    folder, medians = ROOT / "tests/stepcheck/steps", []
    print("| Kind of step | Steps | Median | Slowest | Median against scalars |\n|---|---|---|---|---|")
    for kind, files in {"Scalars": "*", "Matrices": "*/matrices", "Expectations": "*/expectations"}.items():
        text = "".join(path.read_text(encoding="utf-8") for path in sorted(folder.glob(f"{files}.txt")))
        steps = [line.split("|")[1:] for line in text.splitlines() if line[:1] in ("T", "F")]
        times = [timed(lb.check, lhs, rhs, given, sign.strip())[1] * 1e3 for lhs, sign, rhs, given in steps]
        medians.append(statistics.median(times))
        spread = f"{medians[-1]:.0f} ms | {max(times):.0f} ms"
        print(f"| {kind} | {len(times)} | {spread} | {medians[-1] / medians[0]:.1f}x |")
    print()


def print_growth():
    print("| Terms in the step | Verdict | Time |\n|---|---|---|")
    for count in (6, 60):
        lhs = "log(Product(" + "*".join(f"p{n}[i]" for n in range(count)) + ", (i, 1, N)))"
        rhs = " + ".join(f"Sum(log(p{n}[i]), (i, 1, N))" for n in range(count))
        verdict, seconds = timed(lb.check, lhs, rhs, [f"p{n}[i] > 0" for n in range(count)])
        print(f"| {count} | {verdict.status} | {seconds * 1e3:.0f} ms |")
    for count in (2, 20):
        lhs = "grad(" + " + ".join(f"norm(X{n}*w)^2" for n in range(count)) + ", w)"
        rhs = " + ".join(f"2*X{n}^T*X{n}*w" for n in range(count))
        verdict, seconds = timed(
            lb.check, lhs, rhs, ["w in R^D", *(f"X{n} in R^(N x D)" for n in range(count))]
        )
        print(f"| {count}, of matrices | {verdict.status} | {seconds * 1e3:.0f} ms |")


if __name__ == "__main__":
    print_race()
    print_kinds()
    print_growth()
