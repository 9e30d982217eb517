"""What an unknown may be declared to be, and the signs that a trait or a relation allows."""

from functools import cache
from typing import Literal

Relation = Literal["=", "!=", "<", "<=", ">", ">="]
Trait = Literal["integer", "positive", "negative", "nonnegative", "nonpositive", "nonzero"]
Traits = frozenset[Trait]

Signs = frozenset[int]
NEGATIVE, JUST_ZERO, POSITIVE = frozenset({-1}), frozenset({0}), frozenset({1})
NONNEGATIVE, NONPOSITIVE, NONZERO = JUST_ZERO | POSITIVE, JUST_ZERO | NEGATIVE, POSITIVE | NEGATIVE
ANY = NONZERO | JUST_ZERO

# The signs of left - right at which each relation holds.
SIGNS: dict[Relation, Signs] = {
    "=": JUST_ZERO,
    "!=": NONZERO,
    "<": NEGATIVE,
    "<=": NONPOSITIVE,
    ">": POSITIVE,
    ">=": NONNEGATIVE,
}
MIRRORED: dict[Relation, Relation] = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

# How an unknown with each trait compares with 0. The names are those of SymPy's assumptions.
SIGN_TRAITS: dict[Trait, Relation] = {
    "positive": ">",
    "negative": "<",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "nonzero": "!=",
}
REAL, INTEGER, COUNT = Traits(), Traits({"integer"}), Traits({"integer", "positive"})

# In text, these names are counts even where they end no sum.
COUNT_NAMES = ("N", "K")


@cache
def signs_allowed(traits: Traits) -> Signs:
    return ANY.intersection(*(SIGNS[SIGN_TRAITS[trait]] for trait in traits - INTEGER))


def sign_trait(traits: Traits) -> Trait | None:
    """The one trait that says what these say of a sign, if they say anything."""
    return next((trait for trait, to in SIGN_TRAITS.items() if SIGNS[to] == signs_allowed(traits)), None)
