"""The DaemonSets and Deployments that the operator creates."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.images import Image
from pulumi_gpu_operator.core.tree import Path, Tree, is_empty, split_path, without_empty
from pulumi_gpu_operator.fleet import labels
from pulumi_gpu_operator.fleet.labels import DEPLOY_LABEL
from pulumi_gpu_operator.fleet.node_groups import KERNEL, OS_ID, OS_VERSION, RHCOS, Nodes
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.model.nvidia_driver import NvidiaDriverArgs
from pulumi_gpu_operator.gpu.model.sections import OPERANDS
from pulumi_gpu_operator.gpu.model.template import Site, Template

from .drivers import assign_drivers, serves_nvidia_drivers
from .nodes import NodeIndex, declared_nodes, deploys_on
from .references import NO_KERNEL, NO_OS, image_on

DRIVERS_OVERLAP = "two NVIDIADrivers select the same nodes"


@dataclass(frozen=True)
class Workload:
    name: str
    """For an NVIDIADriver, without the hash that ends it. <os> and the like stand for facts that are not declared."""
    operand: str
    """The section that it belongs to, or `nvidiaDrivers`."""
    owner: str
    """The custom resource that it comes from, as `Kind/name`."""
    template: Template = field(repr=False)
    node_selector: Tree
    nodes: tuple[Nodes, ...]
    """The groups of nodes that get its pods, or may. Taints are not considered."""
    images: dict[str, Image]
    """By container."""
    alternatives: tuple[Image, ...] = ()
    """The images for other operating systems. A ClusterPolicy takes the driver's OS from any one GPU node."""
    spec: Path = ()
    """Where its NVIDIADriver is in the configuration."""
    refusal: str = ""
    """Why the operator will not create or update it."""

    @property
    def kind(self) -> str:
        return "DaemonSet" if self.template.label else "Deployment"

    @property
    def is_driver(self) -> bool:
        return self.template.is_driver

    @property
    def driver_name(self) -> str:
        """The name of its NVIDIADriver, if it has one."""
        return self.owner.partition("/")[2] if self.spec else ""

    def matches(self, live_name: str) -> bool:
        """The name alone cannot tell apart two NVIDIADrivers on one OS: compare `owner` or `node_selector` too."""
        hash_suffix = "-[a-z0-9]+" if self.spec else ""
        return bool(re.fullmatch(_pattern(self.name) + hash_suffix, live_name))

    def accepts(self, container: str, reference: str) -> bool:
        """Whether a live container's image is the predicted one."""
        image = self.images[container]
        choices = (image, *(other for other in self.alternatives if other.path == image.path))
        return any(re.fullmatch(_pattern(known(choice.reference)), reference) for choice in choices)

    def locate(self, path: str) -> Path:
        """Where a setting that its template reads is in the configuration."""
        return _locate(self.spec, path)


def workloads(config: Config, nodes: Sequence[Nodes] | None = None) -> list[Workload]:
    """`nodes` are the GPU nodes, by default the pools. A DaemonSet that matches none of them is created even so."""
    if _cannot_start(config, nodes or ()):
        return []
    return [workload for workload in planned(config, nodes) if not workload.refusal]


def planned(config: Config, nodes: Sequence[Nodes] | None = None, site: Site | None = None) -> list[Workload]:
    """Like `workloads`, but includes those that the operator refuses."""
    groups = declared_nodes(config) if nodes is None else nodes
    if not groups:
        return []
    site = site or site_of(config, groups)
    return [*_policy_workloads(config, site, groups), *_nvidia_driver_workloads(config, site, groups)]


def site_of(config: Config, groups: Sequence[Nodes]) -> Site:
    platform = config.values.get("platform")
    openshift = (isinstance(platform, str) and platform == "openshift") or any(group.label(RHCOS) for group in groups)
    runtimes = {group.runtime for group in groups if group.runtime}
    # The operator prefers containerd where nodes differ, and that sorts first.
    runtime = "cri-o" if openshift else min(runtimes, default="containerd")
    return Site(config.values, config.release, runtime, openshift)


def _cannot_start(config: Config, nodes: Sequence[Nodes]) -> bool:
    """The errors with which the controller stops before it creates anything."""
    if config["policyKind"] != "ClusterPolicy":
        return False
    if nodes and all(group.complete and group.os is None for group in nodes):
        return True
    if not config["cdi.nriPluginEnabled"]:
        return False
    lacks_toolkit = config.release.has(behaviours.NRI_NEEDS_TOOLKIT) and not config["toolkit.enabled"]
    return lacks_toolkit or not config["cdi.enabled"]


def _policy_workloads(config: Config, site: Site, groups: Sequence[Nodes]) -> Iterator[Workload]:
    kind = config["policyKind"]
    owner = f"{kind}/{config['clusterPolicyName'] if kind == 'ClusterPolicy' else 'gpu-cluster'}"
    for key, operand in OPERANDS.items():
        if not config.deploys(key):
            continue
        for template in operand.templates(site):
            if _is_precompiled(template):
                for kernel, alike in _grouped(groups, lambda group: group.kernel):
                    name = f"{template.name}-{_kernel_in_name(kernel)}-{alike[0].os or NO_OS}"
                    yield _workload(config, template, name, key, owner, alike, {KERNEL: kernel})
            elif template.is_driver and site.driver_toolkit:
                for rhcos, alike in _grouped(groups, lambda group: group.label(RHCOS)):
                    name = f"{template.name}-{rhcos or '<rhcos>'}"
                    yield _workload(config, template, name, key, owner, alike, {RHCOS: rhcos})
            else:
                yield _workload(config, template, template.name, key, owner, groups, {})


