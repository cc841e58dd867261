"""What all sections and operands share: how each becomes its part of a custom resource, and objects of its own."""

from typing import Annotated, Any, ClassVar, NamedTuple

from pulumi_gpu_operator.core.kubernetes.image import Image
from pulumi_gpu_operator.core.kubernetes.pods import EnvVar, Resources
from pulumi_gpu_operator.core.model.base import Model
from pulumi_gpu_operator.core.model.field_metadata import LOCAL, Since
from pulumi_gpu_operator.core.model.fields import fields_set_in
from pulumi_gpu_operator.core.model.scalars import FileName, PlainText, Reference, Text
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree, copied, digest, get, is_empty, merge, put, remove
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.releases import DEFAULT_RELEASE, RELEASES

from .template import Site, Template


class Content(NamedTuple):
    """A ConfigMap or Secret that a section names, and that we create when the user gives what is in it."""

    purpose: str
    """The last part of the object's default name, and of its Pulumi name."""
    name: str
    """The path of the object's name in the section."""
    data: str
    """The path of its files."""
    kind: str = "ConfigMap"
    hashed: bool = False
    """Whether the default name changes with the data, which restarts the pods that read it. Never for a driver."""
    since: str = "0"

    def default_name(self, owner: str, data: Tree) -> str:
        return f"{owner}-{self.purpose}" + (f"-{digest(data)}" if self.hashed else "")


class Section(Model):
    """Settings that make up one part of a custom resource."""

    key: ClassVar[str]
    """The section's name in the ClusterPolicy."""
    contents: ClassVar[tuple[Content, ...]] = ()

    def section(self, release: str = DEFAULT_RELEASE) -> Tree:
        """This section of the ClusterPolicy, with the release's defaults filled in."""
        return self.section_of(self._effective(release))

    def objects(self, namespace: str = "gpu-operator", release: str = DEFAULT_RELEASE) -> list[Tree]:
        """The ConfigMaps and Secrets that hold the content given in these settings."""
        return list(self.objects_of(self._effective(release), namespace).values())

    def _effective(self, version: str) -> Tree:
        release = RELEASES.release(version)
        values = merge(release.defaults.get(self.key, {}), self.tree())
        self.name_contents(values, release)
        return values

    @classmethod
    def owner(cls, values: Tree) -> str:
        """The first part of the default names of the section's objects."""
        return "gpu"

    @classmethod
    def name_contents(cls, values: Tree, release: Release) -> None:
        """Gives a name, in place, to each ConfigMap or Secret whose data the user gave without one."""
        for content in cls.contents:
            # A licence may be named as a Secret or as a ConfigMap.
            names = [get(values, other.name) for other in cls.contents if other.data == content.data]
            data = get(values, content.data)
            if data and all(map(is_empty, names)) and release.since(content.since):
                put(values, content.name, content.default_name(cls.owner(values), data))

    @classmethod
    def section_of(cls, values: Tree) -> Tree:
        section: Tree = copied(values)
        for path, field, _ in fields_set_in(cls, values):
            if field.local:
                remove(section, path)
        return section

    @classmethod
    def objects_of(cls, values: Tree, namespace: Any) -> dict[str, Tree]:
        """The section's objects by purpose, which stays the same when a name changes."""
        objects: dict[str, Tree] = {}
        for content in cls.contents:
            name, data = get(values, content.name), get(values, content.data)
            if data and not is_empty(name) and content.purpose not in objects:
                objects[content.purpose] = {
                    "apiVersion": "v1",
                    "kind": content.kind,
                    "metadata": {"name": name, "namespace": namespace},
                    "stringData" if content.kind == "Secret" else "data": copied(data),
                }
                if content.hashed and name == content.default_name(cls.owner(values), data):
                    objects[content.purpose]["immutable"] = True
        return objects


class Operand(Section, Image):
    """Something that the operator runs on GPU nodes."""

    @classmethod
    def deployed(cls, values: Tree, release: Release) -> bool:
        """Whether the operator creates it, given the whole effective configuration."""
        return values["policyKind"] == "ClusterPolicy" and bool(get(values, (cls.key, "enabled")))

    @classmethod
    def templates(cls, site: Site) -> list[Template]:
        """The pod templates that the operator makes for it when it is deployed."""
        return []


class Container(Image):
    """An image, and how it is run."""

    args: list[Text] | None = None
    """Arguments in place of the container's own."""
    env: list[EnvVar] | None = None
    """Environment variables, set over the operator's. The list replaces the release's default list."""


class Workload(Container):
    """A container with pods of its own."""

    resources: Resources | None = None
    host_network: Annotated[bool | None, Since("v26.3.1")] = None
    """Run in the node's network namespace."""


class NodeOperand(Operand, Workload):
    """An operand with a DaemonSet of its own, that can be switched off."""

    enabled: bool | None = None
    """Whether the operator deploys it."""


class SandboxOperand(NodeOperand):
    """An operand for virtual machines or Kata, deployed only with `sandboxWorkloads.enabled`."""

    mode: ClassVar[str | None] = None
    """The only sandbox mode that it serves, in releases that have modes."""

    @classmethod
    def deployed(cls, values: Tree, release: Release) -> bool:
        sandbox = values["sandboxWorkloads"]
        needs_mode = cls.mode is not None and release.has(behaviours.SANDBOX_MODES)
        in_mode = not needs_mode or sandbox.get("mode", "kubevirt") == cls.mode
        return super().deployed(values, release) and bool(sandbox.get("enabled")) and in_mode


class ConfigFiles(Model):
    """A ConfigMap in the operator's namespace: yours by name, or one made from `data`."""

    name: Reference | None = None
    """The ConfigMap's name. With `data` and no name, one is chosen."""
    data: Annotated[dict[FileName, Text] | None, LOCAL] = None
    """The text of each file, by file name."""


class ParsedFiles(Model):
    """A ConfigMap of configuration that is checked before it is applied."""

    name: Reference | None = None
    """The ConfigMap's name. With `data` and no name, the name follows the content, so an edit restarts its readers."""
    data: Annotated[dict[FileName, PlainText] | None, LOCAL] = None
    """The text of each file, by file name."""
