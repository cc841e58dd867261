"""The images that a policy names. The operator has none of its own."""

import re

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.kubernetes.image import IMAGE_PARTS
from pulumi_gpu_operator.core.kubernetes.registries import is_public
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.tree import get
from pulumi_gpu_operator.network.predict.nodes import ARCH, nodes_of
from pulumi_gpu_operator.network.sections import Policy

from .subjects import (
    DRIVER_STATE,
    WEBHOOK,
    docs,
    each_policy,
    image_part,
    init_container,
    is_inherited,
    place,
    policies_with,
    pools_of,
    require_known,
    sections_of,
    setting,
    upstream,
    webhook_severity,
)

_DRIVER_VERSION = re.compile(r"(doca\d[\d.]*-)?\d+\.\d+-\d[\d.]*(-\d+)?")
_NODE_SUFFIX = re.compile(r"-(ubuntu|rhel|rhcos|sles)\d|-(amd64|arm64)$")
_PRECOMPILED_SYSTEMS = ("ubuntu22.04", "ubuntu24.04")
_PRECOMPILED_FLAVOUR = re.compile(r"-(generic|nvidia|aws|azure|oracle)(-|$)")
_AIR_GAP = docs("advanced/proxy-airgapped")


@rule("error", fix="Give the section a `repository`, an `image` and a `version`.", source=WEBHOOK)
def nic_image_incomplete(config: Config) -> Problems:
    """Each section of a NIC policy names a whole image, with no URL scheme."""
    for policy in each_policy(config):
        for section in sections_of(policy):
            if missing := [part for part in IMAGE_PARTS if not image_part(policy, section, part)]:
                message = f"It has no {' or '.join(missing)}, and the operator has no default, so it is not deployed."
                if policy.name:
                    message += " A NicNodePolicy takes nothing from `global`."
                yield Problem(place(policy, f"{section}.{missing[0]}"), message)
            if "://" in image_part(policy, section, "repository"):
                message = "With a URL scheme this is no image's name, so the pull fails."
                yield Problem(place(policy, f"{section}.repository"), message, "Start with the registry's host.")


@rule("error", fix="Write a driver's own version, such as doca3.4.1-26.04-1.1.0.0-1.", source=DRIVER_STATE)
def nic_driver_version(config: Config) -> Problems:
    """The NIC driver's version makes a tag that exists once the operator has added the node's OS."""
    for policy in policies_with(config, "ofedDriver"):
        at, version = place(policy, "ofedDriver.version"), image_part(policy, "ofedDriver", "version")
        if not version or version.startswith("sha256:"):
            continue
        is_usual = _DRIVER_VERSION.fullmatch(version)
        if is_inherited(config, policy, "ofedDriver.version"):
            if is_usual:
                yield Problem(at, "The webhook does not look at `global.version`.", severity=webhook_severity(config))
            else:
                yield Problem(at, "The driver takes `global.version`, but its tags are numbered apart.")
        elif _NODE_SUFFIX.search(version):
            yield Problem(
                at, "The operator adds the OS and the architecture again, which makes a tag that is not there."
            )
        elif version == "latest" or version.startswith("network-operator-"):
            yield Problem(at, "NVIDIA publishes no driver under this version.")
        elif not is_usual:
            message = "This is not in the form of NVIDIA's versions, which is the only one that the webhook accepts."
            yield Problem(at, message, severity=webhook_severity(config))


@rule("error", fix="Use a tag, or give each kernel a NicNodePolicy of its own.", source=DRIVER_STATE)
def nic_driver_digest(config: Config) -> Problems:
    """A NIC driver that is pinned by digest is precompiled, and serves one kind of node."""
    for policy in policies_with(config, "ofedDriver"):
        if not image_part(policy, "ofedDriver", "version").startswith("sha256:"):
            continue
        at, pools = place(policy, "ofedDriver.version"), pools_of(config, policy)
        if any(len({setting(pool, fact) for pool in pools} - {None}) > 1 for fact in ("os", "kernel")):
            yield Problem(at, "Nodes of several systems or kernels all get this one image, which fits only one.")
        elif not setting(policy.spec, "ofedDriver.forcePrecompiled"):
            fix = "Use a tag, or pin a precompiled image and set `forcePrecompiled`."
            yield Problem(at, "NVIDIA supports a digest only for a precompiled driver.", fix, "warning")


