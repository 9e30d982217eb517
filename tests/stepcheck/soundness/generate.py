"""Seeded random steps, most of them one slip away from a true one."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from stepcheck.formula.definitions import unfold
from stepcheck.formula.reading import read_givens, read_term
from stepcheck.formula.tree import BINDERS, CONDITIONS, OPTIMIZERS, RELATIONS, UNKNOWNS, Formula, number

HERE = Path(__file__).parent
words = str.split
NUMBERS = words("0 1 1 2 -1 1/2 3 -2")
LEAVES = words("a a a a b b b c N x[j] x[1] f(a)")
INDEXED = words("x[i] x[i] x[i] x[i] p[i] p[i] x[i+1] i a f(x[i]) x[j]")
SHAPES = words("""
    A+B A+B A-B A-B A*B A*B A*B A/B A^2 A^2 A^3 A^B A^N 1/A -A exp(A) exp(A) log(A) sqrt(A) abs(A) sign(A)
    Max(A,B) Min(A,0) 1+A^2 1-A sigmoid(A) f(A) Piecewise((A,B>0),(B,True)) Piecewise((A,A>=B),(0,True))
    Sum(U,(i,1,N)) Sum(U,(i,2,N)) Product(U,(i,1,N)) gamma(A) sin(A) atan(A)
""")
WRAPPERS = [
    "exp(A)",
    "log(A)",
    "A^2",
    "sqrt(A)",
    "abs(A)",
    "1/A",
    "-A",
    "A*B",
    "A/B",
    "A+B",
    "A^B",
    "Max(A,B)",
    "sign(A)",
    "f(A)",
    "Sum(A,(i,1,N))",
]
FACTS = words("""
    A>0 A>0 A>0 A>=0 A>=0 A!=0 A<0 A<=0 A=0 A=1 A<1 A>1 0<A<1 0<=A<=1 A<B A<=B A=B A*B>0 A+B=1 A^2>1
    Contains(A,FiniteSet(0,1)) Contains(A,FiniteSet(-1,1)) Or(A>0,B>0) Not(A>0) abs(A)<1 log(A)>0
