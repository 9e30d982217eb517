"""What the website's worker runs: a request as JSON goes in, and a verdict as HTML comes out."""

import json

from stepcheck import Exercise, FormulaError, check
from stepcheck.display import Block, listing, sentence, strong
from stepcheck.formula.reading import Reader


def reply(request: str) -> str:
    fields = json.loads(request)
    return check_answer(**fields) if "spec" in fields else check_step(**fields)


def check_answer(spec: str, answer: str) -> str:
    feedback = Exercise.from_spec(spec).check(answer)
    return feedback.html if feedback.answer else unreadable("That", feedback.advice.text)


def check_step(left: str, relation: str, right: str, given: str) -> str:
    part = "The assumptions"
    try:
        reader = Reader([left, right], given)
        part = "The left side"
        reader.term(left)
        part = "The right side"
        reader.term(right)
        part = "The step"
        return check(left, right, given, relation).html
    except FormulaError as error:
        return unreadable(part, str(error))


def unreadable(what: str, error: str) -> str:
    """The parser's message may wrap, but the line under it must stay level with its caret."""
    message, _, place = error.partition("\n")
    heading = sentence(strong(f"{what} could not be read."), " ", message)
    block = Block("verdict", [heading, Block("place", [listing(place, "text")])], state="undecided")
    return f'<div class="mathjax_ignore">{block.html}</div>'
