"""Charts for the real `helm`, made of a reference release's values, CRDs and default objects, with edits."""

import shutil
import subprocess
from pathlib import Path

import yaml

from harness.reference import REFERENCE

NFD = "node-feature-discovery"


class ChartDraft:
    """The chart of the release `like`, renamed `version`. Edit its attributes, then `write` it."""

    def __init__(self, version: str, like: str = "v26.7.0") -> None:
        self._source = REFERENCE / "upstream" / like
        self.about = {"apiVersion": "v2", "name": "gpu-operator", "version": version, "appVersion": version}
        self.values = yaml.load((self._source / "values.yaml").read_text(), yaml.CSafeLoader)
        objects = _documents((self._source / "default.yaml").read_text().replace(like, version))
        self.objects = {f"{item['kind']}/{item['metadata']['name']}": item for item in objects}
        crds = (crd for file in sorted(self._source.glob("crds/*")) for crd in _documents(file.read_text()))
        self.crds = {crd["spec"]["names"]["kind"]: crd for crd in crds}

    @property
    def policy(self) -> dict:
        return self.objects["ClusterPolicy/cluster-policy"]["spec"]

    def fields_of(self, kind: str) -> dict:
        return self.crds[kind]["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]

    def write(self, folder: Path) -> Path:
        files = {
            "Chart.yaml": [self.about],
            "values.yaml": [self.values],
            "crds/all.yaml": self.crds.values(),
            "templates/all.yaml": self.objects.values(),
            f"charts/{NFD}/Chart.yaml": [{"apiVersion": "v2", "name": NFD, "version": "0.1.0"}],
        }
        for path, documents in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(yaml.dump_all(documents, Dumper=yaml.CSafeDumper, sort_keys=False))
        shutil.copy(self._source / "nfd-values.yaml", folder / "charts" / NFD / "values.yaml")
        return folder

    def package(self, folder: Path) -> Path:
        chart = self.write(folder / "unpacked")
        subprocess.run(["helm", "package", chart, "--destination", folder], check=True, capture_output=True)
        return next(folder.glob("*.tgz"))


def network_chart(folder: Path, version: str, edit=lambda values, objects: None) -> Path:
    """The Network Operator's chart v26.4.1, with SR-IOV on, renamed `version` and changed by `edit`."""
    source = REFERENCE / "upstream" / "network-operator" / "v26.4.1"
    (values,), objects = (
        _documents(
            (source / name)
            .read_text()
            .replace("v26.4.1", version)
            .replace("nvidia-network-operator", "network-operator")
        )
        for name in ("values.yaml", "sriov.yaml")
    )
    objects += (crd for file in sorted(source.glob("crds/*")) for crd in _documents(file.read_text()))
    by_name = {f"{item['kind']}/{item['metadata']['name']}": item for item in objects}
    # The reference lacks the subchart's own values, so they are read back from what it rendered.
    pod = by_name["Deployment/network-operator-sriov-network-operator"]["spec"]["template"]["spec"]
    variables = {each["name"]: each.get("value") for each in pod["containers"][0]["env"]}
    sriov = values["sriov-network-operator"]
    sriov["operator"] |= {"tolerations": pod["tolerations"], "affinity": pod["affinity"]}
    sriov["sriovOperatorConfig"] |= {"logLevel": 2, "disableDrain": False, "configurationMode": "daemon"}
    sriov["images"]["metricsExporter"] = variables["METRICS_EXPORTER_IMAGE"]
    sriov["images"]["metricsExporterKubeRbacProxy"] = variables["METRICS_EXPORTER_KUBE_RBAC_PROXY_IMAGE"]
    edit(values, by_name)
    about = {"apiVersion": "v2", "name": "network-operator", "version": version[1:], "appVersion": version}
    (folder / "templates").mkdir(parents=True)
    for path, documents in (
        ("Chart.yaml", [about]),
        ("values.yaml", [values]),
        ("templates/all.yaml", by_name.values()),
    ):
        (folder / path).write_text(yaml.dump_all(documents, Dumper=yaml.CSafeDumper, sort_keys=False))
    return folder


def tomorrows_chart() -> ChartDraft:
    """A patch with a new driver, a changed default, a new permission, a new field with a default, and a new kind."""
    draft = ChartDraft("v26.7.9")
    draft.policy["driver"]["version"] = "610.10.01"
    draft.policy["dcgmExporter"]["serviceMonitor"]["interval"] = "30s"
    draft.objects["ClusterRole/gpu-operator"]["rules"].append(
        {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["get"]}
    )
    draft.fields_of("ClusterPolicy")["gfd"]["properties"]["novelty"] = {"type": "string", "description": "New."}
    draft.policy["gfd"]["novelty"] = "some"
    served = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
    names = {"kind": "Fan", "plural": "fans"}
    draft.crds["Fan"] = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "fans.nvidia.com"},
        "spec": {"group": "nvidia.com", "scope": "Cluster", "names": names, "versions": [served]},
    }
    return draft


def _documents(text: str) -> list[dict]:
    return [item for item in yaml.load_all(text, yaml.CSafeLoader) if item]
