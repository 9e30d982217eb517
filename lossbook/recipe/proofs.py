"""What to do when a proposed line is not proved. The caller wrote no steps, so cannot be asked to mend one."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from lossbook.checker.verdict import StepError, Verdict
from lossbook.derivation import Derivation


def first_proved(start: Derivation, lines: Sequence[Any], reason: str) -> Derivation:
    """Take a step to the first of these lines that can be proved."""
    *preferred, last = dict.fromkeys(lines)
    for line in preferred:
        with suppress(StepError):
            return start.step(line, reason)
    return start.step(last, reason)


def refusal(finding: str, verdict: Verdict) -> StepError:
    if verdict.needs:
        advice = f"This needs {' and '.join(map(str, verdict.needs))}. State that in `given`."
    elif verdict.counterexample:
        advice = f"{verdict.explanation('its log', 'its log').text} State the support, and each range, in `given`."
    elif "contradict" in verdict.reason:
        advice = "No values were found that meet all the givens. Remove those that contradict the others."
    else:
        advice = (
            "It is beyond the prover. State the range of each symbol in `given`, or write the density more "
            "simply: as a product of positive factors, with fewer cases, or with a symbol for a fixed part."
        )
    return StepError(f"{finding} {advice}", verdict)
