"""A digest of the code on which verdicts depend, by which a test tells that the atlas is stale."""

import ast
import json
from hashlib import sha256
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "simdsl"
SOURCES = tuple(
    f"{package}/**/*.py"
    for package in ("ir", "language", "limits", "views", "measures", "lower", "checker", "proofs", "analysis")
)


def fingerprint(package=PACKAGE):
    """It ignores comments, docstrings, layout and the version of Python."""
    paths = {
        path.relative_to(package).as_posix(): path for pattern in SOURCES for path in package.glob(pattern)
    }
    code = {name: outline(ast.parse(path.read_bytes())) for name, path in paths.items()}
    return sha256(json.dumps(code, sort_keys=True).encode()).hexdigest()[:16]


def outline(node):
    """Unlike ast.dump, it leaves out empty fields, which newer versions of Python add."""
    if isinstance(node, list):
        return [outline(item) for item in node if not _says_nothing(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        return ["f", [outline(part) for part in node.values if getattr(part, "value", None) != ""]]
    if isinstance(node, ast.AST):
        fields = {name: outline(value) for name, value in ast.iter_fields(node)}
        return [type(node).__name__, {name: part for name, part in fields.items() if part not in (None, [])}]
    return node


def _says_nothing(statement):
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
