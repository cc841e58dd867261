"""Where a provider points, as digests for the state, from which the next update learns that it would be replaced."""

from contextlib import suppress

from pulumi_gpu_operator.cluster.kubeconfig import Target, is_text, select
from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.tree import Tree, digest, map_scalars, without_empty


def identity_of(settings: Tree) -> Tree:
    kubeconfig, context, cluster = (settings.get(key) for key in ("kubeconfig", "context", "cluster"))
    entry = None
    with suppress(ConfigError):
        entry = kubeconfig and digest(map_scalars(select(Target(kubeconfig, context, cluster))[0], str))
    # Credentials rotate, so a kubeconfig's text counts only by its cluster.
    source = entry if kubeconfig and is_text(kubeconfig) else kubeconfig
    return without_empty(
        {
            "settings": digest([source or None, context, cluster]),
            "entry": entry,
            "identifier": (identifier := settings.get("clusterIdentifier")) and digest(identifier),
            "renders": bool(settings.get("renderYamlToDirectory")) or None,
        }
    )


def is_replaced(old: Tree, new: Tree) -> bool:
    """The provider's own rule. It holds between two providers too, and for the default one."""

    def differ(key: str) -> bool:
        return key in old and key in new and old[key] != new[key]

    if "identifier" in old and "identifier" in new:
        return differ("identifier")
    return (differ("settings") and differ("entry")) or "renders" in new
