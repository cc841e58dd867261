"""Settings as a Pulumi program in Python, laid out as `ruff format` would."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import Any

from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.fields import Shape, fields
from pulumi_gpu_operator.core.model.layers import layered
from pulumi_gpu_operator.core.tree import Path, Tree, get
from pulumi_gpu_operator.formats.read.conform import choice_for
from pulumi_gpu_operator.stack.model.args import GpuOperatorArgs

# Ruff's default. What is spread over lines ends in a comma, and so stays spread at any greater width.
_WIDTH = 88
_STEPS_LEFT_OUT_OF_NAMES = {"config", "data", "stringData", "value", "env"}


@dataclass(frozen=True)
class _Group:
    """A call, a list or a map: items, each with the text before it, between brackets."""

    opening: str
    items: list[tuple[str, "_Group | str"]]
    closing: str


@dataclass(frozen=True)
class Component:
    """What the settings are the arguments of."""

    model: type[Model]
    opening: str
    name: str
    config_key: str


def gpu_component(tree: Tree) -> Component:
    return Component(GpuOperatorArgs, _opening(tree), "gpu", "gpuOperator")


def program(tree: Tree, secrets: list[Path], component: Component | None = None) -> tuple[str, dict[Path, str]]:
    """The program's text, which reads each secret from stack configuration, and the command that sets each secret."""
    component = component or gpu_component(tree)
    names = _secret_names(tree, secrets)
    setters = {path: f"pulumi config set --secret {name}" for path, name in names.items()}
    commands = list(setters.values())
    reads = {path: _Group("config.require_secret(", [("", _literal(name))], ")") for path, name in names.items()}
    if lacks_cluster(tree):
        tree = layered(tree, {"okeAddons": {"clusterId": ""}})
        commands.append("pulumi config set clusterId")
        reads["okeAddons", "clusterId"] = _Group("config.require(", [("", '"clusterId"')], ")")
    writer = _Writer(reads)
    args = writer.code(tree, Shape("object", component.model), ())
    call = _laid_out("", _Group(component.opening, [("", _literal(component.name)), ("", args)], ")"), "", 0)
    blocks = ["import pulumi_gpu_operator as gpu"]
    if reads:
        blocks = [f"import pulumi\n{blocks[0]}", f"{as_comment(commands)}config = pulumi.Config()"]
    blocks += [f'{name} = """\\\n{text}"""' for name, text in writer.files.items()]
    return "\n\n".join([*blocks, call]) + "\n", setters


def lacks_cluster(tree: Tree) -> bool:
    return "okeAddons" in tree and "clusterId" not in tree["okeAddons"]


def as_comment(commands: list[str]) -> str:
    if not commands:
        return ""
    heading = "# Run these too. Each asks for its value, or reads it from standard input.\n"
    return heading + "".join(f"#   {command}\n" for command in commands)


def _opening(tree: Tree) -> str:
    if any("cloud" in pool for pool in tree.get("pools", [])):
        return "deployed = gpu.deploy("
    return "addons = gpu.OkeGpuAddons(" if "okeAddons" in tree else "operator = gpu.GpuOperator("


def _secret_names(tree: Tree, paths: list[Path]) -> dict[Path, str]:
    """A configuration key for each secret. An item of a list, such as a variable, goes by its name if it has one."""
    names: dict[Path, str] = {}
    for path in paths:
        steps = tuple(
            get(tree, (*path[: depth + 1], "name"), step) if isinstance(step, int) else step
            for depth, step in enumerate(path)
        )
        names[path] = _unique("-".join(_words(steps)).lower(), set(names.values()), "-")
    return names


@dataclass
class _Writer:
    from_config: dict[Path, _Group]
    files: dict[str, str] = field(default_factory=dict)
    """Text of several lines, which reads better as a constant."""

    def code(self, value: Any, shape: Shape, at: Path) -> _Group | str:
        if at in self.from_config:
            return self.from_config[at]
        if shape.kind == "union":
            shape = choice_for(shape, value)
        inner = shape.inner[0] if shape.inner else Shape("any")
        if isinstance(value, dict) and shape.model:
            known = fields(shape.model)
            # What identifies a thing comes first, and the rest as the class has it.
            keys = sorted((key for key in known if key in value), key=lambda key: _rank(key, at))
            items = [(f"{known[key].name}=", self.code(value[key], known[key].shape, (*at, key))) for key in keys]
            return _Group(f"gpu.{shape.model.__name__}(", items, ")")
        if isinstance(value, dict):
            return _Group("{", [(f"{_literal(k)}: ", self.code(v, inner, (*at, k))) for k, v in value.items()], "}")
        if isinstance(value, list):
            return _Group("[", [("", self.code(item, inner, (*at, i))) for i, item in enumerate(value)], "]")
        return self._file(value, at) if isinstance(value, str) and _suits_triple_quotes(value) else _literal(value)

    def _file(self, text: str, at: Path) -> str:
        name = _unique("_".join(_words(at)).upper(), set(self.files), "_")
        self.files[name] = text.replace("\\", "\\\\")
        return name


LEADING_KEYS = (
    "version",
    "chart",
    "namespace",
    "releaseName",
    "clusterPolicyName",
    "policyKind",
    "defaults",
    "platform",
)


def _rank(key: str, at: Path) -> int:
    first = ("name", "enabled", "enable") if at else LEADING_KEYS
    return first.index(key) if key in first else len(first)


def _words(path: Path) -> list[str]:
    text = " ".join(str(step) for step in path if step not in _STEPS_LEFT_OUT_OF_NAMES) or "value"
    return re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+", text[:120])


def _unique(name: str, taken: set[str], separator: str) -> str:
    return f"{name}{separator}{len(taken) + 1}" if name in taken else name


def _suits_triple_quotes(text: str) -> bool:
    return "\n" in text.strip() and text.replace("\n", "").isprintable() and '"""' not in text and text[-1] != '"'


def _literal(value: Any) -> str:
    if not isinstance(value, str):
        return repr(value).replace("e+", "e")
    quote = "'" if value.count('"') > value.count("'") else '"'
    return quote + "".join(_escaped(character, quote) for character in value) + quote


def _escaped(character: str, quote: str) -> str:
    if character in (quote, "\\"):
        return f"\\{character}"
    return character if character.isprintable() else repr(character)[1:-1]


def _flat(code: _Group | str) -> str:
    if isinstance(code, str):
        return code
    return code.opening + ", ".join(before + _flat(item) for before, item in code.items) + code.closing


def _laid_out(before: str, code: _Group | str, after: str, depth: int) -> str:
    indent = "    " * depth
    line = f"{indent}{before}{_flat(code)}{after}"
    if isinstance(code, str) or not code.items or _fits(line):
        return line
    items = (_laid_out(label, item, ",", depth + 1) for label, item in code.items)
    return "\n".join((f"{indent}{before}{code.opening}", *items, f"{indent}{code.closing}{after}"))


def _fits(line: str) -> bool:
    return len(line) <= _WIDTH and len(line) + sum(unicodedata.east_asian_width(c) in "WF" for c in line) <= _WIDTH
