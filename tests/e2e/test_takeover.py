import json
import re
import subprocess
from base64 import b64decode, b64encode

import pytest
import yaml

from chart import load
from e2e.programs import FROM_CONFIG, object_steps, refused, settings, succeeded, uids
from harness.reference import REFERENCE
from pulumi_gpu_operator.cluster.existing import OWNER
from pulumi_gpu_operator.core.tree import get, merge
from pulumi_gpu_operator.stack import render
from pulumi_gpu_operator.stack.resolve import resolve

pytestmark = pytest.mark.needs_reference
VERSION = "v26.3.3"
CRDS = render.crds(resolve({"version": VERSION}))


def helm(cluster, *args):
    command = ["helm", f"--kubeconfig={cluster.kubeconfig}", "--namespace=gpu-operator", *args]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def install_with_helm(cluster, folder, change):
    """A real release of the objects that NVIDIA's chart renders."""
    objects = [change(item) for item in load(REFERENCE / "upstream" / VERSION / "default.yaml")]
    for name, documents in ("templates", objects), ("crds", CRDS):
        (folder / name).mkdir(parents=True)
        (folder / name / "all.yaml").write_text(yaml.safe_dump_all(documents))
    (folder / "Chart.yaml").write_text(yaml.safe_dump({"apiVersion": "v2", "name": "gpu-operator", "version": "1.0.0"}))
    helm(cluster, "install", "gpu-operator", str(folder), "--create-namespace")


def policy(cluster, name="cluster-policy"):
    return cluster.get("clusterpolicy", name)


def generations(cluster):
    return {item["metadata"]["name"]: item["metadata"]["generation"] for item in cluster.get("daemonsets")}


def test_a_helm_release_is_adopted_in_place(cluster, stack, tmp_path):
    named = {"driver": {"kernelModuleConfig": {"name": "modules"}}}
    own = named | {"dcgmExporter": {"env": [{"name": "A", "value": "b"}]}}

    def modules(**data):
        return {
            "driver": {"kernelModuleConfig": {"name": "modules", "data": {f"{k}.conf": v for k, v in data.items()}}}
        }

    install_with_helm(
        cluster,
        tmp_path / "chart",
        lambda item: merge(item, {"spec": own}) if item["kind"] == "ClusterPolicy" else item,
    )
    files = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "modules", "namespace": "gpu-operator"}}
    cluster.apply([files | {"data": {"a.conf": "one", "b.conf": "two"}}], field_manager="helm")
    before, workers, spec = uids(cluster), generations(cluster), policy(cluster)["spec"]

    gpu = stack(FROM_CONFIG, config=settings())
    refused(gpu.preview(), "already has a GPU Operator install", "Helm release `gpu-operator`", "`takeOver`")
    gpu.configure(settings(takeOver=True, clusterPolicyName="other"))
    refused(gpu.up(), f"Set it to `{VERSION}`", "Set it to `cluster-policy`")
    gpu.configure(settings(takeOver=True, version=VERSION, **named))
    refused(gpu.up(), "nvidia-dcgm-exporter", "guard.allow")

    gpu.configure(settings(takeOver=True, version=VERSION, **own | modules(a="one", b="two")))
    adopted = gpu.up("--skip-preview=false")
    assert {op for op, kind in object_steps(adopted) if not kind.endswith("Patch")} == {"import", "update"}
    assert uids(cluster) == before
    assert generations(cluster) == workers
    assert policy(cluster)["spec"]["daemonsets"] == spec["daemonsets"]
    assert "meta.helm.sh/release-name" not in policy(cluster)["metadata"]["annotations"]

    command = next(line for line in adopted.text.splitlines() if "kubectl label" in line).partition("kubectl ")[2]
    cluster.kubectl(*command.split())
    assert helm(cluster, "list", "--short") == ""
    succeeded(gpu.up())
    assert generations(cluster) == workers

    # What Helm set is now ours to remove, and the chart's label stays without the setting.
    gpu.configure(
        settings(version=VERSION, manage={"namespace": "adopt"}, guard={"enabled": False}, **modules(a="changed"))
    )
    succeeded(gpu.up())
    assert cluster.get("configmap", "modules", "gpu-operator")["data"] == {"a.conf": "changed"}
    assert get(policy(cluster), "spec.dcgmExporter.env") != own["dcgmExporter"]["env"]
    assert policy(cluster)["spec"]["daemonsets"]["labels"]["helm.sh/chart"] == f"gpu-operator-{VERSION}"
    assert uids(cluster) == before


