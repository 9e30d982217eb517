import pytest

from stepcheck.formula import tree
from stepcheck.formula.definitions import as_shown
from stepcheck.formula.tree import And, Call, Number, Power, Symbol, Times


def _as_printed(formula):
    """A formula less what LaTeX cannot show. Two that agree in this have the same value."""
    formula = formula.mapped(_as_printed)
    match formula:
        case Call("const"):
            return Call("const", Symbol("const"))
        case Call("loggamma", args):
            return Call("log", Call("gamma", *args))
        case Power(tree.Constant("E"), exponent):
            return Call("exp", exponent)
        case Number(name) if "e" in name:
            digits, exponent = name.split("e")
            power = Power(Number("10"), tree.number(int(exponent)))
            return power if digits == "1" else Times(Number(digits), power)
        case Times() | And():
            kind = type(formula)
            return kind(
                *(part for arg in formula.args for part in (arg.args if type(arg) is kind else [arg]))
            )
        case tree.Unknown():
            return formula.with_traits(None)
    return formula


@pytest.fixture(scope="session")
def as_printed():
    """What must come back when a formula is printed as LaTeX and read. A defined name is just a name."""
    return lambda formula: _as_printed(as_shown(formula))
