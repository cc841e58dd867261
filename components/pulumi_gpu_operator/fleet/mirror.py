"""Moves images to the user's registry, and attaches its pull secrets."""

import re
from typing import Any

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import is_output, when_resolved
from pulumi_gpu_operator.core.kubernetes.image import IMAGE_PARTS, Image, image_reference
from pulumi_gpu_operator.core.kubernetes.registries import is_public, split_host
from pulumi_gpu_operator.core.model.fields import fields_set_in
from pulumi_gpu_operator.core.tree import Path, Tree, get, is_empty, pick, without_empty

_MAPPING = ("registry", "sources", "flat", "images", "digests")


def apply_mirror(config: Config) -> None:
    """Also records each image's source and target in `mirror.moves`, for the rules and for copying."""
    if (mirror := config.values.get("mirror")) is None:
        return
    if "login" in mirror:
        name = mirror["login"].setdefault("secretName", "gpu-registry")
        mirror["pullSecrets"] = _joined(mirror.get("pullSecrets", []), [name])
    secrets, mapping, moves = mirror.get("pullSecrets", []), pick(mirror, _MAPPING), []
    for path, image in _images(config):
        if _has_reference(image):
            moves.append(_move(mapping, image))
        if secrets and not _shares_a_drivers_pod(path):
            image["imagePullSecrets"] = _joined(image.get("imagePullSecrets", []), secrets)
    for runtime_class in get(config.values, "kataManager.config.runtimeClasses", []):
        artifacts = runtime_class["artifacts"]
        moves.append([artifacts["url"], when_resolved(target_of, mapping, artifacts["url"])])
        artifacts["url"] = moves[-1][1]
        if secrets and is_empty(artifacts.get("pullSecret")):
            artifacts["pullSecret"] = secrets[0]
    mirror["moves"] = moves


def move_image(config: Config, image: Tree) -> None:
    """Moves, in place, an image that `apply_mirror` does not find by its class."""
    mirror = config.values["mirror"]
    if _has_reference(image):
        mirror["moves"].append(_move(pick(mirror, _MAPPING), image))


def add_pull_secrets(config: Config, section: Tree, inherited: list[Any] | None = None) -> None:
    """`inherited` is what the section pulls with while it has no list of its own."""
    if secrets := config.values["mirror"].get("pullSecrets"):
        section["imagePullSecrets"] = _joined(section.get("imagePullSecrets") or inherited or [], secrets)


def name_and_version(reference: str) -> tuple[str, str]:
    """A reference split before its tag or digest, which keeps its `:` or `@`."""
    match = re.search(r"(:[^/@:]+)?(@.*)?$", reference)
    assert match
    return reference[: match.start()], match[0]


def target_of(mirror: Tree, reference: str) -> str:
    """Where an image is in the mirror. An image that the mirror does not cover stays where it is."""
    name, version = name_and_version(reference)
    digest = mirror.get("digests", {}).get(reference)
    if digest:
        version = f"@{digest}"
    if own_target := mirror.get("images", {}).get(name):
        name, own_version = name_and_version(own_target)
        return name + (own_version if own_version and not digest else version)
    return _name_in_mirror(mirror, name) + version


def _name_in_mirror(mirror: Tree, name: str) -> str:
    host, path = split_host(name)
    source = f"{host}/{path}"
    targets = {host: mirror["registry"]} if "registry" in mirror and is_public(name) else {}
    targets |= {prefix.strip("/"): target for prefix, target in mirror.get("sources", {}).items()}
    prefixes = [prefix for prefix in targets if source.startswith(f"{prefix}/")]
    if not prefixes:
        return name
    prefix = max(prefixes, key=len)
    target = targets[prefix].rstrip("/")
    # An image that is already in the mirror stays, even when the mirror is on a public host.
    if f"{name}/".startswith(f"{target}/"):
        return name
    rest = path.rpartition("/")[2] if mirror.get("flat") else source.removeprefix(f"{prefix}/")
    return f"{target}/{rest}"


def _images(config: Config) -> list[tuple[Path, Tree]]:
    def is_image(model: Any) -> bool:
        return model is not None and issubclass(model, Image)

    values = config.values
    settings = {key: value for key, value in values.items() if key != "pools"}
    found = [
        (path, image) for path, field, image in fields_set_in(config.model, settings) if is_image(field.shape.model)
    ]
    found += [(("nvidiaDrivers", index), driver) for index, driver in enumerate(values["nvidiaDrivers"])]
    return [(path, image) for path, image in found if "image" in image]


def _has_reference(image: Tree) -> bool:
    """A bare name, such as the default vgpu-manager, is not an image yet."""
    name = image.get("image")
    return not is_empty(name) and (not is_empty(image.get("repository")) or is_output(name) or "/" in str(name))


def _move(mapping: Tree, image: Tree) -> list[Any]:
    """Moves one image in place, and returns its source and target."""
    source, moved = image_reference(image), when_resolved(_moved, mapping, pick(image, IMAGE_PARTS))
    if is_output(moved):
        # Only the parts that can change become Outputs, so that a preview still shows the others.
        renamed = "images" in mapping or "digests" in mapping or is_empty(image.get("repository"))
        parts = IMAGE_PARTS if renamed else IMAGE_PARTS[:1]
        moved = {part: moved.apply(lambda new, part=part: new.get(part, "")) for part in parts}
    image.update(moved)
    return [source, image_reference(image)]


def _moved(mirror: Tree, image: Tree) -> Tree:
    """The image's repository, name and version in the mirror."""
    if not image.get("repository"):
        return {"image": target_of(mirror, image["image"])}
    source = image_reference(image).removesuffix(":")
    target = target_of(mirror, source)
    # The user's own split survives where it can, as in `image: gpu-operator@sha256`.
    after_repository = source.removeprefix(image["repository"])
    if target.endswith(after_repository):
        return {**image, "repository": target.removesuffix(after_repository)}
    name, version = name_and_version(target)
    repository, _, last = name.rpartition("/")
    return without_empty({"repository": repository, "image": last, "version": version[1:]})


def _shares_a_drivers_pod(path: Path) -> bool:
    # An NVIDIADriver's template lists these again, and breaks on GDRCopy's beside any other.
    return path[0] == "nvidiaDrivers" and len(path) > 2


def _joined(names: list[Any], more: list[Any]) -> list[Any]:
    return [*names, *(name for name in more if name not in names)]
