"""Read conditions: comparisons, sets, shapes, laws, phrases such as "is symmetric", and "for all"."""

import re
from collections.abc import Callable, Sequence
from typing import cast

from stepcheck.formula import traits, tree
from stepcheck.formula.limits import checked_size
from stepcheck.formula.syntax import averages, calls
from stepcheck.formula.syntax.calls import Group
from stepcheck.formula.syntax.cursor import NOT, OR, RANGE, SUM, Cursor
from stepcheck.formula.syntax.operators import script
from stepcheck.formula.syntax.tokens import Token
from stepcheck.formula.traits import Relation
from stepcheck.formula.tree import And, Comparison, Formula, Number, OutOfReach, Symbol, Unknown, combined

SIGNS = (*traits.SIGNS, "in", "not", "is", "~", "⊥", "≻", "⪰")
_ZERO = Number("0")
_TYPES = {"ℝ": tree.Real, "ℤ": tree.Whole, "ℕ": tree.Natural}
_QUALITIES: dict[str, Callable[[Formula], Formula]] = {
    "positive.semi-?definite": tree.Semidefinite,
    "positive.definite": tree.Definite,
    "non-?negative": lambda value: Comparison(">=", value, _ZERO),
    "non-?zero": lambda value: Comparison("!=", value, _ZERO),
    "positive": lambda value: Comparison(">", value, _ZERO),
    "negative": lambda value: Comparison("<", value, _ZERO),
    "symmetric": lambda value: Comparison("=", value, tree.Transpose(value)),
    "invertible|non-?singular": lambda value: Comparison("!=", tree.Call("det", value), _ZERO),
    "integer|whole": tree.Whole,
    "natural": tree.Natural,
    "real": tree.Real,
    "independent": tree.Independent,
}
_KNOWN = "positive, negative, nonzero, real, an integer, symmetric, invertible or positive definite"
_QUALITY = re.compile("|".join(f"({pattern})" for pattern in _QUALITIES))


def comparisons(reader: Cursor, left: Formula) -> Formula:
    if calls.is_range(left) and _are_ends(*left.args):  # x_1, ..., x_n > 0
        entry, (lower, upper) = left.args[0].with_args(Symbol("i")), (end.args[0] for end in left.args)
        return tree.ForAll(comparisons(reader, entry), Symbol("i"), lower, upper)
    links: list[Formula] = []
    while token := reader.take(*SIGNS):
        if token.kind in traits.SIGNS:
            right = _right_side(reader)
            links.append(Comparison(cast(Relation, token.kind), left, right))
            left = right
        elif token.kind == "not":
            if not reader.take("in"):
                raise reader.error(token, "Join two conditions as in `x > 0 and not y > 0`.")
            links.append(tree.Not(_membership(reader, token, left)))
        else:
            links.append(reader.placed(token, _statement(reader, token, left)))
    return combined(And, links)


def _are_ends(first: Formula, last: Formula) -> bool:
    return isinstance(first, tree.Entry) and first.key == last.key and len(first.args) == 1


def _right_side(reader: Cursor) -> Formula:
    if reader.sees("number", ",", "number", "dots"):  # 1, 2, ..., N
        first, second = reader.next.text, reader.tokens[reader.at + 2].text
        if first.isdigit() and second == str(int(first) + 1):
            reader.at += 4
            return Group("range", Number(first), reader.expression(SUM))
    return reader.expression(RANGE)


def _statement(reader: Cursor, token: Token, left: Formula) -> Formula:
    if token.kind == "in":
        return _membership(reader, token, left)
    if token.kind == "~":
        drawn = averages.drawn(reader, token, left)
        reader.at += reader.sees(",", "iid")
        return tree.Sampled(*drawn.args) if reader.take("iid") else drawn
    if token.kind == "⊥":
        return tree.Independent(left, reader.expression(SUM))
    if token.kind == "is":
        makers = list(_QUALITIES.values())
        found = [makers[(match.lastindex or 0) - 1](left) for match in _QUALITY.finditer(token.text)]
        if not found:
            raise reader.error(token, f"A name can be said to be {_KNOWN}, and two to be independent.")
        return combined(And, found)
    right = reader.expression(SUM)
    matrix = left if right == _ZERO else tree.difference(left, right)
    return (tree.Definite if token.kind == "≻" else tree.Semidefinite)(matrix)