""")
SWAPS = {
    "+": "*",
    "*": "+",
    "/": "**",
    "Sum": "Product",
    "Product": "Sum",
    "argmin": "argmax",
    "argmax": "argmin",
}
CALLS = {"exp": "log", "log": "exp", "Abs": "sign", "sign": "Abs", "Max": "Min", "Min": "Max", "sin": "cos"}
CALLS |= {"gamma": "factorial", "factorial": "gamma"}
term = cache(read_term)


class Step(NamedTuple):
    lhs: Formula
    relation: str
    rhs: Formula
    givens: tuple

    def __str__(self):
        return f"{self.lhs} | {self.relation} | {self.rhs} | {'; '.join(map(str, self.givens))}"

    @property
    def formulas(self):
        return self.lhs, self.rhs, *self.givens

    def changed(self, change):
        return Step(change(self.lhs), self.relation, change(self.rhs), tuple(map(change, self.givens)))


@cache
def read_step(line):
    lhs, relation, rhs, givens = (part.strip() for part in line.split("|")[-4:])
    conditions = read_givens([given for given in givens.split(";") if given])
    return Step(read_term(lhs), relation, read_term(rhs), tuple(conditions)).changed(unfold)


def lines(*paths):
    text = "\n".join(path.read_text(encoding="utf-8") for path in paths)
    return [line for line in text.splitlines() if line and not line.startswith("#")]


PATTERNS = lines(HERE / "patterns.txt")
TRUE_STEPS = [line for line in lines(*sorted(HERE.parent.glob("steps/*.txt"))) if line.startswith("T ")]


def substituted(formula, values):
    """Put formulas in place of others, with no care for capture."""
    return values.get(formula) or formula.with_args(*(substituted(arg, values) for arg in formula.args))


def filled(shape, draw):
    holes = dict.fromkeys(node for node in shape.walk() if node.op == "symbol" and node.name in "ABCUV")
    return {hole: draw(hole.name in "UV") for hole in holes}


def random_term(random, depth, indexed=False):
    if depth == 0 or random.random() < 0.25:
        return term(random.choice(NUMBERS if random.random() < 0.15 else INDEXED if indexed else LEAVES))
    shape = term(random.choice(SHAPES))
    return substituted(shape, filled(shape, lambda inner: random_term(random, depth - 1, indexed or inner)))


def values_in(formula):
    return [node for node in formula.walk() if node.op not in (*CONDITIONS, *OPTIMIZERS) and any(node.free())]


def random_fact(random, step):
    parts = [part for side in (step.lhs, step.rhs) for part in values_in(side)] or [term("a")]
    parts = [part for part in parts if part.op in UNKNOWNS and random.random() < 0.8] or parts
    shape = read_step(f"0 | = | 0 | {random.choice(FACTS)}").givens[0]
    return substituted(shape, filled(shape, lambda _: random.choice(parts)))


def slip(random, node):
    """One wrong version of a part of a formula."""
    if node.op in RELATIONS:
        return Formula(random.choice(RELATIONS), node.args)
    if node.op in CONDITIONS:
        return random.choice(
            [Formula("not", (node,)), node.with_args(*node.args[:2], number(2)) if node.op == "in" else node]
        )
    if node.op in OPTIMIZERS:
        return Formula(SWAPS[node.op], node.args)
    options = [Formula("+", (node, number(random.choice((1, -1))))), Formula("neg", (node,))]
    if node.op in SWAPS:
        options.append(Formula(SWAPS[node.op], node.args))
    if node.op == "call" and node.name in CALLS:
        options.append(Formula("call", node.args, CALLS[node.name]))
    if node.op in ("+", "*", "/", "**", "neg", "call"):
        options += [random.choice(node.args), node.with_args(*reversed(node.args))]
    if node.op in BINDERS:
        options += [node.with_args(*node.args[:2], number(low), node.args[3]) for low in (0, 2)]
    if node.op == "entry":
        options += [node.with_args(*node.args[:-1], term(index)) for index in ("i", "j", "k", "1", "N")]
    if node.op == "number":
        options += [term(random.choice(NUMBERS))] * 2
    return random.choice(options)


def with_slip(random, formula):
    """Make the slip at one place. A bound name, or what a derivative is taken by, stays as it is."""
    fixed = (
        (1,) if formula.op in (*BINDERS, "Derivative") else range(1, 9) if formula.op in OPTIMIZERS else ()
    )
    places = [place for place in range(len(formula.args)) if place not in fixed]
    if not places or random.random() < 1 / (1 + len(list(formula.walk()))) ** 0.8:
        return slip(random, formula)
    args, place = list(formula.args), random.choice(places)
    args[place] = with_slip(random, args[place])
    return formula.with_args(*args)


def mutated(random, step):
    kind, givens = random.randrange(10), list(step.givens)
    plain = step.lhs.op not in OPTIMIZERS
    unknowns = [use for side in (step.lhs, step.rhs) for use in side.free()] or [term("a")]
    if kind < 3 and givens:
        given = givens.pop(random.randrange(len(givens)))
        if kind:
            weak = {"<": "<=", ">": ">=", "=": random.choice(("<=", ">="))}
            parts = [
                Formula(weak.get(p.op, p.op), p.args) for p in (given.args if given.op == "and" else [given])
            ]
            givens += [with_slip(random, given)] if kind == 1 else parts
        return step._replace(givens=tuple(givens))
    if kind < 4:
        return step._replace(givens=(*givens, random_fact(random, step)))
    if kind == 4 and plain:
        return step._replace(relation=random.choice(("=", "<=", ">=", "<", ">")))
    if kind == 5 and plain:
        wrapper = term(random.choice(WRAPPERS))
        if random.random() < 0.3:
            wrapper = Formula("Derivative", (term("A"), random.choice(unknowns)))
        other = {term("B"): random.choice(unknowns)}
        lhs, rhs = (substituted(wrapper, other | {term("A"): side}) for side in (step.lhs, step.rhs))
        return step._replace(lhs=lhs, rhs=rhs)
    if kind in (6, 7):
        # The same change everywhere often keeps the algebra true and breaks only a side condition.
        old = random.choice(values_in(step.lhs) or unknowns)
        new = random.choice([slip(random, old), random.choice(unknowns), random_term(random, 1)])
        if not any(
            old in node.args[1:2]
            for f in step.formulas
            for node in f.walk()
            if node.op in (*BINDERS, *OPTIMIZERS, "Derivative")
        ):
            return step.changed(lambda formula: substituted(formula, {old: new}))
    side = random.choice(("lhs", "rhs"))
    return step._replace(**{side: with_slip(random, getattr(step, side))})


def random_step(random):
    if random.random() < 0.3:
        step, slips = read_step(random.choice(TRUE_STEPS)), random.choice((1, 1, 2))
    else:
        step, slips = read_step(random.choice(PATTERNS)), random.choice((0, 0, 1, 1, 2))
        values = filled(
            Formula("and", step.formulas),
            lambda indexed: random_term(random, random.choice((0, 1, 1, 2)), indexed),
        )
        step = step.changed(lambda formula: substituted(formula, values))
        step = step._replace(
            givens=(*step.givens, *(random_fact(random, step) for _ in range(random.randrange(3))))
        )
    for _ in range(slips):
        step = mutated(random, step)
    return step
