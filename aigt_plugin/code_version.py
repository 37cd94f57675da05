"""A digest of a user's function or class, under which its results can be stored.

It covers the code and whatever the code refers to by name: helpers, constants, weights, the
statements that built the objects that it uses, and the versions of libraries. It leaves out
comments and the rest of the file, so editing one detector does not discard another's results.
"""

import ast
import dis
import hashlib
import importlib.util
import inspect
import re
import site
import sys
import sysconfig
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cached_property, partial
from pathlib import Path, PurePath
from types import (
    CodeType,
    FunctionType,
    LazyImportType,
    MappingProxyType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

_NUMBERS = (bool, int, float, complex, Decimal, Fraction)
_PLAIN = (type(None), *_NUMBERS, str, bytes, range, slice, date, timedelta, Enum, PurePath)
_DATA = (*_PLAIN, list, tuple, set, frozenset, dict, Namespace, SimpleNamespace)
# A new key to the same service gives the same scores.
_CREDENTIAL = re.compile(r"(^|_)(key|token|secret|password)$", re.IGNORECASE)
_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_WEIGHTS_SAMPLED = 1024


def code_digest(subject: Any) -> str:
    """Other processes get the same digest for the same code."""
    package = (getattr(subject, "__module__", None) or "").partition(".")[0]
    describer = _Describer(package)
    description = repr([describer.describe(subject), list(describer.library_attributes())])
    return hashlib.sha256(description.encode(errors="backslashreplace")).hexdigest()[:16]


def names_in(function: FunctionType) -> set[str]:
    """The global variables and the attributes that a function names."""
    return {name for code in _nested(function.__code__) for name in code.co_names}


def is_installed(path: str) -> bool:
    """Whether a file is part of Python or of an installed library."""
    return any(map(Path(path).is_relative_to, _LIBRARIES))


class CodeVersion:
    """The digest of code that may change its own state, such as a counter or a loaded model."""

    def __init__(self, subject: Any) -> None:
        self._subject = subject
        self._first_digests: dict[str, str] = {}

    @contextmanager
    def running(self) -> Iterator[str]:
        """Gives the digest. Whatever changes within the block is taken for the code's own doing."""
        digest = code_digest(self._subject)
        digest = self._first_digests.get(digest, digest)
        try:
            yield digest
        finally:
            self._first_digests[code_digest(self._subject)] = digest


class _Describer:
    """Turns values into plain data with a stable `repr`. `package` is read even if installed."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._visited: dict[int, Any] = {}
        self._library_objects: list[Any] = []
        self._names_in_code: set[str] = set()

    def library_attributes(self) -> Iterator[Any]:
        """What configures the library objects that were met, such as `args.size` or a model's name.

        That is their public strings, and whatever data the user's code reads from them.
        """
        for owner in self._library_objects:  # Grows, by nested namespaces.
            for name, value in sorted(getattr(owner, "__dict__", {}).items()):
                public_text = isinstance(value, str) and not name.startswith("_")
                configures = public_text and not isinstance(owner, Namespace)
                is_read = name in self._names_in_code and isinstance(value, _DATA)
                if (configures or is_read) and not _CREDENTIAL.search(name):
                    yield name, self.describe(value)

    def describe(self, value: Any) -> Any:
        if isinstance(value, _PLAIN):
            return repr(value)
        if isinstance(value, re.Pattern):
            return value.pattern, value.flags
        if isinstance(value, set | frozenset):
            return sorted(repr(self.describe(member)) for member in value)
        if isinstance(value, tuple):
            return [self.describe(member) for member in value]
        if id(value) in self._visited:
            return "visited", list(self._visited).index(id(value))
        self._visited[id(value)] = value
        match value:
            case list():
                return self.describe(tuple(value))
            case dict() | MappingProxyType():
                return self.describe(tuple(value.items()))
            case MethodType():
                return self.describe((value.__func__, value.__self__))
            case partial():
                return self.describe((value.func, value.args, value.keywords))
            case property():
                return self.describe(value.fget)
            case cached_property():
                return self.describe(value.func)
            case ModuleType():
                return None if self._is_users(value.__name__) else _release(value.__name__)
            case FunctionType() if self._is_users(value.__globals__.get("__name__")):
                return self._function(value)
            case type() if self._is_users(value.__module__):
                members = [(k, v) for k, v in vars(value).items() if _is_users_member(k)]
                return self.describe((value.__bases__, members))
        if wrapped := inspect.getattr_static(value, "__wrapped__", None):
            return self.describe(getattr(value, "__wrapped__", wrapped))
        if isinstance(value, type) or inspect.isroutine(value):
            return value.__qualname__, _release(getattr(value, "__module__", None))
        if self._is_users(type(value).__module__):
            return self.describe((type(value), object.__getstate__(value)))
        if _release(type(value).__module__)[0] == "pandas" and hasattr(value, "to_csv"):
            return hashlib.sha256(value.to_csv().encode(errors="backslashreplace")).hexdigest()
        # A library's object is full of sockets and clocks, which differ in every process.
        self._library_objects.append(value)
        return self.describe(type(value)), list(_weights(value))

    def _function(self, function: FunctionType) -> Any:
        codes = list(_nested(function.__code__))
        names = names_in(function)
        self._names_in_code |= names
        loaded = _arguments(codes, "LOAD_GLOBAL", "LOAD_NAME")
        statements = list(_assignments(function.__code__.co_filename, loaded))
        nodes = (node for statement in statements for node in ast.walk(statement))
        loaded |= {node.id for node in nodes if isinstance(node, ast.Name)}
        used = [_global(function.__globals__, name) for name in sorted(loaded)]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # The variable has no value yet.
                used.append(cell.cell_contents)
        for level, members, name in _imports(codes):
            if level or self._is_users(name):
                with suppress(ImportError):
                    used.append(__import__(name, function.__globals__, None, members, level))
        for module in used:  # Grows, by a package's modules among others.
            if isinstance(module, ModuleType) and self._is_users(module.__name__):
                named = (_global(vars(module), k) for k in sorted(names & vars(module).keys()))
                used += [new for new in named if not any(new is old for old in used)]
        return (
            [(code.co_code, code.co_names, self.describe(_constants(code))) for code in codes],
            [ast.unparse(statement) for statement in statements],
            self.describe((function.__defaults__, function.__kwdefaults__, *used)),
        )

    def _is_users(self, module: str | None) -> bool:
        """Whether a module is the user's own code, and not a library with a version."""
        package = (module or "__main__").partition(".")[0] or "__main__"
        if package == __package__ or package in sys.stdlib_module_names - {self._package}:
            return False
        if package in ("__main__", self._package):
            return True
        if package in sys.modules:
            spec = sys.modules[package].__spec__
        elif (spec := importlib.util.find_spec(package)) is None:
            return False
        if spec is None:
            return True
        place = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
        return not is_installed(place)


def _is_users_member(name: str) -> bool:
    bookkeeping = name.startswith(("__", "_abc_")) and name not in ("__init__", "__call__")
    return not bookkeeping


def _release(module: str | None) -> tuple[str, str]:
    package = (module or "").partition(".")[0]
    return package, str(getattr(sys.modules.get(package), "__dict__", {}).get("__version__"))


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _constants(code: CodeType) -> tuple[Any, ...]:
    constants = code.co_consts[bool(code.co_flags & inspect.CO_HAS_DOCSTRING) :]
    return tuple(constant for constant in constants if not isinstance(constant, CodeType))


def _arguments(codes: list[CodeType], *operations: str) -> set[str]:
    instructions = (step for code in codes for step in dis.get_instructions(code))
    return {step.argval for step in instructions if step.opname in operations}


def _imports(codes: list[CodeType]) -> Iterator[tuple[int, tuple[str, ...], str]]:
    """The level, the members and the module of each import statement."""
    for code in codes:
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                yield level.argval, members.argval or (), step.argval


def _global(namespace: dict[str, Any], name: str) -> Any:
    """A module's variable, which is the same before and after a lazy import of it has happened."""
    if isinstance(namespace.get(name), LazyImportType):
        with suppress(ImportError):
            return namespace[name].resolve()
    return namespace.get(name)


def _assignments(file: str, names: set[str]) -> Iterator[ast.stmt]:
    """The statements at the top of a file that assign to one of `names`, or to a part of one."""
    try:
        statements = ast.parse(Path(file).read_bytes()).body
    except OSError, SyntaxError:  # Code from a notebook or a prompt has no file.
        return
    for statement in statements:
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            nodes = (node for target in targets for node in ast.walk(target))
            if any(isinstance(node, ast.Name) and node.id in names for node in nodes):
                yield statement


def _weights(root: Any) -> Iterator[Any]:
    """The digest of each array that an object holds, and a sample of each tensor."""
    import numpy as np
    import torch

    waiting, visited = [root], set()
    while waiting:
        value = waiting.pop()
        if isinstance(value, (*_PLAIN, type, ModuleType, FunctionType)) or id(value) in visited:
            continue
        visited.add(id(value))
        if isinstance(value, torch.Tensor):
            if not value.is_meta and not value.is_sparse:
                yield value.detach().flatten()[:: value.numel() // _WEIGHTS_SAMPLED + 1].tolist()
        elif isinstance(value, np.ndarray | np.generic):
            if not value.dtype.hasobject:
                yield hashlib.sha256(value.tobytes()).hexdigest()
        elif isinstance(value, list | tuple):
            waiting += value
        else:
            members = value if isinstance(value, dict) else getattr(value, "__dict__", {})
            waiting += dict(members).values()