def _membership(reader: Cursor, token: Token, value: Formula) -> Formula:
    if numbers := reader.take("numbers"):
        return _typed(reader, numbers, value)
    if opening := reader.take("(", "["):
        ends = [reader.expression(SUM), *([reader.expression(SUM)] if reader.take(",") else [])]
        if opening.kind == "[" and not ends[1:] and reader.take("]"):  # k ∈ [K]
            return Comparison("=", value, Group("range", Number("1"), *ends))
        if not (closing := reader.take(")", "]")) or not ends[1:]:
            raise reader.error(opening, calls.SETS)
        signs: list[Relation] = ["<" if each.kind in "()" else "<=" for each in (opening, closing)]
        if not reader.sees("**"):
            return calls.between(value, ends, signs)
    elif opening := reader.take("{"):
        options = [] if reader.sees("}") else [_right_side(reader)]
        reader.take(",")
        options += reader.listed(opening)
        if not reader.sees("**"):
            is_range = len(options) == 1 and calls.is_range(options[0])
            return _within(reader, token, value, options[0] if is_range else Group("set", *options))
    else:
        return _within(reader, token, value, _right_side(reader))
    advice = "Give a vector its shape and its entries their range, as in `p in R^K and p[k] > 0`."
    raise reader.error(token, advice)


def _within(reader: Cursor, token: Token, value: Formula, values: Formula) -> Formula:
    if calls.is_range(values):
        return Comparison("=", value, values)
    return reader.call(token, "Contains", [value, values])


def _typed(reader: Cursor, numbers: Token, value: Formula) -> Formula:
    """Read what follows ℝ: perhaps a sign, as in ℝ_{>0}, or sizes."""
    kind = _TYPES[numbers.text]
    if reader.sees("_{") and reader.tokens[reader.at + 1].kind in traits.SIGNS:
        opening, relation = reader.pop(), cast(Relation, reader.pop().kind)
        return And(kind(value), Comparison(relation, value, reader.single(opening)))
    mark = "".join(token.text for token in reader.tokens[reader.at : reader.at + 4])
    if kind is not tree.Real and (match := re.match(r"_\{([0+])\}|\^\{\+\}", mark)):  # ℕ_0 and ℤ^+
        reader.at += 3 if match[1] else 4
        return And(tree.Whole(value), Comparison(">=", value, _ZERO if match[1] == "0" else Number("1")))
    if reader.sees("_{") or re.match(r"\^\{?\+", mark):
        raise reader.unclear(numbers, "x > 0", "x >= 0")
    sizes = script(reader)
    return kind(value, *(calls.members(sizes) or [sizes] if sizes else []))


def cases(reader: Cursor, opening: Token) -> Formula:
    parts: list[Formula] = []
    outer, reader.closer = reader.closer, ""
    while not reader.take("end cases"):
        value = reader.expression(SUM)
        while reader.take(",", "&", "if", "for"):
            pass
        is_else = reader.tokens[reader.at - 1].text == "else" and not reader.starts_factor()
        is_rest = is_else or reader.take("otherwise")
        parts.append(Group("tuple", value, tree.TRUE if is_rest else reader.expression(OR)))
        reader.take(",", ".")
        if not reader.take("row"):
            reader.close(opening)
            break
    reader.closer = outer
    return reader.call(opening, "Piecewise", parts)


def clauses(reader: Cursor) -> list[Formula]:
    """Read formulas with commas between them, and perhaps a "for all" at either end. A ; ends that."""
    found: list[Formula] = []
    heads = _quantifiers(reader, leading=True) if reader.sees("for") else []
    while not reader.sees("end") and not (found and reader.sees("for")):
        found.append(reader.expression(OR))
        if not reader.take(",") and reader.next.kind not in ("end", "for"):
            raise reader.stray()
    found = _shared(reader, found)
    if found[1:] and tree.relation_of(found[-1]) == "!=" and _tells_apart(found[-1], found[-2]):
        found.pop()
    if reader.sees("for") and not all(isinstance(each, tree.Condition) for each in found):
        raise reader.stray()
    heads += _quantifiers(reader, leading=False) if reader.sees("for") else []
    if not reader.sees("end") and reader.tokens[reader.at - 1].text != ";":
        raise reader.stray()
    # After a condition on x_i, "i = 1, ..., N" says which entries are meant.
    while found[1:] and _is_counted(found[-1]) and found[-1].args[0] in _subscripts(found[:-1]):
        heads.insert(0, found.pop())
    for head in reversed(heads):
        found = _for_all(reader, head, found)
    return [_with_ranges(each) for each in found]


def _tells_apart(unequal: Formula, condition: Formula) -> bool:
    """X_i ⊥ X_j speaks of two different entries, so i ≠ j adds nothing to it."""
    one_family = isinstance(condition, tree.Independent) and condition.args[0].key == condition.args[1].key
    return one_family and _subscripts([condition]) == set(unequal.args)


def _is_counted(formula: Formula) -> bool:
    return tree.relation_of(formula) == "=" and calls.is_range(formula.args[1])


