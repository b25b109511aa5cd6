"""Our own functions, as text for generated modules."""

import ast
import inspect
from collections.abc import Callable
from typing import Any


def bare_source(function: Callable[..., Any]) -> str:
    """Without annotations, which name what a module does not import. Its signature is on one line."""
    source = inspect.getsource(function)
    tree: Any = ast.parse(source).body[0]
    for parameter in filter(None, (*tree.args.args, tree.args.vararg)):
        parameter.annotation = None
    return f"def {function.__name__}({ast.unparse(tree.args)}):\n" + source.split(":\n", 1)[1]
