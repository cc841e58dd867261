"""Image references that cannot be pulled, or that do not fit the release."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown, known
from pulumi_gpu_operator.core.kubernetes.image import IMAGE_PARTS, image_reference
from pulumi_gpu_operator.core.kubernetes.registries import is_public
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.rules import Problem, Problems, installs, rule, version_text
from pulumi_gpu_operator.core.tree import Path, get, split_path
from pulumi_gpu_operator.gpu import behaviours
from pulumi_gpu_operator.gpu.facts.drivers import FIRST_DRIVER_MANAGER, older
from pulumi_gpu_operator.gpu.model.sections import OPERANDS
from pulumi_gpu_operator.gpu.predict.drivers import DriverInEffect, drivers

from .sources import docs, upstream
from .subjects import deployed

_TYPES = upstream("api/nvidia/v1/clusterpolicy_types.go")
_VALUES = upstream("deployments/gpu-operator/values.yaml")
_NO_FALLBACK = ("vgpuManager", "kataManager")
_NVIDIAS_FOLDERS = ("nvcr.io", "nvcr.io/nvidia", "nvcr.io/nvidia/k8s", "nvcr.io/nvidia/cloud-native")
# The grammar of github.com/distribution/reference, part by part.
_WORD = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_HOST = r"(?:[A-Za-z0-9][-.A-Za-z0-9]*|\[[0-9a-fA-F:]+\])(?::\d+)?"
_TAG, _DIGEST = r"\w[-.\w]{0,127}", r"sha256:[0-9a-f]{64}"
_GRAMMAR = {
    "repository": (rf"{_HOST}(?:/{_WORD})*", "a registry and a lower-case path, with no scheme, tag or last slash"),
    "image": (rf"{_WORD}(?:/{_WORD})*", "a lower-case name, with no registry port, tag or digest"),
    "version": (rf"{_TAG}(?:@{_DIGEST})?|{_DIGEST}", "a tag, or sha256: and 64 hexadecimal digits"),
}
_OS_SUFFIX = re.compile(r"-(ubuntu|rhel|rhcos|rocky|centos|amzn|sles|debian|ol)\d[\d.]*$")


@dataclass(frozen=True)
class ImageInEffect:
    section: str
    """Where the release's defaults have it."""
    at: Callable[[str], Path]
    """Where the user can edit a part of it."""
    read: Callable[[str], str | None]
    has_fallback: bool
    """Whether the operator's environment can name it."""

    def __getitem__(self, part: str) -> str:
        text = self.read(part) or ""
        if re.search(r"\$\{|\{\{", text):
            raise NotKnown("an image whose name is a template")
        return text

    @property
    def per_os(self) -> bool:
        """Whether the operator appends the node's OS to the tag."""
        return self.section in ("driver", "gds", "gdrcopy", "vgpuManager")


def _in_section(config: Config, section: str) -> ImageInEffect:
    at = split_path(section)
    return ImageInEffect(section, lambda part: (*at, part), lambda p: config[(*at, p)], section not in _NO_FALLBACK)


def _in_driver(driver: DriverInEffect, section: str) -> ImageInEffect:
    prefix = f"{section}.".removeprefix("driver.")
    has_fallback = not driver.is_object or prefix == "manager."
    return ImageInEffect(section, lambda part: driver.at(prefix + part), lambda p: driver[prefix + p], has_fallback)


def images(config: Config) -> Iterator[ImageInEffect]:
    """The images of all that is deployed."""
    yield from (_in_section(config, key) for key in ("operator", "nfd") if installs(config, key))
    for key in deployed(config, *(key for key in OPERANDS if key not in ("driver", "gds", "gdrcopy"))):
        yield _in_section(config, key)
        if config[key, "driverManager"]:
            yield _in_section(config, f"{key}.driverManager")
    for driver in drivers(config):
        sidecars = (key for key in ("gds", "gdrcopy") if driver[f"{key}.enabled"])
        yield from (_in_driver(driver, section) for section in ("driver", "driver.manager", *sidecars))