def _nvidia_driver_workloads(config: Config, site: Site, groups: Sequence[Nodes]) -> Iterator[Workload]:
    if not serves_nvidia_drivers(config):
        return
    assignment = assign_drivers(config, groups)
    for index, places in enumerate(assignment.served):
        selector = config["nvidiaDrivers", index, "nodeSelector"] or {}
        # The operator passes over a live node that does not tell its OS.
        served = [groups[place].having(selector) for place in places if groups[place].os or not groups[place].complete]
        for workload in _daemon_sets_of_driver(config, site, served, index):
            yield replace(workload, refusal=DRIVERS_OVERLAP) if assignment.overlap else workload


def _daemon_sets_of_driver(config: Config, site: Site, served: Sequence[Nodes], index: int) -> Iterator[Workload]:
    """One for each OS, and for each kernel or RHCOS version where the driver is built for that."""
    at = ("nvidiaDrivers", index)
    spec = config[at]
    template, owner = NvidiaDriverArgs.template(site, spec), f"NVIDIADriver/{spec['name']}"
    own = {labels.GPU_PRESENT: "true", **spec.get("nodeSelector", {})}
    if config.release.has(behaviours.DRIVER_OWNER_LABEL):
        own["nvidia.com/gpu-operator.driver.owner"] = spec["name"]
    built_for = ""
    if _is_precompiled(template):
        built_for = KERNEL
    elif site.openshift:
        built_for = RHCOS
    for (os, version), alike in _grouped(served, lambda group: (group.os_tag(config.release), group.label(built_for))):
        selector = {**own, **_os_selector(config, alike[0]), built_for: version}
        yield _workload(config, template, f"{template.name}-{os or NO_OS}", "nvidiaDrivers", owner, alike, selector, at)


def _workload(
    config: Config,
    template: Template,
    name: str,
    operand: str,
    owner: str,
    groups: Sequence[Nodes],
    selector: Tree,
    spec: Path = (),
) -> Workload:
    images = {
        container: image_on(config, use, groups[0], _locate(spec, use.section))
        for container, use in template.images.items()
    }
    alternatives = tuple(_images_for_other_systems(config, template, groups, spec))
    reached: tuple[Nodes, ...] = ()
    if template.label:
        picked = [groups[place] for place in NodeIndex(groups).select(template.selector)]
        reached = tuple(group for group in picked if deploys_on(config, group, template.label))
        selector = {DEPLOY_LABEL + template.label: "true", **template.selector, **selector}
    selector = {key: value for key, value in selector.items() if value is not None}
    refusal = template.refusal or _lacks_image(config, template, images, spec)
    return Workload(name, operand, owner, template, selector, reached, images, alternatives, spec, refusal)


def _images_for_other_systems(
    config: Config, template: Template, groups: Sequence[Nodes], spec: Path
) -> Iterator[Image]:
    """For each OS but the first, the images whose tag has the OS in it."""
    uses = {_locate(spec, use.section): use for use in template.images.values() if use.suffix}
    if not uses:
        return
    for _, alike in _grouped(groups, lambda group: group.os_tag(config.release))[1:]:
        for path, use in uses.items():
            yield image_on(config, use, alike[0], path)


def _lacks_image(config: Config, template: Template, images: dict[str, Image], spec: Path) -> str:
    for container, use in template.images.items():
        repository, name, version = (part is not None for part in use.parts)
        is_partial = (repository or version) and not (repository and name and version)
        # A ClusterPolicy's precompiled driver is joined without a check.
        is_checked = config.release.has(behaviours.PARTIAL_IMAGE_REFUSED) and (spec or use.suffix != "kernel")
        if (is_partial and is_checked) or is_empty(images[container].reference):
            return f"`{use.section}` does not name a whole image"
    return ""


def _os_selector(config: Config, group: Nodes) -> Tree:
    name, tag = group.label(OS_ID), group.os_tag(config.release)
    if config.release.has(behaviours.DRIVER_SELECTS_MAJOR_OS) and name and tag and tag != group.os:
        return {OS_ID: name, f"{OS_VERSION}.major": tag.removeprefix(name)}
    return without_empty({OS_ID: name, OS_VERSION: group.label(OS_VERSION)})


def _is_precompiled(template: Template) -> bool:
    return any(use.suffix == "kernel" for use in template.images.values())


def _grouped(groups: Sequence[Nodes], key: Callable[[Nodes], Any]) -> list[tuple[Any, list[Nodes]]]:
    found: dict[Any, list[Nodes]] = {}
    for group in groups:
        found.setdefault(key(group), []).append(group)
    return list(found.items())


def _kernel_in_name(kernel: str | None) -> str:
    """A kernel as the operator puts it in a name."""
    if kernel is None:
        return NO_KERNEL
    return re.sub("(x86_64|aarch64)(_64k)?", "", kernel).replace("_", ".").removesuffix(".").lower()


def _locate(spec: Path, path: str) -> Path:
    first, *rest = split_path(path)
    if not spec or first in ("hostPaths", "version", "pools"):
        return (first, *rest)
    return (*spec, *rest) if first == "driver" else (*spec, first, *rest)


def _pattern(text: str) -> str:
    """A regular expression in which <os>, <kernel> and <rhcos> match anything."""
    return ".+".join(map(re.escape, re.split("<(?:os|kernel|rhcos)>", text)))
