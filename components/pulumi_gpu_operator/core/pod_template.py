"""A pod template that a controller makes, described by the images that it runs and the settings that it reads.

Comparing two of these tells whether a change restarts the pods, without building either in full.
"""

from collections.abc import Callable
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

from .comparison import amounts, as_written, value_at, variables, variables_by_name, when_known
from .deferred import UNKNOWN
from .kubernetes.image import IMAGE_PARTS, image_parts, join_image_parts
from .tree import Tree

Suffix: TypeAlias = Literal["", "os", "kernel"]


class Input(NamedTuple):
    """One value in a template. The pods restart when it changes."""

    value: Any
    sources: dict[str, Any]
    """The settings that decide it, by path."""
    installs: bool = False
    """Whether a change reinstalls the driver, and does not only restart its pod."""


class ImageUse(NamedTuple):
    section: str
    """The path of the image's settings."""
    parts: tuple[Any, ...]
    """Its repository, name and version, each None where it is unset."""
    reference: Any
    """The three parts as one reference."""
    suffix: Suffix = ""
    """What the operator appends for the node. The kernel comes with the OS."""


class PodTemplate:
    """Records each setting as it is read, so that two templates differ exactly where the controller's would."""

    fallbacks: ClassVar[Tree] = {}
    """What the controller takes for an unset field, by the last part of the field's path."""

    def __init__(self, values: Tree, name: str, is_driver: bool = False) -> None:
        self.values = values
        self.name = name
        self.is_driver = is_driver
        self.selector: Tree = {}
        """The labels that a node needs for these pods."""
        self.images: dict[str, ImageUse] = {}
        """By container."""
        self.inputs: dict[str, Input] = {}
        self.refusal = ""
        """Why the controller will not create or update the workload."""

    def setting(self, path: str, fallback: Any = None) -> Any:
        """The value in effect at a path. Asking does not make it part of the template."""
        value = as_written(value_at(self.values, path))
        if value is not None:
            return value
        return fallback or self.fallbacks.get(path.rpartition(".")[2])

    def reads(
        self, *paths: str, compared_as: Callable[[Any], Any] = as_written, fallback: Any = None, installs: bool = False
    ) -> None:
        """Makes settings part of the template. `compared_as` gives one form to spellings that mean the same."""
        for path in paths:
            self.records(path, compared_as(self.setting(path, fallback)), installs)

    def records(self, path: str, value: Any, installs: bool = False) -> None:
        """Makes one setting part of the template, with a value that the caller has worked out."""
        self.inputs[path] = Input(value, {path: value}, installs)

    def reads_without_fallback(self, path: str, installs: bool = False) -> None:
        """For a place where an unset field differs from one that is set to its usual fallback."""
        self.records(path, as_written(value_at(self.values, path)), installs)

    def has(self, path: str, installs: bool = False) -> bool:
        """Reads a switch or a name, and tells whether it is set. A value that is not known counts as set."""
        value = self.setting(path)
        self.records(path, value, installs)
        return value is not None

    def combines(self, what: str, compute: Callable[..., Any], *paths: str) -> None:
        """Makes a value that several settings decide together part of the template."""
        sources = {path: self.setting(path) for path in paths}
        self.inputs[what] = Input(when_known(compute, *sources.values()), sources)

    def runs(self, container: str, section: str, suffix: Suffix = "") -> None:
        parts = image_parts(self.values, section)
        use = self.images[container] = ImageUse(section, parts, join_image_parts(parts), suffix)
        sources = {f"{section}.{key}": part for key, part in zip(IMAGE_PARTS, parts, strict=True)}
        self.inputs[f"{section} image"] = Input(use.reference, sources, self.is_driver)
        self.reads(f"{section}.imagePullPolicy")

    def pulls_with(self, *sections: str, repeats: bool = False) -> None:
        def names(*lists: list[str] | None) -> list[str]:
            every = [name for some in lists for name in some or []]
            return every if repeats else list(dict.fromkeys(every))

        self.combines("pull secrets", names, *(f"{section}.imagePullSecrets" for section in sections))

    def env(self, section: str) -> None:
        path = f"{section}.env"
        self.reads(path, compared_as=variables)
        if self.is_driver:
            # Reordering the variables restarts a driver's pod, but does not reinstall the driver.
            unordered = variables_by_name(self.setting(path))
            self.inputs[f"{path} by name"] = Input(unordered, self.inputs[path].sources, installs=True)

    def resources(self, section: str) -> None:
        self.reads(f"{section}.resources", compared_as=amounts)

    def files(self, name: str, data: str) -> None:
        """A ConfigMap that is mounted file by file, so that its keys are in the template and their text is not."""
        if not self.has(name, installs=self.is_driver):
            return
        files = self.setting(data)
        if files is not None:
            self.records(data, files if files is UNKNOWN else sorted(files), self.is_driver)
