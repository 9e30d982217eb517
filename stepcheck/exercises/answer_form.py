"""What makes a true formula an answer: general rules about its form."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from stepcheck.display import Span, code, joined, sentence
from stepcheck.formula.definitions import as_shown
from stepcheck.formula.functions import ARITY
from stepcheck.formula.limits import MAX_NODES
from stepcheck.formula.tree import Binder, Constant, Formula, Optimizer, OutOfReach, Power, Unknown, find

_KINDS = {"*": "product", "Product": "product", "+": "sum", "Sum": "sum", "/": "quotient", "**": "power"}
_WORDS = {
    "Product": "product sign",
    "Sum": "summation sign",
    "Integral": "integral",
    "Derivative": "derivative",
}
# If the model answer gets rid of one of these, that was the work, and every answer must do it.
_WORK = ("Product", "Sum", "Integral", "Derivative", "argmax", "argmin", "log of exp", "exp of log")


@dataclass(frozen=True)
class Form:
    uses: Sequence[Formula]  # the unknowns that an answer may hold
    without: Sequence[str]  # the features that must be gone
    outside: Sequence[str]  # the names that no sum, product or integral may hold
    longest: int

    @staticmethod
    def between(
        question: Formula,
        model: Formula,
        uses: Sequence[Formula],
        without: Sequence[str],
        outside: Sequence[str],
        shown: bool,
    ) -> Form:
        """An author's rules, completed so that the model answer meets them and the question does not."""
        before, after = _features(as_shown(question)), _features(as_shown(model))
        known = {*ARITY, *_KINDS.values(), *before, *after}
        for rule in [*without, *outside]:
            if not known.issuperset(rule.split(" of ", 1)):
                raise ValueError(
                    f"{rule!r} names nothing. Name a symbol, a function, a sum, product, quotient or power, "
                    'as in "beta", "exp" or "log of product".'
                )
        gone = [feature for feature in _WORK if feature in before - after]
        asked, answered = _size(as_shown(question)), _size(as_shown(model))
        uses = uses or list(symbols_in(model))
        form = Form(uses, list(dict.fromkeys([*gone, *without])), outside, longest=2 * answered + 4)
        if not replace(form, longest=asked).fault(question):
            form = replace(form, longest=min(form.longest, (asked + answered) // 2))
        if fault := replace(form, longest=answered).fault(model):
            raise ValueError(f"The model answer {model} breaks a rule of its own exercise: {fault.text}")
        if not shown:  # A word problem shows no formula to shorten or to repeat.
            return replace(form, longest=MAX_NODES)
        if not form.fault(question) or form.fault(model):
            raise ValueError(
                f"The question {question} would pass as its own answer. Say what must change, "
                'with without=["log of product"], outside=["beta"] or uses=[...].'
            )
        return form

    def fault(self, answer: Formula) -> Span | None:
        """The first rule that an answer breaks, as a request."""
        answer = as_shown(answer)
        present = _features(answer)
        if feature := next((feature for feature in self.without if feature in present), None):
            return sentence("Write it with no ", _described(feature), ".")
        if stray := self.stray(answer):
            return sentence("Write it without ", stray, ".")
        for node in find(Binder, answer):
            for use in node.body.free():
                if use.name in self.outside:
                    return sentence("Move ", use, f" outside the {node.word.lower()}.")
        return sentence("It can be made simpler.") if _size(answer) > self.longest else None

    def stray(self, answer: Formula) -> Formula | None:
        """The first unknown that an answer may not hold."""
        allowed = {part.key for use in self.uses for part in as_shown(use).free()}
        return next((use for use in _uses(answer) if use.key not in allowed), None)

    def wanted(self) -> Span:
        """The rules that the list of symbols does not already tell."""
        gone = (
            sentence(" Leave no ", joined(map(_described, self.without), last=" or "), ".")
            if self.without
            else ""
        )
        outside = (
            sentence(" Keep ", joined(map(code, self.outside)), " outside any sum.") if self.outside else ""
        )
        return sentence(gone, outside)


def repeats(answer: Formula, question: Formula) -> bool:
    """Whether an answer is the question, reordered or padded: SymPy undoes both as it builds a formula."""
    try:
        return _size(as_shown(answer)) >= _size(as_shown(question)) and answer.expr == question.expr
    except OutOfReach:  # SymPy holds no matrices of any size, and no expectations
        return question in answer.walk()


def symbols_in(formula: Formula) -> Iterator[Formula]:
    """The first use of each unknown that is more than a subscript or an argument."""
    uses: list[Formula] = list(_uses(formula))
    for use in list(uses):
        for arg in use.args:
            if arg in uses:
                uses.remove(arg)
    seen = set()
    for use in uses:
        if use.key not in seen:
            seen.add(use.key)
            yield use


def _uses(formula: Formula) -> Iterator[Formula]:
    return as_shown(formula.objective if isinstance(formula, Optimizer) else formula).free()


def _features(formula: Formula) -> set[str]:
    """What a formula holds: "Product", "exp", "beta", and pairs such as "log of product"."""
    found = set()
    for node in formula.walk():
        names = _names(node)
        found |= names
        if node.args and not isinstance(node, Unknown):
            inside = node.args[-1] if "exp" in names else node.args[0]
            found |= {f"{outer} of {inner}" for outer in names for inner in _names(inside)}
    return found


def _names(node: Formula) -> set[str]:
    if isinstance(node, Power) and node.base == Constant("E"):
        return {"exp"}
    return {node.name or node.word, _KINDS.get(node.word, node.name or node.word)}


def _size(formula: Formula) -> int:
    """How much there is to read. An unknown counts once, whatever its subscripts and arguments."""
    return 1 + (0 if isinstance(formula, Unknown) else sum(map(_size, formula.args)))


def _described(feature: str) -> Span:
    def noun(name: str, articles: bool) -> Span:
        if name not in _WORDS and name not in _KINDS.values():
            return code(name)
        return sentence(("an " if name == "Integral" else "a ") * articles, _WORDS.get(name, name))

    outer, _, inner = feature.partition(" of ")
    plural = "s" * (outer in ("sum", "product") and inner in ARITY)
    return sentence(noun(outer, False), " of ", noun(inner, True), plural) if inner else noun(outer, False)