def test_under_olm_only_the_resources_that_kubectl_made_are_adopted(cluster, stack):
    deployment = next(
        item
        for item in render.objects(resolve({"version": VERSION}))
        if item["metadata"]["name"] == "gpu-operator" and item["kind"] == "Deployment"
    )
    deployment["metadata"]["labels"] = {"olm.owner": f"gpu-operator-certified.{VERSION}"}
    cluster.kubectl("create", "namespace", "gpu-operator")
    cluster.apply([*CRDS, deployment], field_manager="olm")
    sections = (
        "daemonsets",
        "dcgm",
        "dcgmExporter",
        "devicePlugin",
        "driver",
        "gfd",
        "nodeStatusExporter",
        "operator",
        "toolkit",
    )
    spec = {section: {} for section in sections} | {"driver": {"useNvidiaDriverCRD": True}}
    manifest = {"apiVersion": "nvidia.com/v1", "kind": "ClusterPolicy", "metadata": {"name": "mine"}, "spec": spec}
    own = {"repository": "nvcr.io/nvidia", "image": "driver", "version": "580.95.05"}
    own["manager"] = {"repository": "nvcr.io/nvidia/cloud-native", "image": "k8s-driver-manager", "version": "v0.11.0"}
    driver = {"apiVersion": "nvidia.com/v1alpha1", "kind": "NVIDIADriver", "metadata": {"name": "a"}, "spec": own}
    cluster.kubectl("apply", "--filename=-", input=yaml.safe_dump_all([manifest, driver]))
    before = uids(cluster, "clusterpolicies,nvidiadrivers,deployments")

    gpu = stack(FROM_CONFIG, config=settings(takeOver=True, version=VERSION))
    refused(gpu.up(), "OLM manages the operator", "Set it to `mine`")
    live = {"version": VERSION, "clusterPolicyName": "mine", "operator": {"enabled": False}}
    live |= {"driver": spec["driver"], "nvidiaDrivers": [{"name": "a", **own}]}
    gpu.configure(settings(takeOver=True, **live))
    refused(gpu.up(), "guard.allow")

    gpu.configure(settings(takeOver=True, defaults="controller", **live))
    assert object_steps(gpu.up()) == [
        (op, kind) for kind in ("NVIDIADriver", "ClusterPolicy") for op in ("import", "update")
    ]
    assert uids(cluster, "clusterpolicies,nvidiadrivers,deployments") == before
    assert "version" not in policy(cluster, "mine")["spec"]["driver"]


SECRETS = {
    "proxy": "proxy-passphrase",
    "driver": "driver-passphrase",
    "operator": "operator-passphrase",
    "repo": "repo-passphrase",
    "licence": "licence-passphrase",
}
WITH_SECRETS = """
    import os, pulumi, pulumi_gpu_operator as gpu
    from pulumi_gpu_operator.core.tree import map_scalars

    def hide(value):
        return pulumi.Output.secret(os.environ[value[1:]]) if str(value).startswith("$") else value

    gpu.GpuOperator("gpu", map_scalars(pulumi.Config().require_object("gpuOperator"), hide))
"""


def settings_with(secrets):
    def env(name, key):
        return [{"name": name, "value": secrets[key]}]

    licence = {"gridd.conf": "FeatureType=1", "client_configuration_token.tok": secrets["licence"]}
    driver = {
        "useNvidiaDriverCRD": True,
        "licensingConfig": {"secretName": "licence", "data": licence},
        "repoConfig": {"configMapName": "repos", "data": {"a.repo": secrets["repo"]}},
    }
    return {
        "version": VERSION,
        "nfd": {"enabled": False},
        "operator": {"env": env("UPSTREAM", "operator")},
        "toolkit": {"env": env("UPSTREAM", "proxy")},
        "driver": driver,
        "nvidiaDrivers": [{"name": "a", "env": env("UPSTREAM", "driver")}],
    }


def revealed(secrets, *texts):
    """The secrets that are in any of the texts, as they are or in base64."""
    everything = "\n".join(texts)
    return [each for each in secrets if each in everything or b64encode(each.encode()).decode() in everything]


