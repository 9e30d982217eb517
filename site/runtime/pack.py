"""Zip Python code as bytecode, so that a browser need not compile it at each visit. pack.mjs runs this."""

import ast
import io
import marshal
import warnings
import zipfile
from collections.abc import Iterator
from importlib.util import MAGIC_NUMBER
from pathlib import Path

NOT_NEEDED = {"tests", "benchmarks"}

warnings.simplefilter(
    "ignore", SyntaxWarning
)  # They are about the libraries, whose code is not ours to mend.


def pack(*sources: str) -> bytes:
    """Each source is a module, a package, a package's dist-info (for its licence) or a zip of modules."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for source in sources:
            for name, content in files(Path(source)):
                if name.endswith(".py"):
                    name, content = f"{name}c", bytecode(name, content)
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=9)
    return packed.getvalue()


def files(source: Path) -> Iterator[tuple[str, bytes]]:
    if source.suffix == ".zip":
        with zipfile.ZipFile(source) as archive:
            yield from ((name, archive.read(name)) for name in archive.namelist())
        return
    for path in sorted([source, *source.rglob("*")]):
        name = path.relative_to(source.parent)
        if (path.suffix == ".py" or path.name == "LICENSE") and NOT_NEEDED.isdisjoint(name.parts):
            yield name.as_posix(), path.read_bytes()


def bytecode(name: str, source: bytes) -> bytes:
    """A .pyc file with empty docstrings. Python's -OO would drop the asserts too, and SymPy catches some."""
    tree = ast.parse(source, name)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            node.body[0].value.value = ""
    return MAGIC_NUMBER + bytes(12) + marshal.dumps(compile(tree, name, "exec"))
