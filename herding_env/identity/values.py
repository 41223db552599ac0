"""What decides a function's results and is in no file, as text that is alike in every process."""

import dis
import inspect
import marshal
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any


def bound_values(value: object, depth: int = 4) -> str:
    """What a partial, a closure or an object holds."""
    if isinstance(value, int | float | str | None):
        return repr(value)
    if not depth:
        return ""
    if isinstance(value, list | tuple | dict):
        items = value.items() if isinstance(value, dict) else value
        return " ".join(bound_values(item, depth - isinstance(value, list)) for item in items)
    if hasattr(value, "tolist") and not isinstance(value, type):
        return repr(value.tolist())
    parts = [getattr(value, name, None) for name in ("__qualname__", "args", "keywords")]
    if code := getattr(value, "__code__", None):
        cells = [cell.cell_contents for cell in getattr(value, "__closure__", None) or ()]
        parts += [code.co_code.hex(), code.co_names, code.co_consts, cells]
        parts.append(getattr(value, "__defaults__", None))
    elif callable(value) and not isinstance(value, type):
        parts.append(vars(value) if hasattr(value, "__dict__") else None)
    return bound_values(tuple(parts), depth - 1)


def contents(value: Any) -> object:
    """A network, a table or an object of settings as values that `bound_values` can read."""
    for method in ("state_dict", "to_numpy"):
        if not isinstance(value, type) and hasattr(type(value), method):
            return getattr(value, method)()
    is_plain = type(value).__module__ in ("__main__", "types", "argparse")
    return getattr(value, "__dict__", value) if is_plain else value


def bytecode(code: object) -> bytes:
    """For a function or class with no file, as in a notebook, with the plain values beside it."""
    parts = [repr(getattr(code, "model_fields", None)).encode()]
    for name, member in _members(code):
        if inspect.isfunction(member):
            placeless = member.__code__.replace(co_filename="", co_firstlineno=1)
            parts.append(marshal.dumps(_without_slices(placeless), 2))
        elif isinstance(member, int | float | str | tuple) and not name.startswith("_"):
            parts.append(f"{name}={member!r}".encode())
    return b"".join(parts)


def _without_slices(constant: Any) -> Any:
    """Python 3.14 has slices among its constants. Only marshal's unrepeatable formats take them."""
    if isinstance(constant, CodeType):
        return constant.replace(co_consts=_without_slices(constant.co_consts))
    if isinstance(constant, tuple):
        return tuple(map(_without_slices, constant))
    return repr(constant) if isinstance(constant, slice) else constant


def script_globals(code: object) -> dict[str, object]:
    """The variables of a script or notebook that its function or class reads and does not set."""
    found: dict[str, object] = {}
    changing, waiting = set(), [code]
    for holder in waiting:
        for _, member in _members(holder):
            if isinstance(member, FunctionType) and member.__module__ == "__main__":
                for operation, name in _global_uses(member.__code__):
                    if operation == "STORE_GLOBAL":
                        changing.add(name)
                    elif name in member.__globals__ and name not in found:
                        found[name] = member.__globals__[name]
                        waiting.append(found[name])
    return {name: value for name, value in found.items() if name not in changing}


def _members(code: object) -> Iterator[tuple[str, object]]:
    for name, member in (vars(code) if inspect.isclass(code) else {"": code}).items():
        yield name, member.__func__ if isinstance(member, staticmethod | classmethod) else member


def _global_uses(code: CodeType) -> Iterator[tuple[str, str]]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "STORE_GLOBAL"):
            yield instruction.opname, instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _global_uses(instruction.argval)