@rule("error", fix="Set `repository`, `image` and `version`.", source=_TYPES)
def incomplete_image(config: Config) -> Problems:
    """An image has all three parts, or a whole reference in `image` alone. The vGPU manager has no default."""
    # A bare policy that kubectl applies gets no part from the defaults.
    is_bare = config["defaults"] == "controller" and not config.derived
    for image in images(config):
        missing = [part for part in IMAGE_PARTS if not image[part]]
        if is_bare and any(config.gave(image.at(part)) and image[part] for part in ("repository", "version")):
            missing = [part for part in IMAGE_PARTS if part in missing or not config.gave(image.at(part))]
            # An NVIDIADriver's CRD has a default for this one.
            missing = [part for part in missing if image.at(part)[::2] != ("nvidiaDrivers", "image")]
        is_whole = missing == ["repository", "version"] and re.search(":" if image.per_os else "[/:]", image["image"])
        # With no part at all, the operator's environment decides; the reader reports that.
        if missing and not is_whole and (len(missing) < len(IMAGE_PARTS) or not image.has_fallback):
            names = " and ".join(f"`{part}`" for part in missing)
            fix = "Build the image from NVIDIA's vGPU software, as there is no public one, and set all three."
            message = f"The image lacks {names}, so the operator has no reference to pull."
            yield Problem(image.at(missing[0]), message, fix if image.section == "vgpuManager" else "")


@rule("error", fix="Give the registry in `repository`, the name in `image` and the tag in `version`.", source=_TYPES)
def malformed_image(config: Config) -> Problems:
    """The three parts of an image join into a valid reference."""
    for image in images(config):
        if image.section == "draDriver" and not re.fullmatch(r"[-a-zA-Z0-9]*", image["image"]):
            yield Problem(image.at("image"), "The API server accepts only letters, digits and hyphens here.")
            continue
        if not all(image[part] for part in IMAGE_PARTS):
            continue
        for part, (pattern, expected) in _GRAMMAR.items():
            if len(image[part]) > 255 or not re.fullmatch(pattern, image[part]):
                yield Problem(image.at(part), f"The joined reference is not valid: this must be {expected}.")
        if "/" in image["image"] and "." in image["image"].partition("/")[0]:
            yield Problem(
                image.at("image"),
                "`image` holds a registry, or defaults to one, and the operator puts `repository` before it.",
                "Set `image` to the name alone, such as driver.",
                # A proxy's paths can start with the name of another registry.
                None if is_public(f"{image['repository']}/x") or not config.gave(image.at("image")) else "warning",
            )
        if re.fullmatch("[0-9a-f]{64}", image["version"]):
            yield Problem(
                image.at("version"), "A bare hash is read as a tag.", "Put sha256: before the hash.", "warning"
            )


@rule("error", fix="Remove the suffix.", source=upstream())
def os_suffix_in_version(config: Config) -> Problems:
    """The version of a driver, GDS, GDRCopy or vGPU manager has no OS suffix, which the operator appends."""
    for image in images(config):
        part = "version" if image["version"] or ":" not in image["image"] else "image"
        if image.per_os and (suffix := _OS_SUFFIX.search(image[part])):
            message = "The operator appends the node's OS to this, and no tag has it twice."
            yield Problem(image.at(part), message, f"Use {image[part][: suffix.start()]}.")


@rule("warning", fix="Keep those nodes on one OS, or use a tag.", source=upstream())
def digest_fits_one_os(config: Config) -> Problems:
    """An image that differs by OS is pinned by digest only where the nodes are known to run one OS."""
    for image in images(config):
        if image.per_os and "sha256:" in known(image_reference({part: image[part] for part in IMAGE_PARTS})):
            systems = {pool["os"] for pool in config["pools"] or [] if "os" in pool}
            if len(systems) != 1:
                at = image.at("version" if image["version"] else "image")
                yield Problem(at, "A digest gets no OS suffix, so every node runs this one image whatever its OS.")


@rule(
    "error",
    fix="Remove `repository`, `image` and `version`, to use the release's default image.",
    source=docs("release-notes"),
)
def image_retired(config: Config) -> Problems:
    """The validator, GFD and the VFIO manager each name the image that contains them in this release."""
    for key in deployed(config, "validator", "nodeStatusExporter", "gfd", "vfioManager"):
        at, name, tag = (key, "image"), config[key, "image"], numbers(config[key, "version"] or "")
        if name == "gpu-operator-validator" and tag >= (25, 10):
            yield Problem(at, "From v25.10 there is no such image: the validator is in gpu-operator.")
        elif name == "gpu-operator" and (22,) <= tag < (25, 10):
            yield Problem(at, "Before v25.10 this image has no validator: that is gpu-operator-validator.")
        elif name == "gpu-feature-discovery" and tag >= (0, 15) and config[key, "repository"] == "nvcr.io/nvidia":
            yield Problem(at, "From v0.15 there is no such image: GFD is in k8s-device-plugin.")
        elif (key, name) == ("vfioManager", "cuda") and config.release.has(behaviours.VFIO_MANAGER_IN_DRIVER_MANAGER):
            yield Problem(at, "From v26.3 the pod runs vfio-manage, which is in k8s-driver-manager and not here.")


