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
        case tree.Binder() | tree.ForAll() | tree.Average():
            return _under_binder(formula, values)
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


def _under_binder(binder: Formula, values: Mapping[str, Formula]) -> Formula:
    """Rename each bound name that would capture a name of the values."""
    parts = binder.scoped_args(frozenset())
    bound = parts[0][1]
    used = free_names(arg for arg, names in parts if names == bound)
    inside = {name: value for name, value in values.items() if name not in bound and name in used}
    arriving = free_names(inside.values())
    for name in sorted(bound & arriving):
        letters = "" if isinstance(binder, tree.Average) else "jlmn"
        spare = chain(letters, (f"{name}{number}" for number in count(1)))
        inside[name] = Symbol(next(each for each in spare if each not in used | arriving))
        used.add(inside[name].name)
    return binder.with_args(*(substitute(arg, inside if names == bound else values) for arg, names in parts))
