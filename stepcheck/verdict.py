"""What the checker found, told so that a reader can act on it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from stepcheck.assumptions import preamble
from stepcheck.claim import Claim
from stepcheck.counterexamples import told
from stepcheck.display import Block, Shown, Span, code, equation, joined, sentence, strong
from stepcheck.formula.tree import Formula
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
        if self.counterexample and self.claim:
            said = told(self.counterexample, self.claim, left, right)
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
