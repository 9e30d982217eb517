"""Print a formula as text that `parse` reads back."""

from stepcheck.formula.definitions import as_named
from stepcheck.formula.tree import BINDERS, OPTIMIZERS, RELATIONS, Formula

_OR, _AND, _NOT, _COMPARISON, _SUM, _NEGATIVE, _PRODUCT, _POWER, _ATOM = range(9)
_BINDING = {"or": _OR, "and": _AND, "not": _NOT, "+": _SUM, "neg": _NEGATIVE, "*": _PRODUCT, "/": _PRODUCT}
_BINDING |= {"**": _POWER} | dict.fromkeys([*RELATIONS, "in"], _COMPARISON)


def is_chain(formula: Formula) -> bool:
    """Whether a condition reads as 0 < mu < 1."""
    links = formula.args
    return (
        formula.op == "and"
        and any(all(link.op in way for link in links) for way in (("<", "<="), (">", ">=")))
        and all(left.args[1] == right.args[0] for left, right in zip(links, links[1:], strict=False))
    )


def to_text(formula: Formula) -> str:
    op, args, name = formula.op, formula.args, formula.name
    if op in BINDERS:
        return f"{op}({to_text(args[0])}, ({_listed(args[1:])}))"
    if op in OPTIMIZERS and len(args) > 2:
        return f"{op}({to_text(args[0])}, ({_listed(args[1:])}))"
    if op in RELATIONS:
        return f" {op} ".join(_inside(arg, _SUM) for arg in args)
    if is_chain(formula):
        return to_text(args[0]) + "".join(f" {link.op} {to_text(link.args[1])}" for link in args[1:])
    match op:
        case "number" | "constant" | "symbol" | "array":
            return name
        case "true":
            return "True"
        case "defined":
            return to_text(as_named(formula))
        case "entry":
            return f"{name}[{_listed(args)}]"
        case "+":
            terms = (
                f" - {_inside(t.args[0], _PRODUCT)}" if t.op == "neg" else f" + {_inside(t, _PRODUCT)}"
                for t in args[1:]
            )
            return _inside(args[0], _NEGATIVE) + "".join(terms)
        case "neg":
            return "-" + _inside(args[0], _PRODUCT)
        case "*" | "/":
            first = _inside(args[0], _POWER if args[0].op == op == "*" else _PRODUCT)
            return op.join([first, *(_inside(arg, _POWER) for arg in args[1:])])
        case "**":
            return "**".join(_inside(arg, _ATOM) for arg in args)
        case "in":
            return f"{to_text(args[0])} in {{{_listed(args[1:])}}}"
        case "and" | "or":
            return f" {op} ".join(_inside(arg, _NOT) for arg in args)
        case "not":
            return "False" if args[0].op == "true" else f"not {_inside(args[0], _ATOM)}"
        case "Piecewise":
            cases = (f"({_listed(args[place : place + 2])})" for place in range(0, len(args), 2))
            return f"Piecewise({', '.join(cases)})"
        case "call" if name == "norm":
            term, *limits = args[0].args
            return f"{'sqnorm' if term.op == '**' else 'l1norm'}({term.args[0]}, ({_listed(tuple(limits))}))"
    return f"{name or op}({_listed(args)})"


def _listed(args: tuple[Formula, ...]) -> str:
    return ", ".join(map(to_text, args))


def _inside(formula: Formula, least: int) -> str:
    return to_text(formula) if _BINDING.get(formula.op, _ATOM) >= least else f"({to_text(formula)})"
