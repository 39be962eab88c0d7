"""Terms and facts as text."""

from . import graph as g
from .facts import Fact
from .graph import Term


def text(item: Term | Fact) -> str:
    if isinstance(item, Fact):
        return f"{item.kind}({', '.join(map(text, item.args))})"
    if item.op == "let" or not item.args:
        return item.op if item.data is None else str(item.data)
    parts = [f"({text(arg)})" if arg.op == "add" else text(arg) for arg in item.args]
    if item.op in ("add", "mul"):
        return (" + " if item.op == "add" else "*").join(parts)
    if item.op == "transpose" and not g.unnamed(item.args[0]).args:
        return parts[0] + ".T"
    return f"{item.data if item.op == 'function' else item.op}({', '.join(map(text, item.args))})"
