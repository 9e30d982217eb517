"""The context that proofs run in. It joins the normal form, the signs and the learning of facts."""

from collections.abc import Iterable

from sympy import Expr

from stepcheck.formula.traits import ANY, Signs
from stepcheck.prover.context import Choice, Context, Fact
from stepcheck.prover.learning import with_facts
from stepcheck.prover.lookup import rewritten
from stepcheck.prover.normal import normal_form
from stepcheck.prover.signs import signs_of


class Reasoner(Context):
    def normal(self, term: Expr) -> Expr:
        return term if term.is_Rational else self.recall(normal_form, term)

    def signs(self, term: Expr) -> Signs:
        return signs_of(self, term) if term.is_Rational else self.recall(signs_of, term, meanwhile=ANY)

    def rewritten(self, atom: Expr) -> Expr:
        return rewritten(self, atom)

    def assume(
        self, facts: Iterable[Fact], choices: Iterable[Choice] = (), cuts: Iterable[Expr] = ()
    ) -> Context:
        return with_facts(self, tuple(facts), tuple(choices), tuple(cuts))
