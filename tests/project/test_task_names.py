"""Outside a task's own file and its rule policies, no source names the task or tests for it."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import herding_env
from herding_env import Task

ROOT = Path(__file__).parents[2]
SOURCES = [*ROOT.glob("herding_env/**/*.py"), *ROOT.glob("agents/herding_agents/**/*.py")]
TEMPLATES = [*ROOT.glob("herding_env/**/templates/*"), *ROOT.glob("agents/**/templates/*")]
SHIPPED = [
    task
    for task in vars(herding_env).values()
    if inspect.isclass(task) and issubclass(task, Task) and task.at_goal is not Task.at_goal
]
EXPORTS = {ROOT / "herding_env/__init__.py", ROOT / "herding_env/tasks/__init__.py"}


def means_another(path, kind):
    """In `tracks/`, a drive is a recording of real animals, and a trial is some drives."""
    return kind in ("drive", "trial") and "tracks" in path.relative_to(ROOT).parts


def mentions(source, task, imports_only=False):
    """The lines on which code, but no docstring, has the task's kind, class or module."""
    kind, tree = task.model_fields["kind"].default, ast.parse(source)
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}

    def names_it(node):
        match node:
            case ast.ImportFrom(module="herding_env", names=names):
                return task.__name__ in [part.name for part in names]
            case ast.ImportFrom(module=module, names=names):
                return task.__module__ in [module, *(f"{module}.{part.name}" for part in names)]
            case _ if imports_only:
                return False
            case ast.Constant(value=str(text)) if node not in docstrings:
                return text == kind or re.search(rf"(task|kind)\W+{kind}\b", text)
            case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name):
                return name in (task.__name__, task.__module__)

    return sorted({node.lineno for node in ast.walk(tree) if names_it(node)})


@pytest.mark.slow
@pytest.mark.parametrize("task", SHIPPED, ids=lambda task: task.__name__)
def test_no_other_source_names_a_task(task):
    kind, others = task.model_fields["kind"].default, {*SOURCES} - EXPORTS
    found = [
        f"{path.relative_to(ROOT)}:{line}"
        for path in others - {Path(inspect.getfile(task))}
        for line in mentions(path.read_text("utf-8"), task, imports_only=means_another(path, kind))
    ]
    quoted = re.compile(rf"""["']{kind}["']""")
    found += [path.name for path in TEMPLATES if quoted.search(path.read_text("utf-8"))]
    assert " ".join(sorted(found)) == ""


@pytest.mark.parametrize(
    "source",
    [
        "config.task.kind == 'gather'",
        "isinstance(config.task, herding_env.Gather)",
        "from herding_env.tasks.gather import strays",
        "from herding_env.tasks import gather",
        "from herding_env import Gather",
        "print('try --task.kind gather')",
    ],
)
def test_the_check_finds_each_way_to_name_a_task(source):
    assert mentions(source, herding_env.Gather) == [1]
    assert mentions(source, herding_env.Drive) == []
