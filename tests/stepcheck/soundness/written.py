"""Seeded random steps about matrices and about averages, as a user would type them, and their verdicts."""

import re
from random import Random
from unittest.mock import patch

from stepcheck.claim import read_claim
from stepcheck.formula.reading import read_step
from stepcheck.formula.tree import FormulaError, relation_of
from stepcheck.prover import budget
from stepcheck.prover.prove import prove
from stepcheck.refuter import search
from stepcheck.refuter.models import Refuter

from .campaign import REFUTER_WORK
from .generate import HERE, Step, lines
from .worlds import failing_world

PATTERNS = {kind: lines(HERE / f"{kind}_patterns.txt") for kind in ("matrix", "average")}
PROVER_WORK = 5000  # most of a full budget goes on giving up
SHAPES = {"R^(D x D)": "ABCS", "R^(N x D)": "PQ", "R^(D x N)": "W", "R^D": "xwu", "R^N": "y"}
# What may fill a hole such as {A}, besides its own letter.
FILLINGS = {
    "ABC": """A B S {A}^T {A}^T {A}*{B} {A}*{B} {A}+{B} {A}-{A}^T {a}*{A} -{A} {A}^(-1) {A}^2 {P}^T*{Q} W*{P}
        {x}*{w}^T diag({x}) {A}+c*I eye(D) hadamard({A},{B}) {A}^T*{A} {A}*{B}*{A}^T""",
    "PQ": "P Q W^T {P}*{A} {P}+{Q} {a}*{P} y*{x}^T diag(y)*{P} hadamard({P},{Q})",
    "xwu": "x w {A}*{x} {A}*{x} {x}-{w} {a}*{x} {P}^T*y diag({A}) ones(D) hadamard({x},{w}) tanh({x})",
    "a": "c 2 -1 0 c^2 tr({A}) det({A}) {x}^T*{w} x[1] A[1,D] norm({x})^2",
    "XYZ": """X Y Z {X}+{Y} {X}*{Y} {X}-E({X}) c*{X}+b {X}^2 {X}^2 -{X} exp({X}) f({X}) abs({X}) c E({Y})
        {X}*E({Y}) 1/{X} log({X}) g({X},{Y}) Max({X},0)""",
    "F": "X X X^2 X^3 f(X) exp(X) c*X+b X-E(X) abs(X) X*Z X+Y c",
    "G": "Y Y Y^2 f(Y) exp(Y) c*Y+b Y-E(Y) Y*Z Y+Z Y*E(X)",
    "z": "z^2 z^3 f(z) f(z) exp(z) m*z z-m g(z,m) c {z}+{z} {z}*{z} abs(z) E(z*s,s~q) E(z,z~q)",
}
FILLINGS = {letter: options.split() for letters, options in FILLINGS.items() for letter in letters}
# Each slip is a regular expression, and what takes its place.
SLIPS = r"""
    \^T→ \^T→^(-1) \^\(-1\)→ \^\(-1\)→^T \bA\b→B \bA\b→A^T \bB\b→A \bP\b→Q \bx\b→w \+→- -(?!1)→+ \b2\*→ \^2→
    \^2→^3 \btr\b→det \bdet\b→tr ,1,→,2, ,D\)→,D-1) ,N\)→,N+1) ,N\)→,K) ,D\)→,N) 1\.\.→2.. \.\.[DN]→..K \[j→[k
    j\]→k] \[i\]→[1] \[i\]→[j] \[i,j\]→[j,i] \bdefinite→semidefinite >(?!=)→>= >→< <→> !=→= \s=\s→>= \s=\s→<=
    \|\s=→|> >=→> <=→< \bX\b→Y \bY\b→X \bY\b→Z \biid→ ~\s?p→~q ~\s?q→~p ~\s?p→~Normal(m,v) ~\s?p→~Bern(b)
    Var→E \bE\(→Var( \bv\)→v^2) \bm\b→c \bq\(→p( \b0\b→1 \b1\b→0
"""
FACTS = {
    "matrix": """A = A^T; B = B^T; A = -A^T; A is positive definite; B is positive semidefinite; det(A) != 0;
        det(B) != 0; det(A) > 0; det(A) = 0; A*B = B*A; A^T*A = I; A*A = A; A*B = I; A*x = w; A*x = 0; c > 0;
        P^T*P = I; W*P = I; B = A^T; x != 0; x^T*w = 0; x[i] > 0; A*B = 0; tr(A) = 0""",
    "average": "X ⊥ Y; X ⊥ Z; Y ⊥ Z; X > 0; Y > 0; E(X) = 0; E(Y) = m; Var(X) = 1; X <= Y; E(X*Y) = 0",
}


