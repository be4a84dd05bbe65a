"""What an exercise is. Its stub is in the notebook; its hints, solution and checker are here."""

import ast
import importlib
import inspect
import pkgutil
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

from minibpe.errors import check_choice

Solve = TypeVar("Solve", bound=Callable[..., Any])
POINTS = {"recall": 1, "build": 2, "investigate": 2}


@dataclass(frozen=True)
class Exercise:
    """If `solve` takes arguments, the learner writes that function. If not, it gives the answer."""

    solve: Callable[..., Any]
    kind: str
    hints: Sequence[str]
    mistakes: Mapping[str, Any]  # the name of a misconception, and an answer that shows it
    cases: Callable[[], Iterable[tuple[Any, ...]]] = field(default=tuple)  # a function's arguments
    judge: Callable[[Any], str | None] | None = None  # for open questions: what is wrong
    draw: Callable[..., Sequence[bytes | str]] | None = None  # (result, *arguments) as tokens
    reminder: str = ""  # said with a wrong answer that matches none of the mistakes

    @property
    def name(self) -> str:
        return self.solve.__name__

    @property
    def chapter(self) -> int:
        return int(self.solve.__module__[-2:])

    @property
    def wants_function(self) -> bool:
        return bool(inspect.signature(self.solve).parameters)

    def solution_source(self) -> str:
        """Code that stands alone and binds the exercise's name to a right answer."""
        module = inspect.getsource(inspect.getmodule(self.solve))  # type: ignore[arg-type]
        tree, lines = ast.parse(module), module.splitlines()
        [node] = (n for n in tree.body if isinstance(n, ast.FunctionDef) and n.name == self.name)
        if self.wants_function:
            code = _without_types("\n".join(lines[node.lineno - 1 : node.end_lineno]))
        else:
            answer = ast.get_source_segment(module, node.body[-1]) or ""
            why = "".join(f"# {line}\n" for line in (ast.get_docstring(node) or "").splitlines())
            code = why + f"{self.name} =" + answer.removeprefix("return").replace("\n    ", "\n")
        used = {n.id for n in ast.walk(ast.parse(code)) if isinstance(n, ast.Name)}
        imports = ""
        for statement in tree.body:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                statement.names = [a for a in statement.names if (a.asname or a.name) in used]
                imports += f"{ast.unparse(statement)}\n" if statement.names else ""
        return f"{imports}\n{code}".lstrip()


def _without_types(code: str) -> str:
    """Annotations are for mypy. The course doesn't teach them."""

    def bare(header: re.Match[str]) -> str:
        names = re.findall(r"(\w+):", header[2])
        return f"def {header[1]}({', '.join(names)}):"

    code = re.sub(r"(?s)def (\w+)\((.*?)\) -> .*?:$", bare, code, flags=re.MULTILINE)
    return re.sub(r"(?m)^( +\w+): .+? = ", r"\1 = ", code)


_registered: dict[str, Exercise] = {}


def exercise(kind: str, **details: Any) -> Callable[[Solve], Solve]:
    """Register the function below as an exercise's solution. `details` are Exercise's fields."""

    def register(solve: Solve) -> Solve:
        _registered[solve.__name__] = Exercise(solve, kind, **details)
        return solve

    return register


@cache
def exercises() -> dict[str, Exercise]:
    package = importlib.import_module("minibpe.course.exercises")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")
    return dict(sorted(_registered.items(), key=lambda item: item[1].chapter))


def find(name: str) -> Exercise:
    check_choice("The exercise's name (in quotes)", name, exercises())
    return exercises()[name]