@rule("error", fix="Let the driver compile on the node, or build an image for that kernel.", source=DRIVER_STATE)
def nic_driver_not_precompiled(config: Config) -> Problems:
    """With `forcePrecompiled`, every kernel is of a kind for which NVIDIA builds the NIC driver."""
    for policy in policies_with(config, "ofedDriver"):
        if not setting(policy.spec, "ofedDriver.forcePrecompiled") or not _is_nvidias_tag(config, policy):
            continue
        config.pools_with("kernel", "--kernel")
        for pool in pools_of(config, policy):
            system, kernel = setting(pool, "os"), setting(pool, "kernel")
            if system not in (None, *_PRECOMPILED_SYSTEMS) or (kernel and not _PRECOMPILED_FLAVOUR.search(kernel)):
                message = (
                    f"NVIDIA precompiles nothing for the pool `{pool['name']}`."
                    " While one kernel lacks an image, no node of the policy gets a driver."
                )
                yield Problem(place(policy, "ofedDriver.forcePrecompiled"), message)


def _is_nvidias_tag(config: Config, policy: Policy) -> bool:
    """A repository that the user wrote may hold images that they built."""
    as_given = setting(config.given, policy.at, {})
    written = get(as_given, "ofedDriver.repository") or get(as_given, "global.repository", "nvcr.io/")
    return written.startswith("nvcr.io/") and not image_part(policy, "ofedDriver", "version").startswith("sha256:")


@rule("error", fix="Repeat the repository in `ofedDriver`.", source=upstream("pkg/docadriverimages"))
def nic_driver_repository_inherited(config: Config) -> Problems:
    """The NIC driver names its own repository, since the search for precompiled images ignores `global`."""
    for policy in policies_with(config, "ofedDriver"):
        if is_inherited(config, policy, "ofedDriver.repository") and image_part(policy, "ofedDriver", "repository"):
            at = place(policy, "ofedDriver.repository")
            message = "The operator looks for precompiled images on Docker Hub, finds none"
            if setting(policy.spec, "ofedDriver.forcePrecompiled"):
                yield Problem(at, f"{message}, and deploys no driver.")
            else:
                yield Problem(at, f"{message}, and compiles on every node.", severity="warning")


@rule("error", fix="Give the architectures different kernels, or a NicNodePolicy each.", source=DRIVER_STATE)
def nic_driver_two_architectures(config: Config) -> Problems:
    """Nodes with the same OS and kernel, which share one NIC driver DaemonSet, have the same architecture."""
    for policy in policies_with(config, "ofedDriver"):
        require_known(config.values, "pools")
        names = {pool["name"] for pool in pools_of(config, policy)}
        architectures: dict[tuple[str, str], set[str | None]] = {}
        for group in nodes_of(config, policy):
            if group.name in names and group.os and group.kernel:
                architectures.setdefault((group.os, group.kernel), set()).add(group.label(ARCH))
        for (system, kernel), found in architectures.items():
            if len(found) > 1:
                message = f"Both amd64 and arm64 nodes have {system} and {kernel}, so their one image keeps changing."
                yield Problem(place(policy, "ofedDriver"), message)


@rule("warning", fix="Set `mirror.registry`, or the chart's `operator.ofedDriver.initContainer`.", source=_AIR_GAP)
def nic_init_container_not_mirrored(config: Config) -> Problems:
    """Where the NIC driver comes from your own registry, so does its init container."""
    for policy in policies_with(config, "ofedDriver"):
        repository = image_part(policy, "ofedDriver", "repository")
        if not repository or is_public(f"{repository}/driver"):
            continue
        if (image := init_container(config)) and is_public(image):
            message = "No policy sets the driver's init container, so it still comes from a public registry."
            yield Problem(place(policy, "ofedDriver.repository"), message)


@rule("warning", fix="Set `forcePrecompiled`, `repoConfig` or `proxy`.", source=_AIR_GAP, pack="airgap")
def nic_driver_needs_packages(config: Config) -> Problems:
    """A NIC driver that may be compiled on the node has a package mirror or a proxy."""
    if config["platform"] == "openshift":
        return
    for policy in policies_with(config, "ofedDriver"):
        names = [variable["name"].lower() for variable in setting(policy.spec, "ofedDriver.env", [])]
        has_source = setting(policy.spec, "ofedDriver.repoConfig.name") or {"http_proxy", "https_proxy"} & set(names)
        if not has_source and not setting(policy.spec, "ofedDriver.forcePrecompiled"):
            message = "Unless the registry has an image for the node's kernel, the NIC driver downloads packages."
            yield Problem(place(policy, "ofedDriver.repoConfig"), message)
