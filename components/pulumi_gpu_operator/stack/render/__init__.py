"""From an effective configuration to Kubernetes objects."""

from collections.abc import Iterator

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.findings import Finding, nearest, refusal
from pulumi_gpu_operator.core.overrides import overridden
from pulumi_gpu_operator.core.product import Part
from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.stack.products import in_install_order, network_product, products_of
from pulumi_gpu_operator.stack.rollout.plan import plan_object
from pulumi_gpu_operator.stack.verify.stored import settings_object
from pulumi_gpu_operator.stack.verify.triggers import runs_in_updates

from .nodes import never_pruned, node_patches
from .support import namespace, network_support, support_objects


def parts(config: Config) -> list[Part]:
    """Everything but the CRDs, in the order of creation."""
    found = list(_parts(config))
    _override(config, [part.objects for part in found])
    for part in found:
        for key, item in part.objects.items():
            if item.get("kind") == "Node":
                part.objects[key] = never_pruned(item)
    return found


def crds(config: Config) -> list[Tree]:
    """They are shared by all the clusters of a program, so a caller copies one before it edits it."""
    if get(config.given, "manage.crds") == "skip":
        return []
    products = products_of(config)
    if config["manage.crds"] == "skip":
        # It is only the default beside a GPU Operator that something else installs.
        products = network_product(config)
    return [crd for product in products for crd in product.crds(config)]


def objects(config: Config) -> list[Tree]:
    """Everything but the CRDs, as one list."""
    return [manifest for part in parts(config) for manifest in part.objects.values()]


def _parts(config: Config) -> Iterator[Part]:
    if config["manage.namespace"] != "skip":
        yield Part("namespace", "namespace", {"namespace": namespace(config)})
    if support := support_objects(config):
        yield Part("support", "support", support)
    if "rollout" in config.values:
        tests = {"tests": settings_object(config)} if runs_in_updates(config) else {}
        yield Part("support", "rollout", {"plan": plan_object(config), **tests})
    if patches := node_patches(config):
        yield Part("support", "nodes", patches)
    yield from network_support(config)
    for product in in_install_order(config):
        yield from product.parts(config)
    if extras := config.values.get("extraObjects"):
        yield Part("extra", "extra", _by_identity(extras))


def _by_identity(extras: list[Tree]) -> dict[str, Tree]:
    found: dict[str, Tree] = {}
    for index, item in enumerate(extras):
        names = (item.get("kind"), get(item, "metadata.namespace"), get(item, "metadata.name"))
        key = "-".join(name for name in names if isinstance(name, str)).lower()
        # Two API groups may have a kind of one name, and a name may be generated or not known yet.
        found[f"{key}-{index}" if key in found else key] = item
    return found


def _override(config: Config, groups: list[dict[str, Tree]]) -> None:
    targets = set()
    for group in groups:
        for key, item in group.items():
            kind, name = item.get("kind", ""), get(item, "metadata.name")
            targets |= {kind, f"{kind}/{name}"} if isinstance(name, str) else {kind}
            group[key] = overridden(config.values, item)
    if unmatched := [key for key in config.values.get("overrides", {}) if key not in targets]:
        raise refusal(*(_names_nothing(key, targets) for key in unmatched))


def _names_nothing(key: str, targets: set[str]) -> Finding:
    near = nearest(key, targets)
    fix = f"Did you mean `{near}`?" if near else "`gpuop render` shows the objects."
    return Finding("unknown-field", "error", ("overrides", key), "This names no object.", fix)