def filled(random, text, depth):
    """Each letter gets one filling throughout. A hole inside a filling is filled afresh."""
    for letter in dict.fromkeys(re.findall(r"\{(\w)\}", text)):
        plain = depth == 0 or random.random() < 0.55
        inner = {"F": "X", "G": "Y"}.get(letter, letter) if plain else random.choice(FILLINGS[letter])
        inner = filled(random, inner, depth - 1)
        text = text.replace(f"{{{letter}}}", inner if len(inner) == 1 else f"({inner})")
    return text


def declared(kind, line):
    """Add the shape of each array, or a law for each random variable that has none."""
    used = {*re.findall(r"\b[A-Za-z]\b", line.replace("I", "A") if re.search(r"\bI\b", line) else line)}
    if kind == "matrix":
        fresh = used - {*re.findall(r"(\w)(?:\[i\])? in R", line)}
        more = [f"{name} in {shape}" for shape, names in SHAPES.items() for name in names if name in fresh]
    else:
        lawless = used - {*re.findall(r"\w", "".join(re.findall(r"[|;]([^|;]*)~", line[line.rindex("|") :])))}
        laws = {"X": "rho", "Y": "nu", "Z": "kappa"}
        more = [f"{x}{'[i]' * (f'{x}[' in line)} ~ {law}" for x, law in laws.items() if x in lawless]
    return "; ".join([line, *more])


def random_line(kind, random):
    sides, _, givens = filled(random, random.choice(PATTERNS[kind]), random.choice((1, 1, 2))).rpartition("|")
    givens = [given for given in givens.split(";") if random.random() < 0.88]
    givens += random.sample(FACTS[kind].split(";"), random.choice((0, 0, 0, 1, 2)) * ("[" not in sides))
    line = f"{sides}| {'; '.join(given.strip() for given in givens)}"
    slips = [slip.split("→") for slip in SLIPS.split()]
    for _ in range(random.choice((0, 0, 1, 1, 2))):
        places = [(found, new) for old, new in slips for found in re.finditer(old, line)]
        for found, new in random.sample(places, min(1, len(places))):
            line = line[: found.start()] + new + line[found.end() :]
    line = declared(kind, line)
    for size in "DN":
        line = re.sub(rf"\b{size}\b", random.choice([size] * 12 + ["D", "2", "3", "4"]), line)
    return line


def step_of(line):
    lhs, relation, rhs, givens = (part.strip() for part in line.split("|"))
    (lhs, rhs), givens = read_step([lhs, rhs], [given for given in givens.split(";") if given.strip()])
    return Step(lhs, relation, rhs, tuple(givens))


def judge(line):
    """What became of a step, the rules of its proof, and the fault if any."""
    try:
        step = step_of(line)
        claim = read_claim(step.lhs, step.rhs, step.givens, step.relation)
    except FormulaError:
        return "refused", (), None
    refuter = Refuter(claim)
    with patch.multiple(search, **REFUTER_WORK):
        found = refuter.first_look()
        with patch.object(budget, "BUDGET", PROVER_WORK // 4 if found else PROVER_WORK):
            attempt = prove(claim)
        found = found or (None if attempt.proved else refuter.keep_looking())
    # A verdict states that a free subscript is in its range, and that a probability is in [0, 1].
    stated = (given.written for given in claim.wording.givens if given.written not in step.givens)
    ranges = [each for each in stated if relation_of(each) and all(not arg.args for arg in each.args)]
    step = Step(step.lhs, step.relation, step.rhs, (*step.givens, *ranges))
    judged, world = failing_world(step, 16 if attempt.proved else 150 if found else 6)
    if attempt.proved:
        fault = (
            f"proved, yet false: {[x.tolist() for x in world['sides'] or []]}"
            if world
            else found and f"proved, yet refuted by {found}"
        )
        return "proved" if judged else "proved; not judged", attempt.rules, fault
    if found:
        return "refuted" if world else "refuted; not confirmed" if judged else "refuted; not judged", (), None
    return f"undecided; {'false' if world else 'true' if judged else 'not judged'}", (), None


def campaign(kind, seeds):
    """Yield each step with its outcome, its rules and its fault."""
    for line in dict.fromkeys(random_line(kind, Random(seed)) for seed in seeds):
        try:
            yield line, *judge(line)
        except Exception as error:  # one crash must not hide what the later steps would show
            yield line, "crashed", (), repr(error)
