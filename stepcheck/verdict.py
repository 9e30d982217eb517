"""What the checker found, told so that a reader can act on it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from stepcheck.assumptions import preamble
from stepcheck.claim import Claim
from stepcheck.display import Block, Shown, Span, code, equation, joined, maths, sentence, strong
from stepcheck.formula.tree import Comparison, Entry, Formula, Number, Optimizer, Symbol, number
from stepcheck.refuter.counterexample import Counterexample


@dataclass(frozen=True, repr=False, eq=False)
class Verdict(Shown):
    """The result of checking one step. It counts as true only if the step is proved.

    - `status` is "proved", "refuted" or "undecided".
    - `counterexample`, for a refuted step, has the `values` that break it, and `lhs` and `rhs` there.
    - `rules`, for a proved step, names the rules that the proof used.
    - `reason`, for an undecided step, says why it is so.
    """

    status: Literal["proved", "refuted", "undecided"]
    lhs: Formula | None  # These three are None for SymPy objects that the checker cannot read.
    rhs: Formula | None
    claim: Claim | None
    counterexample: Counterexample | None = None
    rules: tuple[str, ...] = ()
    reason: str = ""
    find_needs: Callable[[], tuple[Formula, ...]] = tuple

    def __bool__(self) -> bool:
        return self.status == "proved"

    @cached_property
    def needs(self) -> tuple[Formula, ...]:
        """Conditions that would make the step provable. They are looked for on first use."""
        return () if self else tuple(self.find_needs())

    def expect(self, status: str) -> Verdict:
        """Return this verdict, or raise `StepError` if its status is another, which stops a book's build."""
        if status not in ("proved", "refuted", "undecided"):
            raise ValueError(f'A status is "proved", "refuted" or "undecided", not {status!r}.')
        if status != self.status:
            raise StepError(f"This step was expected to be {status}.\n{self}", self)
        return self

    def explanation(
        self, left: str = "the left side", right: str = "the right side", needs: bool = True
    ) -> Span:
        """Why the step is not proved, and what would mend it."""
        said = [sentence(self.reason)] if self.reason else []
        if found := self.counterexample:
            values, entry = _values(found, self.claim), _entry(found, self.claim)
            left, right = f"{entry}{left}", f"that of {right}" if entry else right
            start = sentence("With ", joined(values, last=", "), f", {left}") if values else left.capitalize()
            setting = [sentence(str(found.setting[0]).lstrip(), *found.setting[1:])] if found.setting else []
            said = [
                *setting,
                sentence(start, " is ", _value(found.lhs), f" and {right} is ", _value(found.rhs), "."),
            ]
            if isinstance(self.lhs, Optimizer):
                zero, one = (Comparison("=", self.lhs.parameters[0], number(n)) for n in (0, 1))
                model = sentence("Take a model with just two settings, ", zero, " and ", one, ".")
                said = [model, sentence(start, " prefers the first setting, and ", right, " does not.")]
        if needs and self.needs:
            said.append(sentence("This needs ", joined(self.needs), "."))
        return joined(said, " ", " ") if said else Span()

    def layout(self) -> Block:
        heading = sentence(
            strong(f"{self.status.capitalize()}."), " " if not self else "", self.explanation()
        )
        content: list[Block | Span] = [heading]
        if self.claim and self.lhs and self.rhs:
            sides = [self.lhs, self.rhs]
            defined, assumed = (
                Block("given", [part]) for part in preamble([self.claim], sides, sides).content
            )
            content = [defined, equation(self.lhs, self.claim.relation, self.rhs), heading, assumed]
        if self.rules:
            content.append(Block("rules", [joined(map(code, self.rules), last=", ")], summary="Rules used"))
        return Block("verdict", content, state=self.status)


class StepError(ValueError):
    """A step did not get the verdict that its author claimed. `verdict` is the one that it got."""

    def __init__(self, message: str, verdict: Verdict) -> None:
        super().__init__(message)
        self.verdict = verdict


def _value(value: str | None) -> Span:
    if value is None:
        return sentence("undefined")
    if value.startswith("between "):
        return sentence("between ", joined(map(_value, value.split()[1::2])))
    digits, _, exponent = value.partition("e")
    return maths(rf"{digits} \times 10^{{{int(exponent)}}}" if exponent else value, value)


def _entry(found: Counterexample, claim: Claim | None) -> str:
    places = [str(found.values.get(place, 1)) for place in (claim.entry if claim else ())]
    return f"entry {places[0] if len(places) == 1 else '(' + ', '.join(places) + ')'} of " if places else ""


def _values(found: Counterexample, claim: Claim | None) -> list[Span]:
    """Each value, with the entries of a declared array set as one matrix."""
    shapes = claim.shapes if claim else {}
    arrays: dict[Formula, dict[tuple[int, ...], Formula]] = {}
    rounded, said = set(found.rounded), dict[Formula, Span]()
    for unknown, value in found.values.items():
        if isinstance(unknown, Entry) and (shape := shapes.get(unknown.name)):
            own, places = unknown.args[: shape.own], unknown.args[shape.own :]
            whole = (Entry if own else Symbol)(unknown.name, *own)
            if all(isinstance(place, Number) and place.name != "0" for place in places):
                arrays.setdefault(whole, {})[tuple(int(place.name) for place in places)] = value
                rounded |= {whole} if unknown in rounded else set()
                said[whole] = Span()
                continue
        if unknown not in (claim.entry if claim else ()):
            said[_shown(unknown)] = sentence(Comparison("=", _shown(unknown), value))
    for whole, entries in arrays.items():
        sizes = [found.values.get(size, size) for size in shapes[whole.name][:2]]
        said[whole] = _matrix(whole, entries, sizes, shapes[whole.name].rows == number(1))
    return [sentence(span, " (rounded)" * (unknown in rounded)) for unknown, span in said.items()]


def _shown(unknown: Formula) -> Formula:
    """A sum with no limits ends at a size that nobody named."""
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
