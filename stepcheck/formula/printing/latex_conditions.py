"""Print a condition as LaTeX. `show` prints its parts."""

from collections.abc import Callable

from stepcheck.formula import tree
from stepcheck.formula.functions import FUNCTIONS
from stepcheck.formula.printing.text import NUMBER_SETS, chain_of, law_at, quantified
from stepcheck.formula.printing.typesetting import bracketed
from stepcheck.formula.tree import Formula

RELATIONS = {"=": "=", "!=": r"\ne", "<": "<", "<=": r"\le", ">": ">", ">=": r"\ge"}
Show = Callable[[Formula], str]


def condition(formula: Formula, show: Show) -> str:
    if links := chain_of(formula):
        sides = (f" {RELATIONS[link.relation]} {show(link.right)}" for link in links)
        return show(links[0].left) + "".join(sides)
    match formula:
        case tree.Member(value=value, options=options):
            return rf"{show(value)} \in \{{{', '.join(map(show, options))}\}}"
        case tree.Declaration():
            return _declaration(formula, show)
        case tree.Not(operand):
            return rf"\text{{not }} {bracketed(show(operand))}"
    loose = [arg for arg in formula.args if isinstance(arg, tree.And | tree.Or) and not chain_of(arg)]
    parts = (bracketed(show(arg)) if arg in loose else show(arg) for arg in formula.args)
    return rf" \text{{ {formula.word} }} ".join(parts) or r"\text{true}"


def _declaration(formula: Formula, show: Show) -> str:
    match formula:
        case tree.Typed(value=value, sizes=sizes):
            parts = (bracketed(show(size)) if isinstance(size, tree.Plus) else show(size) for size in sizes)
            shape = "^{" + r" \times ".join(parts) + "}" if sizes else ""
            return rf"{show(value)} \in \mathbb{{{NUMBER_SETS[type(formula)]}}}{shape}"
        case tree.Drawn(variables=variables):
            sign = r"\overset{\text{iid}}{\sim}" if isinstance(formula, tree.Sampled) else r"\sim"
            subject, law = ", ".join(map(show, variables)), law_at(formula)
            if isinstance(law, tree.Call):
                parameters = bracketed(", ".join(map(show, law.args)))
                return f"{subject} {sign} {FUNCTIONS[law.name].shown}{parameters}"
            return f"{bracketed(subject) if variables[1:] else subject} {sign} {show(law)}"
        case tree.Independent():
            return r" \perp ".join(map(show, formula.args))
        case tree.ForAll():
            inside, heads = quantified(formula)
            shown = show(inside)
            for index, *ends in heads:
                span = " = " + r", \dots, ".join(map(show, ends)) if ends else ""
                shown += rf" \text{{ for all }} {show(index)}{span}"
            return shown
    return show(formula.args[0]) + (r" \succ 0" if isinstance(formula, tree.Definite) else r" \succeq 0")
