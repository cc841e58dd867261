"""One look at a live cluster, against a configuration or against its own custom resources."""

from dataclasses import replace

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import NotKnown
from pulumi_gpu_operator.core.findings import Finding, refusal
from pulumi_gpu_operator.core.tree import Tree, get, pick
from pulumi_gpu_operator.formats.read import read_objects
from pulumi_gpu_operator.gpu.releases import RELEASES

from .connection import Connection
from .existing import find_operator, release_of
from .judge import judge
from .kinds import NIC_API
from .live_objects import LiveObject
from .report import Cause, Report
from .snapshot import custom_resources, take_snapshot


def with_live_namespace(connection: Connection, config: Config) -> Config:
    """Values and manifests do not say where the operator runs."""
    if config.origin == "model" or config.gave("namespace"):
        return config
    namespace = _namespace(connection, next(iter(custom_resources(connection)), None))
    return replace(config, values={**config.values, "namespace": namespace})


def status(connection: Connection, config: Config) -> Report:
    config = with_live_namespace(connection, config)
    try:
        return judge(config, take_snapshot(connection, config))
    except NotKnown as missing:
        message = f"The cluster cannot be judged, since {missing.what} is encrypted or invalid."
        fix = "See `gpuop check`, or leave the file out."
        raise refusal(Finding("unknown-value", "error", (), message, fix)) from None


def own_config(connection: Connection, options: Tree) -> Config | None:
    """What a cluster's own custom resources say. `options` holds facts, such as the release, in the model's form."""
    found = sorted(custom_resources(connection), key=lambda item: item.manifest["metadata"]["creationTimestamp"])
    # The operator serves the oldest.
    roots = [item for item in found if item.kind != "NVIDIADriver"][:1]
    if not roots:
        return None
    objects = [roots[0].manifest, *(item.manifest for item in found if item.kind == "NVIDIADriver")]
    manifests = [
        {**pick(item, ("apiVersion", "kind", "spec")), "metadata": pick(item["metadata"], ("name", "labels"))}
        for item in objects
    ]
    facts = {"namespace": _namespace(connection, roots[0]), "operator": {"enabled": False}, **options}
    if (running := release_of(find_operator(connection))) and not pick(options, ("version", "chart")):
        facts["version"] = running
    return read_objects(manifests, facts).resolve(derive=False)


def own_status(connection: Connection, options: Tree) -> Report:
    """Judges a cluster by its own custom resources."""
    config = own_config(connection, options)
    if connection.serves(NIC_API, "NicClusterPolicy"):
        from .network.installed import find_network_operator, with_installed

        if (installed := find_network_operator(connection)).exists:
            config = with_installed(config, installed, {})
    if config is None:
        message = f"The cluster at {connection.server} has no ClusterPolicy or GPUCluster."
        return Report(causes=[Cause("resource-missing", message, "Install the operator, or choose another --context.")])
    report = judge(config, take_snapshot(connection, config), check_drift=False)
    if not config.release.borrowed_from:
        return report
    unknown = RELEASES.unknown(config.release.version)
    message = f"{unknown.message} Its operands are taken to be those of {config.release.borrowed_from}."
    return replace(report, causes=[*report.causes, Cause(unknown.rule, message, unknown.fix, blocks=False)])


def _namespace(connection: Connection, root: LiveObject | None) -> str:
    if root and root.status.get("namespace"):
        return str(root.status["namespace"])
    return str(get(find_operator(connection), "metadata.namespace", "gpu-operator"))
