"""The files of MIG and vGPU layouts, extended with what the pools need."""

from functools import lru_cache
from typing import Any, NamedTuple

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.embedded_yaml import parse
from pulumi_gpu_operator.core.tree import Path, Tree, get, put, remove
from pulumi_gpu_operator.core.yaml_text import dump_yaml


class LayoutFile(NamedTuple):
    """A file of named layouts, of which a node label picks one."""

    section: str
    key: str
    """Holds the layouts in the file."""
    built_in: str
    """The name of the operator's own ConfigMap."""

    @property
    def path(self) -> Path:
        return (self.section, "config", "data", "config.yaml")


MIG_FILE = LayoutFile("migManager", "mig-configs", "default-mig-parted-config")
VGPU_FILE = LayoutFile("vgpuDeviceManager", "vgpu-configs", "default-vgpu-devices-config")


@lru_cache(maxsize=16)
def layouts_in(text: str, file: LayoutFile) -> dict[str, Any] | None:
    layouts = get(parse(text).tree, (file.key,))
    return {str(name): entries for name, entries in layouts.items()} if isinstance(layouts, dict) else None


def add_layouts(config: Config, file: LayoutFile, layouts: Tree) -> None:
    """Joins layouts to the user's own, which win. A file that cannot be read stays as it is, for a rule to report."""
    name = (file.section, "config", "name")
    if not config.gave(name):
        remove(config.values, name)
    if (text := get(config.values, file.path)) is None:
        put(config.values, file.path, dump_yaml({"version": "v1", file.key: dict(sorted(layouts.items()))}))
    elif isinstance(text, str) and (own := layouts_in(text, file)) is not None:
        added = {name: entries for name, entries in sorted(layouts.items()) if name not in own}
        put(config.values, file.path, dump_yaml({**parse(text).tree, file.key: own | added}))
