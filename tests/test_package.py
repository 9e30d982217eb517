import ast
import doctest
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.util import resolve_name
from operator import attrgetter
from pathlib import Path

import pytest

import lossbook

ROOT = Path(__file__).parents[1]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("lossbook", "stepcheck")
    for path in sorted((ROOT / package).rglob("*.py"))
}


def imports_of(module):
    """Each module that it imports, also inside a function or for the type checker alone."""
    path = MODULES[module]
    package = ".".join(path.parent.relative_to(ROOT).parts)
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            names = (f"{source}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else source for name in names)


def is_in(module, *packages):
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


def imports_leaving(package):
    """Each pair of a module in the package and a module outside it that the first imports."""
    inside = [module for module in MODULES if is_in(module, package)]
    assert inside
    return [(module, used) for module in inside for used in imports_of(module) if not is_in(used, package)]


def test_no_import_runs_in_a_circle():
    TopologicalSorter({module: set(imports_of(module)) for module in MODULES}).prepare()


def test_the_checker_needs_only_sympy_and_mpmath():
    allowed = [*sys.stdlib_module_names, "sympy", "mpmath"]
    assert not [(module, used) for module, used in imports_leaving("stepcheck") if not is_in(used, *allowed)]


@pytest.mark.parametrize(
    ("package", "barred"),
    [
        ("stepcheck.prover", "stepcheck.refuter"),
        ("stepcheck.refuter", "stepcheck.prover"),
        ("stepcheck.formula", "stepcheck"),
    ],
)
def test_the_parts_of_the_checker_stay_apart(package, barred):
    assert not [(module, used) for module, used in imports_leaving(package) if is_in(used, barred)]


def documented_names():
    page = (ROOT / "chapters" / "api.md").read_text(encoding="utf-8")
    names = re.findall(r"^\.\. auto\w+:: (?:lossbook\.)?([\w.]+)", page, re.MULTILINE)
    for module, members in re.findall(r"automodule:: lossbook\.(\w+)\n +:members: (.+)", page):
        names += [f"{module}.{member}" for member in members.split(", ")]
    return names


@pytest.mark.parametrize("name", documented_names())
def test_each_name_in_the_reference_is_there(name):
    if "." in name or f"lossbook.{name}" in MODULES:
        import_module(f"lossbook.{name.partition('.')[0]}")
    assert attrgetter(name)(lossbook)


@pytest.mark.parametrize(
    ("use", "libraries"),
    [
        ("lb.mse([1], [2])", ["numpy"]),
        ("repr(lb.check('log(x)', '0'))", ["sympy"]),
        ("lb.Exercise", ["sympy"]),
    ],
)
def test_each_part_loads_only_what_it_needs(use, libraries):
    heavy = ["numpy", "sympy", "scipy", "matplotlib", "pandas", "IPython"]
    program = f"import sys, lossbook as lb; {use}; print(*[name for name in {heavy} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == libraries


def test_the_example_in_the_readme_runs():
    failed, attempted = doctest.testfile(str(ROOT / "README.md"), module_relative=False, encoding="utf-8")
    assert attempted and not failed
