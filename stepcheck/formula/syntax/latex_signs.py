"""What LaTeX's commands mean. No command is ever run, and one that is not listed is refused."""

import re


def _each(commands: dict[str, str]) -> dict[str, str]:
    return {f"\\{name}": meaning for names, meaning in commands.items() for name in names.split()}


# Each stands for a sign of typed text.
SIGNS = _each(
    {
        **{"cdot": "·", "times": "×", "ast": "*", "div": "/", "odot": "⊙", "colon": ":"},
        **{"le leq leqslant": "<=", "ge geq geqslant": ">=", "ne neq": "!=", "lt": "<", "gt": ">"},
        **{"coloneqq coloneq triangleq": ":=", "in": "∈", "forall": "∀", "sim": "~"},
        **{"land wedge": "∧", "lor vee": "∨", "neg lnot": "¬", "perp bot indep": "⊥"},
        **{"succ": "≻", "succeq": "⪰", "top intercal": "ᵀ", "prime": "'"},
        **{"sum": "∑", "prod": "∏", "int": "∫", "partial": "∂", "nabla": "∇"},
        **{"{ lbrace": "{", "} rbrace": "}", "lbrack": "[", "rbrack": "]", "langle": "⟨", "rangle": "⟩"},
        **{"vert lvert rvert mid": "|", "| Vert lVert rVert parallel": "‖"},
    }
)
STYLES = _each(
    {
        "left bigl Bigl biggl Biggl lvert lVert": "opens",
        "right bigr Bigr biggr Biggr rvert rVert": "closes",
        "middle bigm Bigm biggm Biggm mid parallel": "parts",
        "mathopen{}": "applied",
    }
)
_FUNCTIONS = """log ln lg exp sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan max min
    det tr Tr diag sgn sign erf argmin argmax Var Cov Pr lim sup"""
FUNCTIONS = {f"\\{name}": name for name in _FUNCTIONS.split()}
DECORATIONS = _each(
    {
        **{"mathbf boldsymbol bm pmb textbf": "bold", "mathbb mathbbm mathds": "bb"},
        **{"mathfrak": "frak", "hat widehat": "hat", "bar overline": "bar", "tilde widetilde": "tilde"},
        **{"mathcal mathscr": "cal", "vec overrightarrow": "arrow", "dot": "dot", "underline": "under"},
    }
)
WORDS = _each(
    {"mathrm text textrm textnormal textup mathsf textsf mathtt texttt mbox rm": "upright"}
    | {"operatorname operatorname*": "operator", "mathit textit": "italic"}
)
# A letter in one of these fonts has a fixed meaning.
SPECIAL_LETTERS = {
    **dict.fromkeys(["E_bb", "E_rm"], "Expectation"),
    **{"V_bb": "Var", "P_bb": "Pr", "N_cal": "Normal", "B_rm": "beta", "e_rm": "Euler", "I_bb": "eye"},
}
SPECIAL_SIGNS = {"R_bb": "ℝ", "Z_bb": "ℤ", "N_bb": "ℕ", "d_rm": "∂", "T_rm": "ᵀ"}

# These have a meaning that the checker does not know.
BEYOND = _each(
    {
        "approx simeq propto equiv cong asymp ll gg": "Only =, <, ≤, > and ≥ can be checked.",
        "inf limsup liminf to rightarrow mapsto": "Limits cannot be checked.",
        "Rightarrow Leftrightarrow implies iff": "Put what is assumed among the givens.",
        "pm mp": "Check the step once with + and once with -.",
        "iint iiint oint": r"Write one \int for each variable.",
        "lfloor lceil otimes oplus circ dagger bullet": "Write it in another way.",
        "cup cap setminus subset subseteq": "Say it with comparisons.",
    }
)

SPACES = re.compile(r"~|\\[,;:> ]|\\(?:q?quad|enspace|thinspace)(?![A-Za-z])|\\hspace\*?\{[^{}]*\}")
SILENT = re.compile(
    r"""\$|\\mathopen\{\}|\\[!()\[\]]|(?<!\S)%.*|\\(?:left|right)\s*\.
    |\\(?:label|tag\*?|color|textcolor|[vh]?phantom)\s*\{[^{}]*\}
    |\\(?:begin|end)\{(?:equation|displaymath|math)\*?\}
    |\\(?:left|right|middle|[bB]igg?[lrm]?|(?:display|text|script)style|(?:no)?limits|nonumber|notag
        |mathop|mathrel|boxed)(?![A-Za-z])""",
    re.VERBOSE,
)
