"""`derive_loss`: from one sample's density to its loss, with every step proved."""

from collections.abc import Iterator, Mapping
from itertools import chain, count
from typing import Any

from lossbook.recipe.area import refuse_unnormalized
from lossbook.recipe.gradient import prove_gradient
from lossbook.recipe.logs import Logs, Move, log
from lossbook.recipe.loss import DerivedLoss
from lossbook.recipe.model import Model
from lossbook.recipe.normalization import prove_normalized
from lossbook.recipe.proofs import advice_for_a_density, first_proved, refusal
from lossbook.recipe.stable import stable
from lossbook.recipe.terms import Term, as_terms, collected, compared, multiplied_out, negated, total, varying
from stepcheck.deciding import decide
from stepcheck.derivation import Derivation
from stepcheck.formula import tree
from stepcheck.formula.substitution import substitute
from stepcheck.formula.tree import Call, Entry, Formula, FormulaError, Minus, Product, Sum, Symbol, number
from stepcheck.verdict import StepError


def derive_loss(
    density: Any, target: Any, prediction: Any, given: Any = (), *, let: Mapping[str, str] | None = None
) -> DerivedLoss:
    """Derive the loss of a distribution by maximum likelihood.

    The density must be positive wherever the assumptions hold, so they are also the place to state its
    support. If the checker can prove that its area is 1, the result shows that proof. If not, the result says
    that this is assumed. A numerical test then refuses a density whose area changes with a prediction, both
    as a sum and as an integral, at every value of an indicator. A missing constant factor does no harm.

    Args:
        density: The density or probability of one sample, as text or SymPy, with no sum or integral.
        target: The symbol that is observed. Pass a SymPy symbol to declare it an integer.
        prediction: The symbol that the model outputs, or a tuple of them.
        given: Conditions on the symbols, such as ``"sigma > 0"`` or ``"t in {0, 1}"``. One of the form
            ``"mu := exp(z)"`` is an abbreviation, as in ``let``.
        let: Abbreviations for use in the density and the conditions.

    Returns:
        An object that displays as the finished derivation. Its ``derivation`` holds the proved steps, its
        ``expression`` is one sample's loss less the terms that hold no prediction, and its ``gradient`` is
        the proved derivative of that. Called on data, as ``loss(t, z, sigma=2)``, it gives the mean
        negative log-likelihood, constants included, and ``loss.gradient_at(t, z, sigma=2)`` gives the slopes.

    Raises:
        StepError: The density could not be proved positive, or its slope could not be proved. The message
            names any assumption that is missing.
        FormulaError: The density cannot be read, or its area changes with a prediction.

    Example:
        >>> poisson = derive_loss("exp(z)^t * exp(-exp(z)) / factorial(t)", "t", "z", given="t >= 0")
        >>> poisson.expression, poisson.gradient
        (-t*z + exp(z), -t + exp(z))
        >>> round(poisson([2, 0], [0.5, -1.0]), 4)
        0.8549

        Anything else that is known of a sample is one more symbol. Here ``d`` is 0 where a duration was
        cut short, so that only its survival counts. SciPy fits the log of the mean:

        >>> import numpy as np
        >>> from scipy.optimize import minimize
        >>> waiting = derive_loss("exp(-d*z - t/exp(z))", "t", "z", given=["t >= 0", "d in {0, 1}"])
        >>> t, d, X = [2, 3, 5], [1, 1, 0], np.ones((3, 1))
        >>> def objective(w):
        ...     return waiting(t, X @ w, d=d), waiting.gradient_at(t, X @ w, d=d) @ X / len(t)
        >>> np.exp(minimize(objective, [0.0], jac=True).x).round(2)
        array([5.])

        Write cases, such as extra zeros, as ``Piecewise((..., t == 0), (..., True))``.
    """
    with advice_for_a_density():
        loss = derive(model := Model(density, target, prediction, given, let))
    # An integral cannot see a mass at one point, so its proof does not settle a density with cases.
    if loss.normalization is None or compared([model.density], model.target, kinks=False):
        refuse_unnormalized(model, loss.computation.lines[-1])
    return loss


