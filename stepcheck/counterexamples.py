"""A counterexample, in words that let a reader redo it."""

from stepcheck.claim import Claim
from stepcheck.display import Span, joined, maths, sentence
from stepcheck.formula.tree import Comparison, Entry, Formula, Number, Optimizer, Symbol, number
from stepcheck.refuter.counterexample import Counterexample


def told(found: Counterexample, claim: Claim, left: str, right: str) -> list[Span]:
    """`left` and `right` are what to call the two sides."""
    if entry := _entry(found, claim):
        left, right = f"{entry}{left}", f"that of {right}"
    values = _values(found, claim)
    start = sentence("With ", joined(values, last=", "), f", {left}") if values else left.capitalize()
    if isinstance(claim.lhs, Optimizer):
        zero, one = (Comparison("=", claim.lhs.parameters[0], number(n)) for n in (0, 1))
        model = sentence("Take a model with just two settings, ", zero, " and ", one, ".")
        return [model, sentence(start, " prefers the first setting, and ", right, " does not.")]
    setting = [sentence(str(found.setting[0]).lstrip(), *found.setting[1:])] if found.setting else []
    return [*setting, sentence(start, " is ", _value(found.lhs), f" and {right} is ", _value(found.rhs), ".")]


def _value(value: str | None) -> Span:
    if value is None:
        return sentence("undefined")
    if value.startswith("between "):
        return sentence("between ", joined(map(_value, value.split()[1::2])))
    digits, _, exponent = value.partition("e")
    return maths(rf"{digits} \times 10^{{{int(exponent)}}}" if exponent else value, value)


def _entry(found: Counterexample, claim: Claim) -> str:
    places = [str(found.values.get(place, 1)) for place in claim.entry]
    return f"entry {places[0] if len(places) == 1 else '(' + ', '.join(places) + ')'} of " if places else ""


def _values(found: Counterexample, claim: Claim) -> list[Span]:
    """Each value, with the entries of a declared array set as one matrix."""
    shapes = claim.shapes
    arrays: dict[Formula, dict[tuple[int, ...], Formula]] = {}
    rounded, said = set(found.rounded), dict[Formula, Span]()
    for unknown, value in found.values.items():
        if isinstance(unknown, Entry) and (shape := shapes.get(unknown.name)):
            own, places = unknown.args[: shape.own], unknown.args[shape.own :]
            whole: Formula = (Entry if own else Symbol)(unknown.name, *own)
            if all(isinstance(place, Number) and place.name != "0" for place in places):
                arrays.setdefault(whole, {})[tuple(int(place.name) for place in places)] = value
                rounded |= {whole} if unknown in rounded else set()
                said[whole] = Span()
                continue
        if unknown not in claim.entry:
            said[_shown(unknown)] = sentence(Comparison("=", _shown(unknown), value))
    for whole, entries in arrays.items():
        sizes = [found.values.get(size, size) for size in shapes[whole.name][:2]]
        said[whole] = _matrix(whole, entries, sizes, shapes[whole.name].rows == number(1))
    return [sentence(span, " (rounded)" * (unknown in rounded)) for unknown, span in said.items()]


def _shown(unknown: Formula) -> Formula:
    """Nobody named the end of a sum with no limits, or the outcome at which a random side is taken."""
    if unknown.name.startswith("#outcome"):
        _, draw, copy = unknown.name.split()
        return Entry("outcome", number(int(draw) + 1), *[Number(copy)] * (copy != "1"))
    return Symbol(f"last_{unknown.name[1:]}") if unknown.name.startswith("#") else unknown


def _matrix(
    name: Formula, entries: dict[tuple[int, ...], Formula], sizes: list[Formula], is_row: bool
) -> Span:
    """An entry that nothing reads may be anything, and is shown as 0."""
    cells = {((1, *at) if is_row else (*at, 1)[:2]): value for at, value in entries.items()}
    height, width = (
        max(int(size.name) if isinstance(size, Number) else 1, *(at[side] for at in cells))
        for side, size in enumerate(sizes)
    )
    rows = [[cells.get((i + 1, j + 1), number(0)) for j in range(width)] for i in range(height)]
    latex = r" \\ ".join(" & ".join(value.latex for value in row) for row in rows)
    texts = [", ".join(map(str, row)) for row in rows]
    text = ", ".join(texts if len(next(iter(entries))) == 1 else [f"[{row}]" for row in texts])
    return maths(rf"{name.latex} = \begin{{pmatrix}} {latex} \end{{pmatrix}}", f"{name} = [{text}]")