@rule("warning", fix="Remove the version, to use the release's default.", source=docs("life-cycle-policy"))
def version_differs_from_release(config: Config) -> Problems:
    """The images of the operator and the validator are from the same release series as the CRDs."""
    release = config.release.version
    keys = list(deployed(config, "validator"))
    if installs(config, "operator"):
        keys.append("operator")
    for key in keys:
        series = numbers(config[key, "version"] or "")[:2]
        if len(series) == 2 and series != config.release.series:
            message = f"This image is from v{version_text(series)}, while the CRDs and defaults are those of {release}."
            yield Problem((key, "version"), message)


@rule("error", fix="Remove the version, to use the release's default.", source=_VALUES)
def driver_manager_too_old(config: Config) -> Problems:
    """The driver manager is v0.6.4 or later."""
    for image in images(config):
        version = numbers(image["version"]) if image.section.endswith(("driver.manager", "driverManager")) else ()
        if len(version) == 3 and older(version, FIRST_DRIVER_MANAGER):
            yield Problem(image.at("version"), f"The operator needs v{version_text(FIRST_DRIVER_MANAGER)} or later.")


@rule("warning", fix="Add the device plugin's secrets to `gfd.imagePullSecrets`.", source=upstream())
def gfd_lacks_pull_secret(config: Config) -> Problems:
    """With a device plugin configuration, GFD can pull the plugin's image, which its sidecars run."""
    if config["devicePlugin.config.name"] and (needed := config["devicePlugin.imagePullSecrets"]):
        held = {name for key in ("gfd", "validator") for name in config[key, "imagePullSecrets"] or []}
        if held.isdisjoint(needed) and any(deployed(config, "gfd")):
            yield Problem("gfd.imagePullSecrets", "GFD's pods also run the device plugin's image, without its secrets.")


@rule(
    "error",
    fix="List the secret on the driver alone: the pod's containers share it.",
    source=upstream("manifests/state-driver/0500_daemonset.yaml"),
)
def gdrcopy_pull_secret_breaks_driver(config: Config) -> Problems:
    """An NVIDIADriver does not have pull secrets both on GDRCopy and elsewhere, which the operator cannot render."""
    for driver in drivers(config):
        if not (driver.is_object and driver["gdrcopy.enabled"] and driver["gdrcopy.imagePullSecrets"]):
            continue
        on_gds = driver["gds.enabled"] and driver["gds.imagePullSecrets"]
        if driver["imagePullSecrets"] or driver["manager.imagePullSecrets"] or on_gds:
            message = "With pull secrets here and elsewhere in the pod, the operator cannot render the DaemonSet."
            yield Problem(driver.at("gdrcopy.imagePullSecrets"), message)


@rule("warning", fix="Remove the setting, to use the release's default.", source=_VALUES)
def unlikely_image(config: Config) -> Problems:
    """No image looks mistyped, with its name twice, the wrong folder of nvcr.io, or a tag unlike NVIDIA's."""
    for image in images(config):
        repository, name, tag = (image[part] for part in IMAGE_PARTS)
        stock = get(config.release.defaults, image.section, {})
        if tag and repository.endswith(f"/{name}"):
            message = f"The reference ends in {name}/{name}, as `image` is appended."
            yield Problem(image.at("repository"), message, "Take the image's name off the end of `repository`.")
        if name != stock.get("image") or not stock.get("version"):
            continue
        if repository != stock["repository"]:
            if repository in _NVIDIAS_FOLDERS and tag == stock["version"]:
                message = f"NVIDIA publishes this version in {stock['repository']}, so the pull is likely to fail."
                yield Problem(image.at("repository"), message)
        elif image.section != "driver" and re.match(r"v?\d+\.\d", tag):
            right = _in_nvidias_form(image.section, tag, stock["version"])
            if right != tag:
                yield Problem(image.at("version"), "NVIDIA's tags for this image have another form.", f"Use {right}.")


def _in_nvidias_form(section: str, tag: str, stock_tag: str) -> str:
    number = tag.removeprefix("v")
    # From v1.18 the toolkit has one image for every OS.
    if section == "toolkit" and numbers(tag) >= (1, 18) and re.search("-ub(untu|i)", tag):
        number = version_text(numbers(tag))
    return f"v{number}" if stock_tag.startswith("v") else number