def derive(model: Model) -> DerivedLoss:
    """Pickles load through this, so it leaves the test of the area to derive_loss."""
    log_density = Call("log", model.density)
    if not (defined := decide(log_density, log_density, model.givens, "=")):
        raise refusal("The density could not be proved positive, so it may have no logarithm.", defined)

    moves = list(Logs(model, model.varies).moves(log(model.density)))
    tidying = list(_tidying(moves[-1][0] if moves else log(model.density), model))
    expression = total(tidying[-1][0])
    for each in model.predictions:
        if each.expr not in expression.expr.free_symbols:
            raise FormulaError(
                f"The prediction {each} cancels out of this density, so it cannot be learned. "
                "Check the density, or leave that symbol out of `prediction`."
            )

    normalization = prove_normalized(model)
    premise = "Assume that the samples are independent"
    premise += "." if normalization else ", and that their density is normalized."
    try:
        derivation = _likelihood_to_loss(model, premise, moves, tidying)
    except (StepError, FormulaError):
        derivation, expression = _likelihood_to_loss(model, premise, [], []), Minus(log_density)
    in_log_space = total(negated(as_terms(stable(log_density, model))))
    try:
        gradients = [prove_gradient(expression, each, model) for each in model.predictions]
        start = Derivation(Minus(log_density), model.givens)
        computation = first_proved(start, [in_log_space, Minus(log_density)], "Work in log space.")
    except StepError as error:
        raise refusal(f"The slope of the loss {expression} could not be proved.", error.verdict) from None
    return DerivedLoss(model, derivation, expression, gradients, computation, normalization)


def _tidying(log_density: list[Term], model: Model) -> Iterator[Move]:
    """From the terms of the log density to those of the loss."""
    terms = negated(log_density)
    yield terms, "The minus sign goes inside the sum."
    for move, reason in [
        (multiplied_out, "Multiply out the brackets."),
        (collected, "Collect like terms."),
        (varying, "Terms that hold no prediction do not move the minimizer."),
    ]:
        if (moved := move(terms, model.varies)) != terms:
            yield (terms := moved), reason


def _likelihood_to_loss(model: Model, premise: str, moves: list[Move], tidying: list[Move]) -> Derivation:
    """With no moves, it takes the steps that hold for any positive density p, however large its formula."""
    taken = {each.name for each in model.symbols}

    def fresh(*names: str) -> Symbol:
        spare = chain(names, (f"{names[0]}{number}" for number in count(1)))
        taken.add(name := next(name for name in spare if name not in taken))
        return Symbol(name)

    i, N, x, theta = fresh("i", "j", "l"), fresh("N", "M"), fresh("x", "u"), fresh("theta", "w", "phi")
    sample: dict[str, Formula] = {model.target.name: Entry(model.target.name, i, traits=model.target.traits)}
    for each in model.predictions:
        # The page shows z[i], which is defined as the output of any model, z(x[i], theta).
        output = tree.Apply(each.name, Entry(x.name, i), theta, traits=each.traits)
        sample[each.name] = tree.Defined(tree.Comparison("=", Entry(each.name, i), output), output, i)

    def over_samples(kind: type[Sum | Product], formula: Formula) -> Formula:
        return kind(substitute(formula, sample), i, number(1), N)

    density, givens = model.density, model.givens
    if not tidying:
        density = tree.Apply(fresh("p", "f").name, model.target, *model.predictions)
        givens, premise = (
            [tree.Comparison(">", density, number(0))],
            f"{premise} Call that density ${density.name}$.",
        )
    likelihood = over_samples(Product, density)
    derivation = Derivation(
        tree.Argmax(likelihood, theta),
        [substitute(given, sample) for given in givens],
        reason=premise,
        parameters=theta.name,
    )
    lines: list[tuple[Formula, str]] = [
        (
            Minus(Call("log", likelihood)),
            "The log is increasing, and a minus sign turns a maximum into a minimum.",
        ),
        (Minus(over_samples(Sum, Call("log", density))), "The log of a product is the sum of the logs."),
        *((Minus(over_samples(Sum, total(terms))), reason) for terms, reason in moves),
        *((over_samples(Sum, total(terms)), reason) for terms, reason in tidying),
    ]
    mean = tree.Times(tree.Quotient(number(1), N), lines[-1][0])
    lines.append((mean, "A positive factor does not move the minimizer. This is the loss."))
    for objective, reason in lines:
        derivation = derivation.step(tree.Argmin(objective, theta), reason)
    return derivation