def _subscripts(conditions: Sequence[Formula]) -> set[Formula]:
    return {place for entry in tree.find(tree.Entry, *conditions) for place in entry.args}


def _with_ranges(formula: Formula) -> Formula:
    """By itself, k = 1..K says that k is one of those whole numbers."""
    if not _is_counted(formula):
        return formula
    index, (lower, upper) = formula.args[0], formula.args[1].args
    return And(tree.Whole(index), Comparison("<=", lower, index), Comparison("<=", index, upper))


def _quantifiers(reader: Cursor, leading: bool) -> list[Formula]:
    heads: list[Formula] = []
    while reader.take("for") or heads:
        # In ∀i x_i > 0, nothing parts the index from the condition.
        is_bare = leading and reader.sees("name") and reader.tokens[reader.at + 1].kind not in (*SIGNS, "_{")
        heads.append(Symbol(reader.pop().text) if is_bare else reader.expression(NOT))
        goes_on = reader.take(",", "and", ":")
        is_index = reader.sees("name") and reader.tokens[reader.at + 1].kind in (",", ":")
        if goes_on and goes_on.text == ";" and not leading:
            break
        if not (reader.sees("for") or (goes_on and goes_on.kind != ":" and (is_index or not leading))):
            break
    return _shared(reader, heads)


def _for_all(reader: Cursor, head: Formula, conditions: list[Formula]) -> list[Formula]:
    if tree.relation_of(head) == "!=" and conditions and _tells_apart(head, conditions[-1]):
        return conditions
    index, *limits = calls.span(head) or (head.args if type(head) is tree.Real and not head.sizes else [head])
    if not isinstance(index, Symbol):
        advice = "Write `x[i] > 0 for all i` or `x[i] > 0 for all i in 1..N`."
        raise reader.error(head, f"Only a name or a range can follow here. {advice}", OutOfReach)
    # A defined name may hide the index.
    meant = [each for each in conditions if index in each.free() or each.mentions(reader.usage.own)]
    return [
        tree.ForAll(each, index, *limits) if each in (meant or conditions) else each for each in conditions
    ]


def _shared(reader: Cursor, items: Sequence[Formula]) -> list[Formula]:
    """Let names share what is said of the last of them, as in a, b > 0 and "X and Y are independent"."""
    found: list[Formula] = []
    waiting: list[Formula] = []
    for item in items:
        if isinstance(item, Unknown):
            waiting.append(item)
            continue
        checked_size(said := item)
        has_subjects = isinstance(item, And) and isinstance(item.args[0], Unknown)
        if has_subjects and "is" in reader.tokens.kinds(0, reader.at):
            waiting, said = [*waiting, *item.args[:-1]], item.args[-1]
        if isinstance(said, tree.Independent) and len(said.args) + len(waiting) * (len(said.args) == 1) != 2:
            raise reader.error(said, "Say it of two at a time, as in `independent(X, Y)` or `X[i] ~ p iid`.")
        if isinstance(said, tree.Independent) and len(said.args) == 1:
            found.append(tree.Independent(*waiting, *said.args))
        elif waiting and (subject := _subject(said)):
            if isinstance(said, tree.Drawn):
                raise reader.unclear(reader.tokens[0], "(X, Y) ~ p", "X ~ p and Y ~ p")
            found += [*(said.swapped({subject: name}) for name in waiting), said]
        else:
            found += [*waiting, item]
        waiting = []
        if found[1:] and _may_be_one_chain(*found[-2:]):
            raise reader.unclear(reader.tokens[0], "0 < a < 1 and 0 < b < 1", "a > 0 and b < 1")
    return found + waiting


def _subject(condition: Formula) -> Formula | None:
    """The one name that a condition is about, and starts with."""
    parts = condition.args if isinstance(condition, And) else [condition]
    first = next((part for part in condition.walk() if isinstance(part, Unknown)), None)
    is_open = isinstance(condition, tree.Condition) and not isinstance(condition, tree.Or | tree.Not)
    is_whole = all(first in part.args or any(first in arg.args for arg in part.args) for part in parts)
    left = condition.left if isinstance(condition, Comparison) else condition
    starts = left in (condition, first) or tree.is_call(left, "det")
    if isinstance(condition, tree.Drawn):
        return condition.variables[0]
    return first if is_open and is_whole and starts else None


def _may_be_one_chain(first: Formula, second: Formula) -> bool:
    """As in 0 < a, b < 1."""
    if not {tree.relation_of(first), tree.relation_of(second)} <= {"<", "<="}:
        return False
    (low, one), (other, high) = first.args, second.args
    are_names = isinstance(one, Unknown) and isinstance(other, Unknown) and one != other
    return are_names and not any(low.free()) and not any(high.free())
