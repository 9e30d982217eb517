"""An author's own names: `let` is written out silently, and `define` stays visible."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import chain, count
from operator import is_not

from stepcheck.formula.grammar import Parser
from stepcheck.formula.limits import MAX_NODES, TOO_LARGE, checked_size
from stepcheck.formula.tokens import tokenize
from stepcheck.formula.tree import BINDERS, OPTIMIZERS, UNKNOWNS, Formula, FormulaError, Key, symbol
from stepcheck.formula.validation import validate_typing

Names = Mapping[str, str | Formula] | None
MAX_NAMES = 100


class Abbreviations:
    """A table of names. Each may use any other, so long as none leads back to itself."""

    def __init__(self, entries: tuple[tuple[str, str | Formula, bool], ...]) -> None:
        heads = [_head(head) for head, _, _ in entries]
        self.names = frozenset(head.name for head in heads)
        self.table: dict[Key, tuple[Formula, Formula, bool]] = {}
        waiting = {}
        for head, (_, body, visible) in zip(heads, entries, strict=True):
            if head.key in waiting:
                raise FormulaError(f"{head} is defined twice. Remove one, or rename it.")
            body = _body(head, body, self.names | _parameters(head))
            waiting[head.key] = head, body, visible, {use.key for use in body.free(_parameters(head))}
        self.unknowns = {key for *_, uses in waiting.values() for key in uses}
        while waiting:
            ready = [key for key, (*_, uses) in waiting.items() if uses.isdisjoint(waiting)]
            if not ready:
                names = ", ".join(name for _, name, _ in waiting)
                raise FormulaError(f"A name is defined in terms of itself. Check {names}.")
            for key in ready:
                head, body, visible, _ = waiting.pop(key)
                self.table[key] = head, self.expand(body, _parameters(head)), visible

    def expand(self, formula: Formula, bound: frozenset[str] = frozenset()) -> Formula:
        if not self.table:
            return formula
        expanded = self._expand(formula, bound, [])
        checked_size(expanded)
        shapes = {(op, name): head for (op, name, _), (head, _, _) in self.table.items()}
        for use in expanded.free(bound):
            misused = (use.op, use.name) in shapes and (use.key in self.table or use.key not in self.unknowns)
            if misused and use.name not in bound:
                raise FormulaError(
                    f"{use.name} is defined as {shapes[use.op, use.name]}. Use it in that form."
                )
            handed = use.args if use.op == "apply" else ()
            for arg in handed:
                if arg.op == "symbol" and ("entry", arg.name) in shapes and arg.name not in bound:
                    raise FormulaError(f"{arg.name} is defined entry by entry. Hand {use.name} its entries.")
        return expanded

    def _expand(self, node: Formula, bound: frozenset[str], sizes: list[int]) -> Formula:
        if node.op == "defined":
            return node
        args: list[Formula] = []
        for place, arg in enumerate(node.args):
            binds = node.op in BINDERS and place < 2
            new = self._expand(arg, bound | {node.args[1].name} if binds else bound, sizes)
            # The author wrote no brackets around an abbreviation, so a sum joins the sum that it is in.
            args += new.args if node.op == new.op == "+" != arg.op else [new]
        if node.key not in self.table or (node.op == "symbol" and node.name in bound):
            return node.with_args(*args) if any(map(is_not, args, node.args)) else node
        head, body, visible = self.table[node.key]
        checked_size(node.with_args(*args))
        result = substitute(body, {name.name: arg for name, arg in zip(head.args, args, strict=True)})
        if visible:
            result = Formula("defined", (result, *args), node.name, definition=Formula("=", (head, body)))
        sizes.append(checked_size(result))
        if sum(sizes) > 10 * MAX_NODES:
            raise FormulaError(TOO_LARGE)
        return result


def abbreviations(let: Names, define: Names) -> Abbreviations:
    entries = []
    for names, visible in ((let or {}, False), (define or {}, True)):
        if not isinstance(names, Mapping):
            raise TypeError('let and define are dictionaries, such as {"m": "mu(x[i], theta)"}.')
        for head, body in names.items():
            if not isinstance(head, str) or not isinstance(body, str | Formula):
                raise TypeError(f'Give {head} and its meaning as text, as in {{"m": "mu(x[i], theta)"}}.')
            entries.append((head, body, visible))
    if len(entries) > MAX_NAMES:
        raise FormulaError(f"There may be at most {MAX_NAMES} abbreviations. Leave out those not in use.")
    return _table(tuple(entries))


# A derivation reads each of its lines with the same table.
_table = lru_cache(maxsize=32)(Abbreviations)


def substitute(formula: Formula, values: Mapping[str, Formula]) -> Formula:
    """Put values in place of names, renaming any bound variable that would capture one."""
    if not values:
        return formula
    if formula.op == "symbol":
        return values.get(formula.name, formula)
    if formula.op in BINDERS:
        body, index, *limits = formula.args
        used = _names(body)
        inside = {name: value for name, value in values.items() if name != index.name and name in used}
        if index.name in (arriving := _names(*inside.values())):
            spare = chain("jlmn", (f"{index.name}{number}" for number in count(1)))
            index = symbol(next(name for name in spare if name not in used | arriving))
            inside[formula.args[1].name] = index
        return formula.with_args(
            substitute(body, inside), index, *(substitute(end, values) for end in limits)
        )
    if formula.definition is not None:
        head, body = formula.definition.args
        if (_names(body) - _parameters(head)) & {name for name in values if values[name] != symbol(name)}:
            # The name would no longer mean what its definition says.
            return substitute(formula.args[0], values)
    if formula.op in ("Derivative", *OPTIMIZERS):
        for name in {variable.name for variable in formula.args[1:]} & values.keys():
            others = (values.get(other, symbol(other)) for other in _names(formula.args[0]) - {name})
            if values[name].name in _names(*others):
                raise FormulaError(
                    f"{values[name]} cannot stand for {name}: the {formula.op} already holds it."
                )
    args = tuple(substitute(arg, values) for arg in formula.args)
    if formula.op in UNKNOWNS and formula.name in values:
        whole = values[formula.name]
        if whole.op != "symbol" and not whole.op == formula.op == "entry":
            raise FormulaError(f"The definition uses {formula}, so {formula.name} must be given as a name.")
        return replace(whole, op=formula.op, args=whole.args + args)
    return formula.with_args(*args)


def _names(*formulas: Formula) -> set[str]:
    return {use.name for formula in formulas for use in formula.free()}


def _parameters(head: Formula) -> frozenset[str]:
    return frozenset(arg.name for arg in head.args)


def _head(text: str) -> Formula:
    first, second, *_ = tokenize(text) * 2
    # Alone, mu_i is an entry like any other. Any other name is taken as it is typed.
    found = Parser(text, [first.text] if second.kind != "end" or "_" not in first.text else []).formulas()
    if len(found) == 1 and found[0].op in UNKNOWNS:
        head = found[0]
        if all(arg.op == "symbol" for arg in head.args) and len(_parameters(head)) == len(head.args):
            return head
    raise FormulaError(f"{text!r} cannot be defined. Use a name such as m, mu[i] or gauss(t, m).")


def _body(head: Formula, body: str | Formula, own: frozenset[str]) -> Formula:
    if isinstance(body, Formula):
        checked_size(body)
        return body
    parser = Parser(body, own)
    found = parser.formulas()
    if len(found) != 1:
        raise FormulaError(f"{head} must stand for one formula.")
    validate_typing(found[0], parser.error)
    return found[0]
