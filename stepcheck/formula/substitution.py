"""Put formulas in place of names, without changing what any other name means."""

from collections.abc import Mapping
from itertools import chain, count

from stepcheck.formula import tree
from stepcheck.formula.tree import Entry, Formula, FormulaError, Symbol, free_names


def substitute(formula: Formula, values: Mapping[str, Formula]) -> Formula:
    """With a = x[i], Sum(a*y[i], (i, 1, N)) becomes Sum(x[i]*y[j], (j, 1, N))."""
    if not values:
        return formula
    match formula:
        case Symbol(name):
            return values.get(name, formula)
        case tree.Binder(body, index):
            used = free_names([body])
            inside = {name: value for name, value in values.items() if name != index.name and name in used}
            if index.name in (arriving := free_names(inside.values())):
                spare = chain("jlmn", (f"{index.name}{number}" for number in count(1)))
                index = Symbol(next(name for name in spare if name not in used | arriving))
                inside[formula.index.name] = index
            limits = (substitute(limit, values) for limit in formula.limits)
            return formula.with_args(substitute(body, inside), index, *limits)
        case tree.Defined(definition=tree.Comparison(_, head, body)):
            changed = {name for name in values if values[name] != Symbol(name)}
            if changed & free_names([body]) - free_names(head.args):
                return substitute(formula.meaning, values)  # the name no longer means what it is said to
        case tree.Derivative() | tree.Optimizer():
            body, *variables = formula.args
            for name in {variable.name for variable in variables} & values.keys():
                others = (values.get(other, Symbol(other)) for other in free_names([body]) - {name})
                if values[name].name in free_names(others):
                    raise FormulaError(
                        f"{values[name]} cannot stand for {name}: the {formula.word} already holds it."
                    )
    args = [substitute(arg, values) for arg in formula.args]
    if isinstance(formula, tree.Unknown) and (whole := values.get(formula.name)):
        if not isinstance(whole, Symbol) and not type(whole) is type(formula) is Entry:
            raise FormulaError(f"The definition uses {formula}, so {formula.name} must be given as a name.")
        return type(formula)(whole.name, *whole.args, *args, traits=whole.traits)
    return formula.with_args(*args)
