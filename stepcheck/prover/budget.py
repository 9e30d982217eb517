"""What all the cases of one proof share: the work done so far, and the rules that are in use."""

from dataclasses import dataclass

from stepcheck.prover.rules import RULES

BUDGET = 50_000
DEEPEST = 70
LARGEST_TERM = 6000
BITS = {name: 1 << place for place, name in enumerate(name for group in RULES.values() for name in group)}


class Exhausted(Exception):
    """The budget is spent. It counts work, not time, so every machine stops at the same place."""


@dataclass
class Ledger:
    work: int = 0
    depth: int = 0
    used: int = 0  # one bit for each rule, so that an attempt that fails can take its rules back

    @property
    def rules(self) -> tuple[str, ...]:
        return tuple(name for name, bit in BITS.items() if self.used & bit)

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > BUDGET:
            raise Exhausted

    def use(self, rule: str) -> None:
        self.used |= BITS[rule]

    def allows(self, rule: str, side_condition: bool) -> bool:
        if side_condition:
            self.used |= BITS[rule]
        return side_condition
