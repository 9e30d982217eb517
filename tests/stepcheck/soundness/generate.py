"""Seeded random steps, most of them one slip away from a true one."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from stepcheck.claim import read_claim
from stepcheck.formula import tree
from stepcheck.formula.definitions import unfold
from stepcheck.formula.reading import read_givens, read_term
from stepcheck.formula.tree import Comparison, Formula, find, number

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
RELATIONS = words("= != < <= > >=")
SWAPS = {
    tree.Plus: tree.Times,
    tree.Times: tree.Plus,
    tree.Quotient: tree.Power,
    tree.Sum: tree.Product,
    tree.Product: tree.Sum,
    tree.Argmin: tree.Argmax,
    tree.Argmax: tree.Argmin,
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


def claim_of(line):
    step = read_step(line)
    return read_claim(step.lhs, step.rhs, step.givens, step.relation)


def lines(*paths):
    text = "\n".join(path.read_text(encoding="utf-8") for path in paths)
    return [line for line in text.splitlines() if line and not line.startswith("#")]


PATTERNS = lines(HERE / "patterns.txt")
TRUE_STEPS = [line for line in lines(*sorted(HERE.parent.glob("steps/*.txt"))) if line.startswith("T ")]


def filled(shape, draw):
    holes = dict.fromkeys(node for node in find(tree.Symbol, shape) if node.name in "ABCUV")
    return {hole: draw(hole.name in "UV") for hole in holes}


def random_term(random, depth, indexed=False):
    if depth == 0 or random.random() < 0.25:
        return term(random.choice(NUMBERS if random.random() < 0.15 else INDEXED if indexed else LEAVES))
    shape = term(random.choice(SHAPES))
    return shape.swapped(filled(shape, lambda inner: random_term(random, depth - 1, indexed or inner)))


def values_in(formula):
    numbers = (node for node in formula.walk() if not isinstance(node, tree.Condition | tree.Optimizer))
    return [node for node in numbers if any(node.free())]


def random_fact(random, step):
    parts = [part for side in (step.lhs, step.rhs) for part in values_in(side)] or [term("a")]
    parts = [part for part in parts if isinstance(part, tree.Unknown) and random.random() < 0.8] or parts
    shape = read_step(f"0 | = | 0 | {random.choice(FACTS)}").givens[0]
    return shape.swapped(filled(shape, lambda _: random.choice(parts)))


def slip(random, node):
    """One wrong version of a part of a formula."""
    match node:
        case Comparison(_, left, right):
            return Comparison(random.choice(RELATIONS), left, right)
        case tree.Member():
            return random.choice([tree.Not(node), tree.Member(node.value, node.options[0], number(2))])
        case tree.Condition():
            return random.choice([tree.Not(node), node])
        case tree.Optimizer():
            return SWAPS[type(node)](*node.args)
    options = [tree.Plus(node, number(random.choice((1, -1)))), tree.Minus(node)]
    if type(node) in SWAPS:
        options.append(SWAPS[type(node)](*node.args))
    if isinstance(node, tree.Call) and node.name in CALLS:
        options.append(tree.Call(CALLS[node.name], *node.args))
    match node:
        case tree.Plus() | tree.Times() | tree.Quotient() | tree.Power() | tree.Minus() | tree.Call():
            options += [random.choice(node.args), node.with_args(*reversed(node.args))]
        case tree.Binder(body, index, _, upper):
            options += [node.with_args(body, index, number(low), upper) for low in (0, 2)]
        case tree.Entry():
            options += [node.with_args(*node.args[:-1], term(index)) for index in ("i", "j", "k", "1", "N")]
        case tree.Number():
            options += [term(random.choice(NUMBERS))] * 2
    return random.choice(options)


def variables_of(node):
    """What a node runs over. These parts come just after its body."""
    match node:
        case tree.Binder(_, variable) | tree.Derivative(_, variable):
            return (variable,)
        case tree.Optimizer():
            return node.parameters
    return ()


def with_slip(random, formula):
    """Make the slip at one place. A bound name, or what a derivative is taken by, stays as it is."""
    places = [place for place in range(len(formula.args)) if not 0 < place <= len(variables_of(formula))]
    if not places or random.random() < 1 / (1 + len(list(formula.walk()))) ** 0.8:
        return slip(random, formula)
    args, place = list(formula.args), random.choice(places)
    args[place] = with_slip(random, args[place])
    return formula.with_args(*args)


def mutated(random, step):
    kind, givens = random.randrange(10), list(step.givens)
    plain = not isinstance(step.lhs, tree.Optimizer)
    unknowns = [use for side in (step.lhs, step.rhs) for use in side.free()] or [term("a")]
    if kind < 3 and givens:
        given = givens.pop(random.randrange(len(givens)))
        if kind:
            weak = {"<": "<=", ">": ">=", "=": random.choice(("<=", ">="))}
            parts = [
                Comparison(weak[part.relation], part.left, part.right)
                if tree.relation_of(part) in weak
                else part
                for part in (given.args if isinstance(given, tree.And) else [given])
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
            wrapper = tree.Derivative(term("A"), random.choice(unknowns))
        other = {term("B"): random.choice(unknowns)}
        lhs, rhs = (wrapper.swapped(other | {term("A"): side}) for side in (step.lhs, step.rhs))
        return step._replace(lhs=lhs, rhs=rhs)
    if kind in (6, 7):
        # The same change everywhere often keeps the algebra true and breaks only a side condition.
        old = random.choice(values_in(step.lhs) or unknowns)
        new = random.choice([slip(random, old), random.choice(unknowns), random_term(random, 1)])
        if not any(old in variables_of(node) for node in find(Formula, *step.formulas)):
            return step.changed(lambda formula: formula.swapped({old: new}))
    side = random.choice(("lhs", "rhs"))
    return step._replace(**{side: with_slip(random, getattr(step, side))})


def random_step(random):
    if random.random() < 0.3:
        step, slips = read_step(random.choice(TRUE_STEPS)), random.choice((1, 1, 2))
    else:
        step, slips = read_step(random.choice(PATTERNS)), random.choice((0, 0, 1, 1, 2))
        values = filled(
            tree.And(*step.formulas),
            lambda indexed: random_term(random, random.choice((0, 1, 1, 2)), indexed),
        )
        step = step.changed(lambda formula: formula.swapped(values))
        step = step._replace(
            givens=(*step.givens, *(random_fact(random, step) for _ in range(random.randrange(3))))
        )
    for _ in range(slips):
        step = mutated(random, step)
    return step
