"""Writes one Python function.

Nothing that a user wrote is ever part of the source: names, texts and numbers come in as constants.
So rules of one shape have one source, which is compiled once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

Function = Callable[..., Any]

_BLOCKS = 16  # Python refuses more than 20 nested loops in one function


def _factory(source: str, namespace: dict[str, Any]) -> Function:
    exec(compile(source, "<educe rule>", "exec"), namespace)
    factory: Function = namespace["make"]
    return factory


@lru_cache(maxsize=4096)
def _shared_factory(source: str) -> Function:
    return _factory(source, {})


class Code:
    """The constants of a `large` function are globals, since a closure's are copied at each call."""

    def __init__(self, parameters: str = "", large: bool = False) -> None:
        self._parameters, self._large = parameters, large
        self._constants: list[Any] = []
        self._names: dict[int, str] = {}
        self._prologue: dict[str, str] = {}
        self._lines: list[str] = []
        self._closers: list[str] = []
        self._indent, self._blocks, self._count = "  ", 0, 0
        self.skip = "return"  # the statement that gives up on the current binding

    def constant(self, value: Any) -> str:
        if type(value) in (int, float) or id(value) not in self._names:
            self._names[id(value)] = f"k{len(self._constants)}"
            self._constants.append(value)
        return self._names[id(value)]

    def name(self) -> str:
        self._count += 1
        return f"v{self._count}"

    def reuse_names(self) -> None:
        """Those from `name` are done with. Python maps fresh memory for each call of a function with very many."""
        self._count = 0

    def line(self, text: str) -> None:
        self._lines.append(self._indent + text)

    def let(self, expression: str) -> str:
        if expression.isidentifier():
            return expression
        name = self.name()
        self._lines.append(f"{self._indent}{name} = {expression}")
        return name

    def once(self, expression: str) -> str:
        """A value that is fetched at the top of the function."""
        if expression not in self._prologue:
            self._prologue[expression] = f"w{len(self._prologue)}"
        return self._prologue[expression]

    def fresh(self, expression: str) -> str:
        """As `once`, for an object that is shared with no other place."""
        return self.once(f"{expression}  # {len(self._prologue)}")

    def skip_if(self, test: str) -> None:
        self._lines.append(f"{self._indent}if {test}: {self.skip}")

    def indent(self, header: str) -> None:
        self.line(header + ":")
        self._indent += " "

    def loop(self, header: str, skip: str = "continue") -> None:
        """Go inside a loop until the end of the enclosing `block`."""
        if self._blocks == _BLOCKS:
            inner = self.name()
            self._closers.append(f"{self._indent}if {inner}(): return True")
            self.indent(f"def {inner}()")
            self._blocks = 0
        self.indent(header)
        self._blocks += 1
        self.skip = skip

    @property
    def nested(self) -> bool:
        """Whether the next line is in an inner function."""
        return bool(self._closers)

    @contextmanager
    def block(self) -> Iterator[None]:
        saved, closers = (self._indent, self._blocks, self.skip), len(self._closers)
        yield
        self._close(closers)
        self._indent, self._blocks, self.skip = saved

    def _close(self, keep: int) -> None:
        while len(self._closers) > keep:
            self._lines.append(self._closers.pop())

    def source(self) -> str:
        self._close(0)
        constants = [f"k{n}" for n in range(0 if self._large else len(self._constants))]
        # As defaults, since a closure would give the cycle collector an object to visit for each constant.
        parameters = ", ".join(filter(None, ["store", self._parameters, *[f"{name}={name}" for name in constants]]))
        opening = [f"def make({', '.join(constants)}):", f" def run({parameters}):", "  cells = store.cells"]
        opening += [f"  {name} = {expression}" for expression, name in self._prologue.items()]
        return "\n".join([*opening, *self._lines, " return run"])

    def function(self) -> Function:
        if self._large:
            function: Function = _factory(self.source(), {f"k{n}": value for n, value in enumerate(self._constants)})()
        else:
            function = _shared_factory(self.source())(*self._constants)
        return function
