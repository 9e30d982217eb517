"""How large a formula may be. Within these limits, nothing that walks one can exhaust the stack."""

from stepcheck.formula.tree import Formula, FormulaError

MAX_LENGTH = 4000  # characters of text
MAX_DEPTH = 40
MAX_NODES = 2000
MAX_DIGITS = 400  # of a number, written out in full

TOO_DEEP = f"The formula is nested more than {MAX_DEPTH} deep. Split it into smaller steps."
TOO_LARGE = f"Written out, the formula has more than {MAX_NODES} parts. Split it into smaller steps."
TOO_MANY_DIGITS = f"A number may have at most {MAX_DIGITS} digits, written out in full. Use a symbol for it."


def checked_size(formula: Formula) -> int:
    """Count a formula's parts, and refuse it as soon as it passes a limit."""
    level, size = [formula], 0
    for _ in range(MAX_DEPTH):
        size += len(level)
        if size + sum(len(node.args) for node in level) > MAX_NODES:
            raise FormulaError(TOO_LARGE)
        level = [arg for node in level for arg in node.args]
        if not level:
            return size
    raise FormulaError(TOO_DEEP)
