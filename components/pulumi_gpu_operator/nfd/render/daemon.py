"""One of Node Feature Discovery's daemons: its settings, and the names and labels that its chart gives it."""

import hashlib
from typing import Any, NamedTuple

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import when_resolved
from pulumi_gpu_operator.core.kubernetes.objects import manifest
from pulumi_gpu_operator.core.model.fields import fields_set_in
from pulumi_gpu_operator.core.release import Release
from pulumi_gpu_operator.core.tree import Tree, copied, get, is_empty, remove
from pulumi_gpu_operator.core.yaml_text import dump_yaml
from pulumi_gpu_operator.nfd import behaviours
from pulumi_gpu_operator.nfd.model.args import NodeFeatureDiscoveryArgs

_CHART = "node-feature-discovery"
_ROLES = {"master": "master", "worker": "worker", "gc": "gc", "topologyUpdater": "topology-updater"}


def setting(tree: Tree, path: str, otherwise: Any = None) -> Any:
    """A value that may be an Output. As in the chart, an empty one counts as unset."""
    value = get(tree, path)
    return otherwise if is_empty(value) else value


class Install(NamedTuple):
    """What the daemons share."""

    values: Tree
    release: Release
    release_name: str
    namespace: Any

    @classmethod
    def of(cls, config: Config) -> "Install":
        values, release = copied(config.values["nfd"]), config.release
        # Rules report these settings. Here they do nothing, as in the chart.
        for path, field, _ in fields_set_in(NodeFeatureDiscoveryArgs, config.values["nfd"]):
            if not release.since(field.since or "0") or (field.until and not release.until(field.until.release or "0")):
                remove(values, path)
        namespace = setting(values, "namespaceOverride", config.values["namespace"])
        return cls(values, release, config["releaseName"], namespace)

    @property
    def name(self) -> str:
        short = setting(self.values, "nameOverride", _CHART)
        joined = self.release_name if short in self.release_name else f"{self.release_name}-{short}"
        return _cut(setting(self.values, "fullnameOverride", joined))

    @property
    def selector(self) -> Tree:
        short = _cut(setting(self.values, "nameOverride", _CHART))
        return {"app.kubernetes.io/name": short, "app.kubernetes.io/instance": self.release_name}

    @property
    def labels(self) -> Tree:
        return {**self.selector, "app.kubernetes.io/version": self.release.defaults["nfd"]["version"]}

    @property
    def over_grpc(self) -> bool:
        """Whether workers call the master, which only the oldest releases can."""
        gates = self.values.get("featureGates", {})
        return self.release.has(behaviours.GRPC) and not (
            self.values.get("enableNodeFeatureApi") and gates.get("NodeFeatureAPI")
        )

    def daemons(self) -> list["Daemon"]:
        keys = [key for key in _ROLES if get(self.values, (key, "enable"))]
        nothing_to_collect = self.over_grpc and "topologyUpdater" not in keys
        return [Daemon(self, key, self.values[key]) for key in keys if key != "gc" or not nothing_to_collect]


class Daemon(NamedTuple):
    nfd: Install
    key: str
    values: Tree

    @property
    def role(self) -> str:
        return _ROLES[self.key]

    @property
    def name(self) -> str:
        return f"{self.nfd.name}-{self.role}"

    @property
    def rbac_name(self) -> str:
        return self.nfd.name if self.key == "master" else self.name

    @property
    def account(self) -> Any:
        unnamed = self.rbac_name if get(self.values, "serviceAccount.create") else "default"
        return setting(self.values, "serviceAccount.name", unnamed)

    @property
    def selector(self) -> Tree:
        return {**self.nfd.selector, "role": self.role}

    @property
    def config_file(self) -> str | None:
        return None if self.key == "gc" else f"nfd-{self.role}.conf"

    def manifest(self, api_version: str, kind: str, **body: Any) -> Tree:
        labels = {**self.nfd.labels, "role": self.role}
        return manifest(api_version, kind, self.name, labels, self.nfd.namespace, **body)

    def config_text(self) -> Any:
        return when_resolved(_as_helm_writes, self.values.get("config"))

    def checksum(self) -> Any:
        """Restarts the pods when their file changes. It follows the chart's, so that a takeover restarts none."""
        if self.nfd.values.get("checksumValuesOnly"):
            return when_resolved(_sha256, self.config_text())
        return when_resolved(self._config_map_checksum, self.nfd.namespace, self.config_text())

    def _config_map_checksum(self, namespace: str, text: str) -> str:
        """The chart hashes the text of its rendered ConfigMap, so this writes that text to the letter."""
        version = self.nfd.labels["app.kubernetes.io/version"]
        labels = {
            "helm.sh/chart": f"{_CHART}-{version.removeprefix('v')}",
            **self.nfd.labels,
            "app.kubernetes.io/version": f'"{version}"',
            "app.kubernetes.io/managed-by": "Helm",
        }
        lines = [] if self.key == "topologyUpdater" else [""]
        lines += ["apiVersion: v1", "kind: ConfigMap", "metadata:"]
        lines += [f"  name: {self.name}-conf", f"  namespace: {namespace}", "  labels:"]
        lines += [f"    {key}: {value}" for key, value in labels.items()]
        lines += ["data:", f"  {self.config_file}: |-"]
        lines += [f"    {line}" for line in text.split("\n")]
        return _sha256("\n".join(lines) + "\n")


def _cut(name: str) -> str:
    return name[:63].removesuffix("-")


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _as_helm_writes(settings: Any) -> str:
    return dump_yaml(_sorted(settings)).removesuffix("\n...\n").removesuffix("\n")


def _sorted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _sorted(value[key]) for key in sorted(value, key=str)}
    return [_sorted(item) for item in value] if isinstance(value, list) else value
