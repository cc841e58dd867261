"""The release's defaults under the user's settings, and the proxy and the mirror over them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.kubernetes.image import IMAGE_PARTS
from pulumi_gpu_operator.core.model.fields import fields_set_in
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Path, Tree, get, merge, pick, put, remove, scalars_in
from pulumi_gpu_operator.fleet.mirror import add_pull_secrets, move_image
from pulumi_gpu_operator.fleet.proxy import add_env, proxy_variables
from pulumi_gpu_operator.network.model.args import NetworkOperatorArgs
from pulumi_gpu_operator.network.releases import DEFAULT_NETWORK_RELEASE, NETWORK_RELEASES, network_release
from pulumi_gpu_operator.network.sections import (
    DEFAULT_NAMESPACE,
    DEFAULT_RELEASE_NAME,
    NETWORK_LISTS,
    OBJECT_LISTS,
    ROOT,
    Policy,
    policies,
)

from .fabric import apply_fabric
from .placement import apply_placement

_OURS: Tree = {"namespace": DEFAULT_NAMESPACE, "releaseName": DEFAULT_RELEASE_NAME, "operator": {"enabled": True}}
_NUMBERED_APART = (("ofedDriver",), ("docaTelemetryService",))


def apply_network_defaults(config: Config) -> None:
    """The defaults that hold whatever the policies deploy. They go in before `unset` and the user's settings."""
    given = config.given.get("networkOperator", {})
    version = given.get("version", DEFAULT_NETWORK_RELEASE)
    release = NETWORK_RELEASES.find(version)
    if release is None:
        raise refusal(replace(NETWORK_RELEASES.unknown(version), at=(*ROOT, "version")))
    parts = ["operator", "nodeFeatureRules"]
    if _is_on(given.get("sriov")):
        parts.append("sriov")
    defaults = merge(_OURS, pick(release.defaults, parts), {"version": release.version})
    for image in _chart_images(defaults):
        image.pop("imagePullPolicy", None)
    config.values["networkOperator"] = defaults


def apply_network(config: Config) -> None:
    """Runs once the pools and the mirror are resolved."""
    network, release = config.values["networkOperator"], network_release(config)
    network["version"] = release.version
    _refuse_newer_fields(config, release)
    _refuse_repeated_names(network)
    if config.derived:
        apply_fabric(config)
    _remove_what_is_off(network)
    if config.derived:
        apply_placement(config)
    for policy in policies(network):
        _fill_images(config, policy, release)
        if "ofedDriver" in policy.spec:
            _complete_driver(config, policy)
    if config.origin == "model":
        _complete_networks(network)
    _apply_mirror(config, network)


def _is_on(section: Tree | None) -> bool:
    return section is not None and section.get("enabled") is not False


def _refuse_newer_fields(config: Config, release: Release) -> None:
    """The API server would drop them in silence."""
    for path, field, _ in fields_set_in(NetworkOperatorArgs, config.given.get("networkOperator"), ROOT):
        if not release.since(field.since):
            message = f"The Network Operator {release.version} does not have this field."
            fix = f"Use {field.since} or later, or remove it."
            raise refusal(Finding("field-newer-than-release", "error", path, message, fix))


def _refuse_repeated_names(network: Tree) -> None:
    for key in OBJECT_LISTS:
        for name, count in Counter(item["name"] for item in get(network, key, [])).items():
            if count > 1:
                message = f"{count} of these are named {name}, and would be one object."
                raise refusal(Finding("invalid-value", "error", (*ROOT, *key), message, "Give each its own name."))


def _remove_what_is_off(network: Tree) -> None:
    """Afterwards a section is deployed exactly when it is present, as in NVIDIA's resources."""
    for policy in policies(network):
        for key, section in list(policy.components()):
            if section.pop("enabled", True) is False:
                remove(policy.spec, key)
    if not _is_on(network.get("sriov")):
        network.pop("sriov", None)


def _fill_images(config: Config, policy: Policy, release: Release) -> None:
    """Writes each image whole, since the operator has no defaults and looks for driver tags without `global`."""
    shared = pick(policy.spec.get("global", {}), ("repository", "version"))
    if config.origin != "model":
        for _, section in policy.components():
            section.update(shared | section)
        return
    if "nicConfigurationOperator" in policy.spec:
        for part in ("operator", "configurationDaemon"):
            policy.spec["nicConfigurationOperator"].setdefault(part, {})
    for key, section in policy.components():
        inherited = pick(shared, ["repository"]) if key in _NUMBERED_APART else shared
        section.update(pick(get(release.defaults, key, {}), IMAGE_PARTS) | inherited | section)


def _complete_driver(config: Config, policy: Policy) -> None:
    driver, proxy = policy.spec["ofedDriver"], config.values.get("proxy", {})
    if not driver.get("forcePrecompiled"):
        add_env(driver, proxy_variables(proxy))
        certificates = driver.get("certConfig", {})
        if "caCertificate" in proxy and ("data" in certificates or "name" not in certificates):
            put(driver, ("certConfig", "data", "proxy-ca.crt"), proxy["caCertificate"])
    for key, name in (("certConfig", "nic-driver-certificates"), ("repoConfig", "nic-driver-repositories")):
        if "data" in driver.get(key, {}):
            driver[key].setdefault("name", name + policy.suffix)


def _complete_networks(network: Tree) -> None:
    for key in NETWORK_LISTS:
        for item in get(network, key, []):
            # A HostDeviceNetwork without one never becomes ready.
            item.setdefault("networkNamespace", "default")


def _apply_mirror(config: Config, network: Tree) -> None:
    if "mirror" not in config.values:
        return
    components = [section for policy in policies(network) for _, section in policy.components()]
    for image in (*_chart_images(network), *components):
        move_image(config, image)
    for section in pick(network, ("operator", "sriov")).values():
        add_pull_secrets(config, section)
    for policy in policies(network):
        for _, section in policy.components():
            # A section's own list takes the place of the global one.
            add_pull_secrets(config, section, get(policy.spec, "global.imagePullSecrets", []))


def _chart_images(network: Tree) -> Iterator[Tree]:
    """The images that are no policy's."""
    own = pick(network, ("operator", "sriov"))
    places: list[Path] = [path[:-1] for path, _ in scalars_in(own) if path[-1] == "image"]
    yield from (get(network, place) for place in places)
