"""What is no constant: the parameters, and whatever an equation ties to them."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from stepcheck.claim import Claim, read_claim
from stepcheck.formula import tree
from stepcheck.formula.definitions import const_parts
from stepcheck.formula.tree import Formula, FormulaError, find
from stepcheck.lowering.draft import Given


def varying(givens: Iterable[Given], parameters: Iterable[str]) -> set[str]:
    """In t = y(theta) + noise, either t or the noise may be what moves with theta, so both count."""
    names = set(parameters)
    ties = [(node, frozenset(given.for_all)) for given in givens for node in _equations(given.condition)]
    waiting = {tie: tree.names_held(tie, general) for tie, general in ties}
    while tie := next((tie for tie, held in waiting.items() if held & names), None):
        # A function that receives a parameter moves through that argument, and stays the same function.
        functions = find(tree.Apply, tie)
        same = {f.name for f in functions} - {f.name for f in functions if not f.mentions(names)}
        names |= waiting.pop(tie) - same - _lengths(tie, names)
    return names


def moving_with(claim: Claim, parameters: Iterable[str]) -> set[str]:
    """What varies with the parameters. If one random variable does, so do all that share its law."""
    names, draws = varying(claim.givens, parameters), claim.chance.draws
    laws = {draw.law for name, draw in draws.items() if name in names}
    alike = {name for name, draw in draws.items() if draw.law in laws}
    return names if alike <= names else moving_with(claim, names | alike)


def _equations(condition: Formula) -> Iterator[Formula]:
    for node in condition.walk():
        negated = tree.relation_of(node) == "!=" and node is not condition  # it may be under a "not"
        if negated or tree.relation_of(node) == "=" or isinstance(node, tree.Member):
            yield node


def _lengths(tie: Formula, moving: Collection[str]) -> set[str]:
    """The sizes that only count moving terms, as K does in Sum(w[k], (k, 1, K)) = 1."""
    sums = [node for node in find(tree.Counted, tie) if isinstance(node.upper, tree.Symbol)]
    indexed = [node for node in sums if any(node.index in use.args for use in node.body.free())]
    return {node.upper.name for node in indexed if node.body.mentions(moving)}


def compared_optimizers(claim: Claim) -> tuple[Formula, Formula, set[str]] | None:
    """For a step between two sets over the same parameters: what each side minimizes, and what varies."""
    left, right = claim.lhs, claim.rhs
    if not (claim.relation == "=" and isinstance(left, tree.Optimizer) and isinstance(right, tree.Optimizer)):
        return None
    names, others = ({each.name for each in side.parameters} for side in (left, right))
    return (left.loss, right.loss, moving_with(claim, names)) if names == others else None


def check_constants(line: Formula, givens: Sequence[Formula], parameters: Sequence[str]) -> None:
    """Refuse a const(...) that holds a parameter, or anything that the givens tie to one."""
    named = {*parameters, *(each.name for node in find(tree.Optimizer, line) for each in node.parameters)}
    for constant in const_parts(line):
        moving = moving_with(read_claim(line, line, givens, "="), named)
        laws = [drawn for drawn in find(tree.Drawn, line) if drawn.law.mentions(moving)]
        moving |= {each.name for drawn in laws for each in drawn.variables}
        for use in read_claim(constant, constant, givens, "=").lhs.free():
            if use.name in moving:
                name = use.name.lstrip("#")
                cause = "is a parameter" if name in named else "varies with the parameters"
                raise FormulaError(f"const({constant}) is no constant: {name} {cause}. Write that part out.")
