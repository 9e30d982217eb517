"""`check_derivation`: a verdict for each step of a display that is pasted in whole."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any, overload

from stepcheck.deciding import decide
from stepcheck.display import Block, Shown, Span, code, equation, sentence, strong
from stepcheck.formula.abbreviations import read_head
from stepcheck.formula.limits import MAX_LENGTH
from stepcheck.formula.reading import Reader
from stepcheck.formula.traits import SIGNS
from stepcheck.formula.tree import Formula, FormulaError, Unknown
from stepcheck.rows import Line, chains_in
from stepcheck.verdict import Verdict

MAX_STEPS = 50
_ASSUMES = re.compile(r"[=<>≤≥∈]|\\(?:[lgn]eq?|in|sim)\b|\b(?:if|for|when|where|since|assum\w+|def\w*)\b")


class Verdicts(Shown, Sequence[Verdict]):
    """One verdict for each step, in order. It counts as true only if every step is proved."""

    def __init__(self) -> None:
        self._verdicts: list[Verdict] = []
        self._shown: list[tuple[Span | Block, Verdict | None]] = []

    @overload
    def __getitem__(self, place: int) -> Verdict: ...
    @overload
    def __getitem__(self, place: slice) -> list[Verdict]: ...
    def __getitem__(self, place: int | slice) -> Verdict | list[Verdict]:
        return self._verdicts[place]

    def __len__(self) -> int:
        return len(self._verdicts)

    def __bool__(self) -> bool:
        return all(self._verdicts)

    def _add(self, verdict: Verdict, typed: str) -> None:
        self._verdicts.append(verdict)
        heading = strong(f"Step {len(self)}.")
        self._shown.append((heading if verdict.claim else sentence(heading, " ", code(typed)), verdict))

    def layout(self) -> Block:
        content: list[Block | Span] = []
        said: set[str] = set()
        for heading, verdict in self._shown:
            content.append(heading)
            if verdict is not None:
                # An assumption that an earlier step has stated is not stated again.
                block = verdict.layout()
                assumed = {
                    part.text for part in block.content if isinstance(part, Block) and part.kind == "given"
                }
                content.append(
                    replace(block, content=[part for part in block.content if part.text not in said])
                )
                said |= assumed - {""}
        tally = f"{sum(map(bool, self))} of {len(self)} proved."
        return Block("given", [*content, strong(tally)])


def check_derivation(text: str, given: Any = ()) -> Verdicts:
    r"""Check each step of a whole display, of at most 50 steps.

    A line that cannot be read makes its steps undecided, with the reason, and the rest are still checked.
    A first line that is only a new name, as in ``L(w) = ...``, is a definition and no step.

    Args:
        text: LaTeX or text: ``align``, ``split``, ``a = b <= c``, or one line after another.
        given: Conditions and definitions that hold throughout, as for `check`.

    Returns:
        A sequence of verdicts, one for each step.

    Example:
        >>> import lossbook as lb
        >>> steps = lb.check_derivation(r"L &= (a + b)^2 \\ &= (a + b)(a + b) \\ &= a^2 + b^2")
        >>> [verdict.status for verdict in steps]
        ['proved', 'refuted']
    """
    if not isinstance(text, str):
        raise TypeError(f"check_derivation reads one text, but got {type(text).__name__}.")
    if len(text) > 5 * MAX_LENGTH:
        raise FormulaError(
            f"The text has {len(text)} characters, and the limit is {5 * MAX_LENGTH}. Split it."
        )
    chains = chains_in(text)
    if sum(len(chain) - 1 for chain in chains) > MAX_STEPS:
        raise FormulaError(f"A derivation may have at most {MAX_STEPS} steps. Split it.")
    display = _Display([line.text for chain in chains for line in chain], given)
    for chain in chains:
        display.check(chain)
    if not len(display.verdicts):
        raise FormulaError("There is no step to check. Give two lines or more, as in (a + b)^2 = a^2 + b^2.")
    return display.verdicts


class _Display:
    """The chains of one display. A name that one chain defines holds in those after it."""

    def __init__(self, texts: list[str], given: Any) -> None:
        self.texts = texts
        self.given = given if isinstance(given, str) or not hasattr(given, "__next__") else list(given)
        self.reader = Reader(texts, self.given)
        self.verdicts = Verdicts()
        self.define: dict[str, Formula] = {}
        self.seen: list[Formula] = []
        self.undefined: set[str] = set()  # names whose definitions could not be read or kept

    def check(self, chain: list[Line]) -> None:
        lines = [(line, self._read(line)) for line in chain]
        read = [formula for _, formula in lines if isinstance(formula, Formula)]
        name = self._name(chain)
        if name and not any(
            each.mentions([name.name]) for each in [*self.seen, *read[isinstance(lines[0][1], Formula) :]]
        ):
            self._define(name, chain[0].text, lines[1][1])
            lines = lines[1:]
        for (above, left), (line, right) in pairwise(lines):
            typed = f"{above.text.strip('$')} {line.relation} {line.text.strip('$')}"
            self.verdicts._add(self._verdict(left, line, right), typed)
        self.seen += read

    def _name(self, chain: list[Line]) -> Formula | None:
        """The first line, if it may be a name for the second."""
        if not chain[1:] or chain[1].relation not in ("=", ":="):
            return None
        name = self._read(chain[0])
        if isinstance(name, str):  # as E(w) is, whose E would be an expectation
            with suppress(FormulaError):
                return read_head(chain[0].text) if chain[1].relation == ":=" else None
        is_given = isinstance(name, Formula) and any(
            each.mentions([name.name]) for each in self.reader.givens
        )
        return name if isinstance(name, Unknown) and not is_given else None

    def _define(self, name: Formula, head: str, body: Formula | str) -> None:
        self.undefined.add(name.name)
        if isinstance(body, Formula):
            self.verdicts._shown += [(strong("Definition."), None), (equation(name, "=", body), None)]
            with suppress(FormulaError):
                self.reader = Reader(self.texts, self.given, define={**self.define, head: body})
                self.define[head] = body
                self.undefined.remove(name.name)

    def _read(self, line: Line) -> Formula | str:
        """A formula, or why there is none."""
        try:
            return line.fault or self.reader.term(line.text)
        except FormulaError as error:
            return str(error).partition("\n")[0]

    def _verdict(self, left: Formula | str, line: Line, right: Formula | str) -> Verdict:
        if isinstance(left, str) or isinstance(right, str):
            which, fault = ("left", left) if isinstance(left, str) else ("right", right)
            return Verdict(
                "undecided", None, None, None, reason=f"The {which} side could not be read. {fault}"
            )

        def undecided(reason: str) -> Verdict:
            return Verdict("undecided", left, right, None, reason=reason)

        if line.relation not in SIGNS or line.relation == "!=":
            return undecided(f"Only =, <, ≤, > and ≥ can be checked, and this step has {line.relation}.")
        try:
            self.reader.settle([left, right])
            verdict = decide(left, right, self.reader.givens, line.relation)
        except FormulaError as error:
            return undecided(str(error).partition("\n")[0])
        if verdict.status == "refuted" and (doubt := self._doubt(left, line, right)):
            return replace(verdict, status="undecided", counterexample=None, reason=doubt)
        return verdict

    def _doubt(self, left: Formula, line: Line, right: Formula) -> str:
        """Why a step that is false as it stands may not be meant as it stands."""
        if _ASSUMES.search(line.remark):
            return (
                "It is false as it stands, but a remark assumes nothing. Put any condition among the givens."
            )
        for side, other in ((left, right), (right, left)):
            is_name = line.relation == "=" and isinstance(side, Unknown) and not other.mentions([side.name])
            for name in (
                [side.name] if is_name and not isinstance(other, Unknown) and self._is_once(side) else []
            ):
                return f"If this defines {name}, put it among the givens with :=. As a claim it is false."
            for name in filter(lambda name: side.mentions([name]), sorted(self.undefined)):
                return f"The definition of {name} could not be used. Put it among the givens with :=."
        return ""

    def _is_once(self, name: Formula) -> bool:
        """Whether no other line holds this name."""
        lines = (self._read(Line("", text)) for text in self.texts)
        return sum(isinstance(line, Formula) and line.mentions([name.name]) for line in lines) == 1
