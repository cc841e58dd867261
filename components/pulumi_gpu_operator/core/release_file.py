"""The content of a release's file, which is written as its differences from the release that it is `basedOn`."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from .kubernetes.objects import grants
from .release import Release, split_image
from .tree import Path, Tree, copied, dotted, get, merge, put, remove, scalars_in

_OWN_TAG = "{release}"
_USUAL_PULL_POLICY = "IfNotPresent"
_IMAGE_PARTS = ("repository", "image", "version")
_KEYS = {"version", "basedOn", "images", "defaults", "newSettings", "permissions", "crds", "notCarriedOver"}


def release_from(facts: Tree, is_shipped: bool) -> Release:
    """`facts` is a file's content, laid over its base."""
    images: Tree = {}
    for path, reference in facts["images"].items():
        image = split_image(reference.replace(_OWN_TAG, facts["version"]))
        for part, value in {**image, "imagePullPolicy": _USUAL_PULL_POLICY}.items():
            put(images, f"{path}.{part}", value)
    return Release(
        facts["version"],
        merge(images, facts["defaults"]),
        facts["permissions"],
        crd_changes=facts.get("crds", {}),
        new_settings=facts.get("newSettings", {}),
        not_carried_over=tuple(facts.get("notCarriedOver", ())),
        is_shipped=is_shipped,
    )


def check_added(content: Any, version: str, shipped: Sequence[str]) -> None:
    """Raises ValueError, with the reason, for a file that has been damaged."""
    if not isinstance(content, dict) or not content.keys() <= _KEYS:
        raise ValueError(f"Must be a map with no other keys than {', '.join(sorted(_KEYS))}.")
    if content.get("version") != version:
        raise ValueError(f"`version` must be {version}, as in the file's name.")
    if content.get("basedOn") not in shipped:
        raise ValueError("`basedOn` must be a release that this version of the library ships.")
    items: dict[str, Any] = {"images": str | None, "defaults": dict, "permissions": dict, "crds": dict | None}
    for key, kind in (items | {"newSettings": object}).items():
        section = content.get(key, {})
        if not isinstance(section, dict) or not all(isinstance(item, kind) for item in section.values()):
            raise ValueError(f"`{key}` is not in the form that `gpuop release add` writes.")
    for path, verbs in scalars_in(content.get("permissions", {})):
        if len(path) != 2 or not isinstance(path[1], str) or not isinstance(verbs, str | None):
            raise ValueError(f"`permissions.{dotted(path)}` must be verbs with spaces between them.")
    if not isinstance(content.get("notCarriedOver", []), list):
        raise ValueError("`notCarriedOver` must be a list of sentences.")


def images_apart(defaults: Tree, version: str) -> tuple[Tree, Tree]:
    """The whole images among the defaults, as one reference each, and the other defaults."""
    images, others = {}, copied(defaults)
    places: list[Path] = [path[:-1] for path, _ in scalars_in(defaults) if path[-1] == "image"]
    for at in places:
        if not all(get(defaults, (*at, part)) for part in _IMAGE_PARTS):
            continue
        repository, name, tag = (str(remove(others, (*at, part))) for part in _IMAGE_PARTS)
        separator = "@" if tag.startswith("sha256:") else ":"
        images[dotted(at)] = f"{repository}/{name}{separator}{_OWN_TAG if tag == version else tag}"
        if get(others, (*at, "imagePullPolicy")) == _USUAL_PULL_POLICY:
            remove(others, (*at, "imagePullPolicy"))
        if not get(others, at):
            remove(others, at)
    return images, others


def permissions_of(role: Tree, like: Tree) -> Tree:
    """A role's rules as `group/resource... =name: verbs` entries.

    Resources stay grouped and ordered as in `like`, so that a file's differences are only those of substance.
    """
    verbs_of: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for group, resource, name, verb in grants(role):
        verbs_of[group, resource, name].append(verb)

    entries = {}
    for subject, usual in like.items():
        group, _, words = subject.partition("/")
        resources, _, name = words.partition(" =")
        keys = [(group, resource, name) for resource in resources.split()]
        verbs = verbs_of.get(keys[0], [])
        if verbs and all(set(verbs_of.get(key, [])) == set(verbs) for key in keys):
            entries[subject] = usual if set(usual.split()) == set(verbs) else " ".join(verbs)
            for key in keys:
                del verbs_of[key]

    alike: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for (group, resource, name), verbs in verbs_of.items():
        alike[group, name, " ".join(verbs)].append(resource)
    for (group, name, allowed), kinds in alike.items():
        entries[f"{group}/{' '.join(kinds)}" + (f" ={name}" if name else "")] = allowed
    return entries