def test_a_takeover_shows_and_stores_no_secret(cluster, stack):
    def kubectl_apply(objects):
        cluster.kubectl("apply", "--filename=-", input=yaml.safe_dump_all(objects))

    cluster.apply(CRDS)
    cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")
    # The live driver has an older password than the settings.
    live = render.objects(resolve(settings_with(SECRETS | {"driver": "earlier-passphrase"})))
    kubectl_apply(live)
    kinds = "clusterpolicies,nvidiadrivers,secrets,configmaps"
    before = uids(cluster, kinds)

    wanted = settings(takeOver=True, **settings_with({name: f"${name}" for name in SECRETS}))
    gpu = stack(WITH_SECRETS, config=wanted, env=SECRETS)
    secrets = [*SECRETS.values(), "earlier-passphrase"]

    def discreet(result):
        stored = [file.read_text() for file in (gpu.folder.parent / "backend").rglob("*.json")]
        assert stored
        assert revealed(secrets, result.text, json.dumps(result.events), *stored) == []
        return result

    def allow(result):
        tokens = re.findall(r"change-[0-9a-f]+", result.text)
        assert tokens, result.text
        gpu.configure(merge(wanted, {"gpuOperator": {"guard": {"allow": tokens}}}))

    allow(discreet(gpu.preview("--json")))
    delete_operator = "kubectl delete deployment gpu-operator -n gpu-operator"
    refused(discreet(gpu.up("--diff")), delete_operator, "env.UPSTREAM.value", "kubectl edit configmap repos")

    cluster.kubectl(*delete_operator.split()[1:])
    cluster.kubectl("patch", "configmap", "repos", "--namespace=gpu-operator", '--patch={"data": {"a.repo": ""}}')
    if not (preview := discreet(gpu.preview("--json"))).ok:
        allow(preview)
        succeeded(discreet(gpu.preview("--json")))
    steps = object_steps(discreet(gpu.up("--diff", "--skip-preview=false")))
    assert {("import", kind) for kind in ("ClusterPolicy", "NVIDIADriver", "Secret", "ConfigMap")} <= set(steps)
    assert uids(cluster, kinds) == before
    assert cluster.get("configmap", "repos", "gpu-operator")["data"] == {"a.repo": SECRETS["repo"]}
    assert cluster.get("nvidiadriver", "a")["spec"]["env"][0]["value"] == SECRETS["driver"]
    assert "last-applied" not in str(cluster.get("secret", "licence", "gpu-operator")["metadata"]["annotations"])
    assert object_steps(discreet(gpu.up("--diff", "--refresh"))) == []


def test_with_take_over_left_on_edits_apply_and_unrecorded_objects_are_imported(cluster, stack):
    def configured(password, take_over=True, **more):
        mirror = {"registry": "mirror.example.com", "login": {"username": "me", "password": password}}
        return settings(takeOver=take_over, nfd={"enabled": False}, driver={"enabled": False}, mirror=mirror, **more)

    def pull_secret():
        return next(item for item in cluster.get("secrets") if item["type"] == "kubernetes.io/dockerconfigjson")

    def login():
        return b64decode(pull_secret()["data"][".dockerconfigjson"]).decode()

    gpu = stack(FROM_CONFIG, config=configured("initial", take_over=False))
    succeeded(gpu.up())
    gpu.configure(configured("first"))
    succeeded(gpu.up())
    assert "first" in login()

    # From 4.29 the provider creates objects under this manager, whatever the annotation asks for.
    metadata = pull_secret()["metadata"]
    entry = {"manager": "pulumi-kubernetes", "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1"}
    # Without the owner annotation, which an object made by 0.1.0 lacks.
    patch = {"metadata": {"managedFields": [entry | {"fieldsV1": {"f:data": {}}}], "annotations": {OWNER: None}}}
    cluster.kubectl(
        "patch", "secret", metadata["name"], "-n", "gpu-operator", "--type=merge", "--patch", json.dumps(patch)
    )
    # As an update leaves it when it is killed before recording it. From 4.29 a second create would fail.
    account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "mine", "namespace": "gpu-operator"}}
    cluster.apply([account], field_manager="gpuop")

    gpu.configure(configured("second", extraObjects=[account]))
    steps = object_steps(gpu.up())
    assert "second" in login()
    assert [step for step in steps if step[0] == "import"] == [("import", "ServiceAccount")]
