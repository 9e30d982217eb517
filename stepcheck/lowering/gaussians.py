"""A Gaussian vector is its mean, plus a matrix times a vector of independent standard Gaussians."""

from functools import partial

from stepcheck.formula import tree
from stepcheck.formula.arrays import ONE, identity
from stepcheck.formula.shapes import ZERO, Shape, Shaper, rank_of
from stepcheck.formula.tree import Call, Comparison, Formula, OutOfReach, Symbol, Times, find
from stepcheck.lowering.draft import Draft, unused_name


def standardize_vectors(draft: Draft) -> None:
    """Afterwards, each Gaussian vector's name stands for the standard one, whose law has the variance 1."""
    declared = [given.condition for given in draft.givens if _is_vector_law(given.condition, draft)]
    laws = dict.fromkeys(node for node in find(tree.Drawn, *draft.formulas) if _is_vector_law(node, draft))
    values: dict[Formula, Formula] = {drawn: _value(drawn, draft) for drawn in laws}

    def standard(node: Formula, swaps: dict[str, Formula]) -> Formula:
        match node:
            case tree.Average(drawn=tree.Drawn() as drawn):
                inner = {name: value for name, value in swaps.items() if Symbol(name) not in drawn.variables}
                if drawn in values:
                    inner[drawn.variables[0].name] = standard(values[drawn], inner)
                return node.with_args(
                    *(standard(each, inner) for each in node.values), standard(drawn, swaps)
                )
            case tree.Drawn(law=law, variables=variables):
                rest = (ZERO, ONE) if node in values else (standard(each, swaps) for each in law.args[1:])
                return node.with_args(law.with_args(*law.args[:1], *rest), *variables)
            case tree.Independent():
                return node
            case Symbol(name) | tree.Entry(name) if name in swaps:
                return tree.Element(swaps[name], *node.args) if node.args else swaps[name]
        return node.mapped(partial(standard, swaps=swaps))

    if values:
        draft.change(partial(standard, swaps={drawn.args[1].name: values[drawn] for drawn in declared}))


def _is_vector_law(node: Formula, draft: Draft) -> bool:
    gaussian = isinstance(node, tree.Drawn) and node.law.name == "Normal"
    return gaussian and rank_of(node.args[1], draft.shapes) > 0


def _value(drawn: tree.Drawn, draft: Draft) -> Formula:
    x, mean, covariance = drawn.law.args
    shape, shaper = draft.shapes[x.name], Shaper(draft.shapes)
    shaper.grid(drawn.law)  # the shapes must fit
    grid = shaper.grid(covariance)
    if x.args or shape.columns != ONE or x.name in tree.free_names([mean, covariance]):
        raise OutOfReach(f"No rule covers the law of {x}. A Gaussian law is for a number or for one vector.")
    if mean == ZERO and grid.body == identity(None).body:
        return x
    if any(
        entry.name == x.name
        for pair in find(tree.Independent, *draft.formulas)
        for entry in find(tree.Entry, pair)
    ):
        raise OutOfReach(
            f"The covariance of {x} says which of its entries are independent. Leave that given out."
        )
    slopes = find(tree.Derivative, *draft.formulas)
    if any(node.variable.name in tree.free_names([drawn.law]) for node in slopes):
        raise OutOfReach(f"To differentiate here, write {x} as its mean plus a multiple of u ~ Normal(0, I).")
    if grid.rows is None and covariance != Symbol("I"):
        is_multiple = isinstance(covariance, Times) and covariance.args[-1] == Symbol("I")
        variance = (
            tree.combined(Times, covariance.args[:-1])
            if is_multiple
            else covariance.swapped({Symbol("I"): ONE})
        )
        if not (isinstance(variance, tree.Power) and variance.exponent == tree.number(2)):
            draft.assume(Comparison(">", variance, ZERO))
        x = Times(Call("sqrt", variance), x)
    elif grid.body != identity(None).body:
        root = Symbol(unused_name("L", {part.name for part in find(Formula, *draft.formulas)}))
        draft.shapes[root.name] = Shape(shape.rows, shape.rows)
        places = tree.free_names(arg for entry in find(tree.Entry, covariance) for arg in entry.args)
        bound = {name for formula in draft.formulas for _, names in formula.scopes() for name in names}
        if places or (bound | draft.random) & tree.free_names([covariance]):
            raise OutOfReach(f"The covariance {covariance} must be one fixed matrix, or a multiple of I.")
        draft.assume(Comparison("=", covariance, Times(root, tree.Transpose(root))))
        x = Times(root, x)
    return x if mean == ZERO else tree.Plus(mean, x)
