"""A release that this library does not ship, read through `helm` from a chart that the user pulled."""

import re
import subprocess
from functools import cache
from pathlib import Path

import yaml

from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.kubernetes.image import IMAGE_PARTS
from pulumi_gpu_operator.core.release import Release, closest_version, numbers, split_image
from pulumi_gpu_operator.core.tree import Tree, filled, get, leaves, merge, pick, put
from pulumi_gpu_operator.gpu.releases import DEFAULT_RELEASE, shipped_release, shipped_versions

_NAME = "gpu-operator"
_NFD = f"{_NAME}-node-feature-discovery"
# Each entry of a release's permissions, and the object that the chart renders for it.
_ROLES = {
    "ClusterRole": ("ClusterRole", _NAME),
    "Role": ("Role", _NAME),
    "nfd.master": ("ClusterRole", _NFD),
    "nfd.worker": ("Role", f"{_NFD}-worker"),
    "nfd.gc": ("ClusterRole", f"{_NFD}-gc"),
    "nfd.topologyUpdater": ("ClusterRole", f"{_NFD}-topology-updater"),
}
_TIMEOUT_SECONDS = 60
_PULL = "Get one with `helm pull nvidia/gpu-operator --version VERSION`."


def release_for(given: Tree) -> Release:
    """The release that the settings ask for: that of `chart`, or else the shipped one that `version` names."""
    version = given.get("version")
    if "chart" not in given:
        return shipped_release(version or DEFAULT_RELEASE)
    release = pulled_release(given["chart"])
    if version and version.removeprefix("v") != release.version.removeprefix("v"):
        message = f"This asks for {version}, but the chart is {release.version}."
        fix = "Make them agree, or leave `version` out."
        raise refusal(Finding("unknown-release", "error", ("version",), message, fix))
    return release


def pulled_release(path: str | Path) -> Release:
    """The version, CRDs, permissions and images of a .tgz or a folder, over the nearest shipped release."""
    try:
        # Helm would look a name that is not a local path up in its repositories.
        chart = Path(path).expanduser().resolve(strict=True)
    except (OSError, ValueError, RuntimeError):
        raise _refuse(f"There is no file or folder at {path}.") from None
    return _read(chart)


@cache
def _read(chart: Path) -> Release:
    tag = _app_version(chart)
    nearest = _nearest(tag)
    updater = "node-feature-discovery.topologyUpdater.enable=true"
    rendered = _helm(chart, "template", _NAME, "--namespace", _NAME, "--include-crds", "--no-hooks", "--set", updater)
    objects = {(item.get("kind"), get(item, "metadata.name")): item for item in rendered}
    for kind, name in (("CustomResourceDefinition", "clusterpolicies.nvidia.com"), _ROLES["ClusterRole"]):
        if (kind, name) not in objects:
            raise _refuse(f"{chart} is not NVIDIA's chart: it has no {kind} {name}.")
    images = _images(merge(*_helm(chart, "show", "values")), nearest, tag)
    worker = objects.get(("DaemonSet", f"{_NFD}-worker"))
    if image := get(worker, ("spec", "template", "spec", "containers", 0, "image")):
        images["nfd"] = split_image(image)
    permissions = {key: _permissions(objects[role]) for key, role in _ROLES.items() if role in objects}
    crds = tuple(
        {**pick(item, ("apiVersion", "kind", "spec")), "metadata": pick(item["metadata"], ("name", "annotations"))}
        for (kind, _), item in objects.items()
        if kind == "CustomResourceDefinition"
    )
    # An operand's default variables go with its image.
    policy = get(objects.get(("ClusterPolicy", "cluster-policy")), "spec", {})
    env = {key: {"env": get(section, "env") or None} for key, section in policy.items() if key in images}
    version = "v" + tag.removeprefix("v")
    return Release(version, merge(nearest.defaults, images, env), nearest.permissions | permissions, crds)


def _app_version(chart: Path) -> str:
    about = merge(*_helm(chart, "show", "chart"))
    if about.get("name") != _NAME:
        raise _refuse(f"{chart} is the chart `{about.get('name')}`, not NVIDIA's `{_NAME}`.")
    tag: str = about.get("appVersion", "")
    if not re.fullmatch(r"v?\d+\.\d+\.\d+\S*", tag):
        message = f"The chart's appVersion is `{tag}`, as in a Git checkout, so its images would be of no release."
        raise _refuse(message, f"{_PULL} Or run `helm package --version VERSION --app-version VERSION` on this one.")
    return tag


def _nearest(version: str) -> Release:
    """The shipped release of the same series, or else the last one before it."""
    if numbers(version)[:2] < numbers(shipped_versions()[0])[:2]:
        message = f"The chart is {version}, whose objects differ from those of the oldest release that we can render."
        raise _refuse(message, f"Use {shipped_versions()[0]} or later.")
    return shipped_release(closest_version(shipped_versions(), version))


def _images(values: Tree, nearest: Release, tag: str) -> Tree:
    images: Tree = {}
    for path, _ in leaves(nearest.defaults):
        if path[-1] == "image":
            at = path[:-1]
            # The operator's own images have no version in the values, and take the chart's.
            follows = {"version": tag} if get(nearest.defaults, (*at, "version")) == nearest.version else {}
            given = {part: get(values, (*at, part)) for part in IMAGE_PARTS}
            put(images, at, merge(get(images, at, {}), follows, filled(given)))
    return images


def _permissions(role: Tree) -> Tree:
    """A role's rules in the catalog's form."""
    verbs: dict[str, list[str]] = {}
    for rule in role.get("rules") or []:
        if not (rule.get("apiGroups") and rule.get("resources")):
            message = f"The chart's {role['kind']} {role['metadata']['name']} has a rule that is not about resources."
            raise _refuse(message, "Install this release with Helm: `gpuop render --to helm-values` gives the values.")
        words = " ".join([*rule["resources"], *(f"={name}" for name in rule.get("resourceNames", []))])
        for group in rule["apiGroups"]:
            verbs.setdefault(f"{group}/{words}", []).extend(rule.get("verbs", []))
    return {subject: " ".join(dict.fromkeys(allowed)) for subject, allowed in verbs.items()}


def _helm(chart: Path, *arguments: str) -> list[Tree]:
    """The maps that a command prints. None of those used here contacts a cluster or a registry."""
    try:
        done = subprocess.run(
            ["helm", *arguments, str(chart)], stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT_SECONDS
        )
    except FileNotFoundError:
        raise _refuse("Reading a chart takes the `helm` program, which is not on PATH.", "Install Helm.") from None
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _refuse(f"`helm` failed: {error}.", "Check that `helm template` works on the chart.") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace")
        reason = (said.partition("Error: ")[2] or said).strip().partition("\n")[0]
        raise _refuse(f"Helm cannot read {chart}: {reason}.")
    # What `show` prints is read as text throughout, so that a version such as 570.10 keeps its zero.
    loader = yaml.CBaseLoader if arguments[0] == "show" else yaml.CSafeLoader
    try:
        return [item for item in yaml.load_all(done.stdout, loader) if isinstance(item, dict)]
    except yaml.YAMLError:
        raise _refuse(f"What `helm {arguments[0]}` prints for {chart} is not YAML.") from None


def _refuse(message: str, fix: str = _PULL) -> ConfigError:
    return refusal(Finding("unreadable-chart", "error", ("chart",), message, fix))
