"""Read a formula from text, as SymPy writes it or as people type it."""

from stepcheck.formula.abbreviations import Names, abbreviations
from stepcheck.formula.grammar import Parser
from stepcheck.formula.misreadings import validate_typing
from stepcheck.formula.tree import Formula, FormulaError
from stepcheck.formula.validation import validate


def parse(text: str, let: Names = None, define: Names = None) -> Formula:
    """Read a formula, keeping its order and form. The text is never run as code.

    Names in `let` are written out at once. Names in `define` stay visible, and the checker
    looks through them. Text that cannot be read, or could be misread, raises `FormulaError`.

    >>> print(parse("β/2 · Sum((t_i − y_i)², (i, 1, N))"))
    beta/2*Sum((t[i] - y[i])**2, (i, 1, N))
    >>> print(parse("-ln(m)", let={"m": "mu(x[i], theta)"}))
    -log(mu(x[i], theta))
    """
    found = parse_several(text, let, define)
    if not found:
        raise FormulaError("The formula is empty. Type one, such as (t - y)^2.")
    if len(found) > 1:
        raise FormulaError("A comma separates two formulas here. Give one, and write decimals as 0.5.")
    return found[0]


def parse_several(text: str, let: Names = None, define: Names = None) -> list[Formula]:
    """Read any number of formulas, with commas between them."""
    if not isinstance(text, str):
        raise TypeError(f"parse reads text, but got {type(text).__name__}.")
    table = abbreviations(let, define)
    parser = Parser(text, table.names)
    formulas = []
    for typed in parser.formulas():
        validate_typing(typed, parser.error)
        formulas.append(table.expand(typed))
        validate(formulas[-1], parser.error)
    return formulas
