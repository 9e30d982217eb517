"""The longest waits: steps built to spend the checker's whole budget, timed with their verdict's display."""

import time

import lossbook as lb
from stepcheck.formula.tree import FormulaError


def joined(shape: str, count: int, between: str = " + ") -> str:
    return between.join(shape.format(n=n, next=n + 1) for n in range(1, count + 1))


def listed(shape: str, count: int) -> list[str]:
    return joined(shape, count, ";").split(";")


SIMPLEX = ["p[k] > 0", "q[k] > 0", "Sum(p[k], (k,1,K)) = 1", "Sum(q[k], (k,1,K)) = 1"]
STEPS = {
    "30th derivative": ("diff(exp(x^2)/(1 + x^2), x, 30)", "0"),
    "399 digits": (f"log({'7' * 399})", f"log({'7' * 398}) + log(10)"),
    "12 nested sums": ("Sum(" * 12 + "1" + joined(" + x[i{n}], (i{n},1,12))", 12, ""), "0"),
    "100 absolute values": (joined("abs(a{n})", 100), f"abs({joined('a{n}', 100)})", [], ">="),
    "150 cases": (f"Piecewise({joined('({n}, x < {n})', 150, ',')}, (0, True))", "0", [], ">="),
    "100 missing givens": (joined("log(a{n})", 100), f"log({joined('a{n}', 100, '*')})"),
    "99 ordered symbols": ("a1", "a100", listed("a{n} < a{next}", 99), "<"),
    "99 definitions": ("a100", "0", listed("a{next} = a{n}^2 + 1", 99), ">"),
    "100 labels": (joined("t{n}^2", 100), joined("t{n}", 100), listed("t{n} in {{0, 1}}", 100)),
    "100 givens for all": ("Sum(x[i,i,i,i,i,i], (i,1,N))", "0", listed("x[a,b,c,d,e,f] > {n}", 100), ">"),
    "100 long givens": ("a1", "0", listed(joined("a{n}*b{n}", 150) + " > {n}", 100)),
    "a long recurrence": ("x[900]", "x[1]", "x[i + 1] = x[i]^2 + 1"),
    "Pinsker's bound": (
        "Sum(p[k]*log(p[k]/q[k]), (k,1,K))",
        "Sum((p[k] - q[k])^2, (k,1,K))/2",
        SIMPLEX,
        ">=",
    ),
}

if __name__ == "__main__":
    print("| Step | Verdict | CPU seconds |\n|---|---|---|")
    for name, step in STEPS.items():
        start = time.process_time()
        try:
            verdict = lb.check(*step)
            repr(verdict)
            status = verdict.status
        except FormulaError:
            status = "refused"
        print(f"| {name} | {status} | {time.process_time() - start:.1f} |", flush=True)
