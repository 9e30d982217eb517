"""The search: which points to try, and in what order."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import zip_longest
from typing import NamedTuple

from stepcheck.formula.traits import Relation
from stepcheck.formula.tree import Integral, find
from stepcheck.refuter.counterexample import Counterexample, Failure
from stepcheck.refuter.drawing import ORDINARY, STYLES
from stepcheck.refuter.edges import SIDES, Edge, edges_of, may_vanish
from stepcheck.refuter.intervals import ZERO, Arithmetic, near
from stepcheck.refuter.point import Move
from stepcheck.refuter.shrinking import shrunk
from stepcheck.refuter.trials import Trials

# Work, in units of about one operation on small fractions.
FIRST_LOOK, WITNESS, FULL_SEARCH, DESCENT, SHRINKING = 60_000, 100_000, 90_000, 40_000, 50_000
SECOND_LOOK = 3000
COARSE, FINE = 128, 2048  # bits
STRIPS = 48  # into which an integral is cut


class Probe(NamedTuple):
    style: str
    sizes: tuple[int, ...]
    edge: Edge | None = None
    side: Relation | None = None


PROBES = [
    Probe("negative", (1, 2)),
    Probe("zero", (1,)),
    Probe("mixed", (1,)),
    Probe("wide", (1, 2)),
    Probe("mixed", (4,)),
    Probe("small", (2,)),
    Probe("unit", (2,)),
    Probe("equal", (2,)),
    Probe("wide", (1,)),
    Probe("constants", (1, 2)),
    Probe("binary", (2, 3)),
]


class Search(Trials):
    def first_look(self) -> Counterexample | None:
        """Try one ordinary point that meets the givens."""
        self.work = FIRST_LOOK
        # A strict inequality most often fails at a tie, and the prover would take long to give up on it.
        ties = ("equal",) if self.claim.relation in ("<", ">") else ()
        for style in (*ties, *STYLES) if self.sides else ():
            if failure := self.run(self.urn.style(style, (2, 3)), Arithmetic(COARSE, self.work // 2)):
                return self._report(failure)
            if self.has_witness and style not in ties:
                return None
        self.work = WITNESS
        for turn, style in enumerate(STYLES * 4):
            if not self.has_witness:
                arithmetic = Arithmetic(COARSE, self.work // (4 if turn else 2), STRIPS)
                self.run(self.urn.style(style, (1, 2) if turn % 2 else (2, 3)), arithmetic, givens_only=True)
        return None

    def second_look(self) -> Counterexample | None:
        """Try the few points at which a false step most often fails. This follows every proof."""
        edges = [edge for edge in edges_of(self.claim) if may_vanish(edge[0], self.claim)]
        beside = [Probe("mixed", (1, 2), edge, side) for side in SIDES for edge in edges]
        probes = [each for pair in zip_longest(PROBES, beside) for each in pair if each]
        # What holds for sums may fail for a density that is narrow or tall.
        probes[:0] = [Probe("tiny", (1,)), Probe("large", (1,))] * bool(find(Integral, *self.sides))
        failure = self._probe(probes) if self.sides else None
        return self._report(failure) if failure else None

    def keep_looking(self) -> Counterexample | None:
        """Try special points of every kind, until the work allowed is spent."""
        failure = (self._survey() or self._descend()) if self.sides else None
        return self._report(failure) if failure else None

    def _probe(self, probes: Sequence[Probe]) -> Failure | None:
        """Each probe may spend a few times the work of an ordinary point, so a hard one starves no other."""
        self.work = FULL_SEARCH
        if failure := self.run(
            self.urn.style("positive", (2,)), Arithmetic(COARSE, FULL_SEARCH // 2, STRIPS)
        ):
            return failure
        usual = min(FULL_SEARCH - self.work, SECOND_LOOK)
        self.work = SECOND_LOOK + 8 * usual
        for style, sizes, edge, side in probes:
            if self.work < 0:
                break
            arithmetic = Arithmetic(COARSE, 600 + 3 * usual, STRIPS)
            if failure := self.run(self.urn.style(style, sizes), arithmetic, edge=edge, side=side):
                return failure
        return None

    def _survey(self) -> Failure | None:
        """Take each style in turn. Every other point is at or beside an edge."""
        self.work, random = FULL_SEARCH, self.urn.random
        random.shuffle(edges := edges_of(self.claim))
        large = {int(c) + more for c in self.urn.constants for more in (0, 1) if 3 < c < 1100}
        for turn in range(400):
            if self.work < 500:
                break
            edge = edges[turn // 2 % len(edges)] if edges and turn % 2 else None
            style = random.choice(ORDINARY) if edge else STYLES[turn // 2 % len(STYLES)]
            sizes = [1, 1, 2, 2, 3, 4]
            if turn % 14 == 4:
                sizes = [sorted(large | {5, 7})[-1 - turn // 14 % len(large | {5, 7})]]
            fine = turn % 23 == 6
            arithmetic = Arithmetic(FINE if fine else COARSE, min(self.work, FULL_SEARCH // 3), STRIPS)
            if failure := self.run(self.urn.style(style, sizes), arithmetic, edge=edge):
                return failure
        return None

    def _descend(self) -> Failure | None:
        """Narrow the margin of an inequality, by changing one number or one array at a time."""
        self.work, choice = DESCENT, self.urn.random.choice
        for turn in range(400 if self.has_witness and self.claim.relation != "=" else 0):
            draw = self.urn.style(choice(ORDINARY), (1, 2, 2))
            if turn % 80 == 79:
                self.closest = None  # the margin may only be fading away, far from any failure
            point, change = self.closest and self.closest[1], Move()
            if point and (cells := [cell for cell in point.values if not self.urn.is_size(cell)]):
                cell, other = choice(cells), near(point.values[choice(cells)])
                now, step = near(point.values[cell]), choice((1, -1)) * Fraction(1, choice((1, 2, 10)))
                value = choice((now * 10, now / 10, now * 2, now / 2, now + step, -now, other, other, ZERO))
                if not point.allows(cell, value):
                    continue
                array = [each for each in cells if each.key == cell.key and not each.partials]
                change = dict.fromkeys([cell] if cell.partials else choice(([cell], array)), value)
            if self.work < 500:
                break
            if failure := self.run(draw, Arithmetic(COARSE, self.work // 2), start=point, change=change):
                return failure
        return None

    def _report(self, failure: Failure) -> Counterexample:
        self.work = SHRINKING
        return shrunk(failure, self).written_out()
