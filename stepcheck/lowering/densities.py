"""Where a step uses q(z) beside the law q, that is its density, and an average is an integral against it."""

from dataclasses import replace
from functools import partial
from itertools import combinations

from stepcheck.formula import tree
from stepcheck.formula.printing.lettering import with_bar, without_bar
from stepcheck.formula.tree import INFINITY, Apply, Comparison, Formula, OutOfReach, Symbol, find, number
from stepcheck.lowering.draft import Draft, Given


def name_by_letter(draft: Draft) -> tuple[str, ...]:
    """Beside p(x | z), the densities p(x) and p(z) are two functions, p_X and p_Z. Return two such uses."""
    uses = find(Apply, *draft.formulas)
    names = {use.name for use in uses if without_bar(use.name, len(use.args))[1]}
    indices = {
        node.index.name
        for node in find(Formula, *draft.formulas)
        if isinstance(node, tree.Counted | tree.ForAll)
    }
    found: tuple[str, ...] = ()
    for name in sorted(names):
        own = [use for use in uses if use.name == name]
        pairs = [
            (a, b) for a, b in combinations(own, 2) if a.key == b.key and a.args[0].name != b.args[0].name
        ]
        firsts = [use.args[0] for use in own]
        if pairs and all(type(arg) in (Symbol, tree.Entry) and arg.name not in indices for arg in firsts):
            draft.change(partial(_lettered, name=name))
            found = tuple(map(str, pairs[0]))
    return found


def _lettered(node: Formula, name: str) -> Formula:
    node = node.mapped(partial(_lettered, name=name))
    plain, bar = without_bar(name, 9)
    if isinstance(node, tree.Drawn) and node.law == tree.Law(plain) and len(node.variables) == 1:
        return node.with_args(tree.Law(_tagged(plain, node.variables[0])), *node.variables)
    if isinstance(node, Apply) and node.name == name:
        tagged = _tagged(plain, node.args[0])
        return Apply(with_bar(tagged, bar) if node.args[1:] else tagged, *node.args, traits=node.traits)
    return node


def _tagged(name: str, variable: Formula) -> str:
    return f"{name}_{variable.name.replace('_', '').upper()}"


def write_densities(draft: Draft) -> None:
    """Variances have been written as expectations."""
    laws = {id(node.law) for node in find(tree.Drawn, *draft.formulas)}
    used = [node for node in find(Apply, *draft.formulas) if id(node) not in laws]
    densities: dict[tree.Key, tuple[Apply, int]] = {}

    def density_of(drawn: tree.Drawn) -> Apply | None:
        law, count = drawn.law, len(drawn.variables)
        if isinstance(law, tree.Law):
            plain = Apply(with_bar(law.name, 0) if count > 1 else law.name, *drawn.variables)
            named = (use for use in used if without_bar(use.name, len(use.args)) == (law.name, count))
            options = [use for use in named if use.args[:count] == drawn.variables]
            law = plain if plain.key in {use.key for use in used} or not options else options[0]
            if law is not plain and len(set(options)) > 1:
                raise OutOfReach(f"{drawn.law} has several densities here. Write the law in full, as {law}.")
        if not isinstance(law, Apply) or law.key not in {use.key for use in used}:
            return None
        if any(each.name in draft.shapes for each in drawn.variables):
            raise OutOfReach(
                f"No rule covers the density of a vector. Leave out the shape of {drawn.variables[0]}."
            )
        densities[law.key] = law, count
        return law

    declared = {drawn: law for drawn in find_declared(draft) if (law := density_of(drawn))}
    draft.givens = [given for given in draft.givens if given.condition not in declared]

    def integrated(node: Formula) -> Formula:
        node = node.mapped(integrated)
        if not isinstance(node, tree.Expectation):
            return node
        held = tree.free_names([node]) & draft.random
        fitting = (
            d for d in declared if held and held <= {each.name for each in d.variables if not each.args}
        )
        if not (drawn := node.drawn or next(fitting, None)) or not (law := density_of(drawn)):
            return node
        return _over_the_line(tree.Times(law, node.values[0]), drawn.variables)

    draft.change(integrated)
    for name in {each.name for drawn in declared for each in drawn.variables} & tree.free_names(
        draft.formulas
    ):
        raise OutOfReach(f"{name} has a density here, so it may stand only in an expectation, with no other.")
    for law, count in densities.values():
        slots = [Symbol(f"#every {place}") for place in range(len(law.args))]
        value, given = law.with_args(*slots), Given(tree.TRUE, (), tree.TRUE)
        for condition, every in (
            (lambda f, over: Comparison(">=", f, number(0)), slots),
            (lambda f, over: Comparison("=", _over_the_line(f, over[:count]), number(1)), slots[count:]),  # noqa: B023
        ):
            written = condition(law, law.args)
            if written not in draft.formulas:
                draft.implied.append(written)
            draft.givens.append(replace(given.stating(condition(value, slots), *every), written=written))


def find_declared(draft: Draft) -> list[tree.Drawn]:
    return [given.condition for given in draft.givens if isinstance(given.condition, tree.Drawn)]


def _over_the_line(body: Formula, variables: tuple[Formula, ...]) -> Formula:
    for variable in variables:
        body = tree.Integral(body, variable, tree.Minus(INFINITY), INFINITY)
    return body
