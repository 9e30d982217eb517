"""A claim about any functions under an integral, narrowed to ones whose integrals can be worked out.

Along the whole line a function becomes a multiple of a Gaussian density, and on any other range c*exp(r*z).
One that stands in an exponent becomes a parabola.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

from stepcheck.claim import Claim
from stepcheck.formula import tree
from stepcheck.formula.arrays import ONE, Table
from stepcheck.formula.definitions import unfold
from stepcheck.formula.shapes import ZERO
from stepcheck.formula.substitution import substitute
from stepcheck.formula.traits import REAL, Traits
from stepcheck.formula.tree import Apply, Call, Comparison, Formula, Key, Symbol, Times, find, number
from stepcheck.lowering.draft import Given, unused_name

Words = list[str | Formula]


def normal_density(x: Formula, mean: Formula, variance: Formula) -> Formula:
    return unfold(Call("Normal", x, mean, variance))


def inlined(claim: Claim, names: Collection[str]) -> Claim:
    """Write out each of these functions that a given defines at every argument."""
    for given in claim.givens:
        sides = given.condition.args if tree.relation_of(given.condition) == "=" else ()
        for head, body in zip(sides, sides[::-1], strict=True):
            every = sorted(arg.name for arg in head.args if isinstance(arg, Symbol)) == sorted(given.for_all)
            whole = (
                every and len(head.args) == len(given.for_all) and (head.name[:1] == "#" or not given.ranges)
            )
            whole &= not claim.traits.get(head.key)
            if isinstance(head, Apply) and head.name in names and whole and head.key not in _keys(body):
                rest = replace(claim, givens=tuple(each for each in claim.givens if each is not given))
                return inlined(rest.changed(partial(_put, table={head.key: (head, body)})), names)
    return claim


def _keys(formula: Formula) -> set[Key]:
    return {use.key for use in formula.free()}


def _put(node: Formula, table: Mapping[Key, tuple[Formula, Formula]]) -> Formula:
    node = node.mapped(lambda arg: _put(arg, table))
    head, body = table.get(node.key, (None, None))
    if head is None or body is None:
        return node
    return substitute(body, {slot.name: arg for slot, arg in zip(head.args, node.args, strict=True)})


def integrated(claim: Claim) -> dict[Key, dict[int, set[int]]]:
    """The arguments of each function that an integral runs along, and the ways in which it has no end."""
    found: dict[Key, dict[int, set[int]]] = {}
    uses = find(Apply, *claim.formulas)
    tables = {
        (use.key, place) for use in uses for place, arg in enumerate(use.args) if isinstance(arg, Table)
    }
    for node in find(tree.Integral, *claim.formulas):
        ways = set(map(tree.infinite_sign, node.limits))
        for use in find(Apply, node.body):
            for place, arg in enumerate(use.args):
                if node.index in arg.free() and (use.key, place) not in tables:
                    found.setdefault(use.key, {}).setdefault(place, set()).update(ways)
    return found


def with_stand_ins(claim: Claim) -> tuple[Claim, list[Formula]]:
    """The narrowed claim, and the equation of each stand-in."""
    claim = inlined(claim, {key.name for key in integrated(claim)})
    traits, table, heights, equations = dict(claim.traits), {}, {}, list[Formula]()

    def parameter(name: str, kind: Traits, *args: Formula) -> Formula:
        name = unused_name(name, {key.name for key in traits})
        value = Apply(name, *args) if args else Symbol(name)
        traits[value.key] = kind
        return value

    uses = {use.key: use for use in find(Apply, *claim.formulas)[::-1]}
    along = integrated(claim)
    areas = {key for given in claim.givens if (key := _has_area_one(given)) and 0 in along.get(key, ())}
    calls = (node for node in find(Call, *claim.formulas) if node.name == "exp")
    exponents = {use.key for use in find(Apply, *calls)} - areas
    for key, places in along.items():
        slots = [Symbol(f"#slot {place}") for place in range(key.arity)]
        head, tag = Apply(key.name, *slots), key.name.replace("_", "")
        if key in areas:
            height, places = ONE, {0: {-1, 1}}
        else:
            others = (slot for place, slot in enumerate(slots) if place not in places)
            height = parameter(f"c_{tag}", claim.traits[key], *others)
            bounded = any(key in _pointwise(given) and not _is_sign(given) for given in claim.givens)
            places = {} if bounded or "integer" in claim.traits[key] else places
        factors = [height] * (height != ONE)
        for place, ways in places.items():
            if key in exponents:
                gap = tree.difference(slots[place], parameter(f"m_{tag}", REAL))
                factors.append(tree.Plus(ONE, tree.Power(gap, number(2))))
            elif ways >= {-1, 1}:
                spread = parameter(f"v_{tag}", Traits({"positive"}))
                factors.append(Call("Normal", slots[place], parameter(f"m_{tag}", REAL), spread))
            else:
                rate = parameter(f"r_{tag}", Traits({"positive"} if ways - {0} else ()))
                factors.append(Call("exp", Times(tree.Minus(rate) if 1 in ways else rate, slots[place])))
        body = tree.combined(Times, factors)
        table[key], heights[key] = (head, unfold(body)), (head, height)
        plain = len(set(uses[key].args)) == key.arity and all(isinstance(a, Symbol) for a in uses[key].args)
        shown = (
            uses[key] if plain else head.with_args(*(Symbol(f"u{place + 1}") for place in range(key.arity)))
        )
        equations.append(Comparison("=", shown, _put(shown, {key: (head, body)})))
    # The shapes are positive, so a given about a function's sign is one about its height.
    givens = [
        given.changed(lambda c: _put(c, heights)) if _is_sign(given) else given for given in claim.givens
    ]
    givens = [given for given in givens if _has_area_one(given) not in areas]
    claim = replace(claim, givens=tuple(givens), traits=traits).changed(lambda formula: _put(formula, table))
    return replace(claim, givens=tuple(map(_less_idle, claim.givens))), equations


def _has_area_one(given: Given) -> Key | None:
    match given.condition:
        case Comparison("=", tree.Integral(Apply(_, (first, *rest)) as f, x), tree.Number("1")):
            whole_line = [tree.infinite_sign(end) for end in given.condition.left.args[2:]] == [-1, 1]
            return f.key if first == x and whole_line and x.name not in tree.free_names(rest) else None
    return None


def _is_sign(given: Given) -> bool:
    sides = given.condition.args if isinstance(given.condition, Comparison) else ()
    return ZERO in sides and any(isinstance(side, Apply) and not find(Apply, *side.args) for side in sides)


def _pointwise(given: Given) -> set[Key]:
    """The functions that a given speaks of at every real argument."""
    uses = find(Apply, given.condition)
    return {use.key for use in uses if any(Symbol(name) in use.args for name in given.for_all)} - {
        use.key for node in find(tree.Integral, given.condition) for use in find(Apply, node)
    }


def _less_idle(given: Given) -> Given:
    held = tree.free_names([given.condition]) | {span.symbol.name for span in given.ranges}
    return replace(given, for_all=tuple(name for name in given.for_all if name in held))
