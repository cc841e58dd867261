"""Node Feature Discovery against its chart's output, and the settings that no recorded render covers."""

import pulumi
import pytest
import yaml

import pulumi_gpu_operator as gpu
from chart import comparable, load
from conformance.test_chart import structure
from harness.reference import REFERENCE, needs_reference
from pulumi_gpu_operator.core.model.lenient import validate_leniently
from pulumi_gpu_operator.core.tree import get, pick, remove, scalars_in
from pulumi_gpu_operator.gpu.releases import shipped_release, shipped_versions
from pulumi_gpu_operator.gpu.render.feature_rules import node_feature_rule
from pulumi_gpu_operator.nfd.render.crds import nfd_crds
from pulumi_gpu_operator.nfd.render.objects import nfd_objects
from pulumi_gpu_operator.stack.resolve import resolve

SUBCHART = "node-feature-discovery"
CHECKSUM = ("spec", "template", "metadata", "annotations", "checksum/config")
SCHEMA = ("versions", 0, "schema", "openAPIV3Schema", "properties")


def objects(version="v26.7.0", **nfd):
    return nfd_objects(resolve(gpu.GpuOperatorArgs.from_tree({"version": version, "nfd": nfd})))


def pod(workload):
    return workload["spec"]["template"]["spec"]


def is_nfds(item):
    return get(item, ("metadata", "labels", "app.kubernetes.io/name")) == SUBCHART


def subchart_values(values):
    found = (get(values, path[: path.index(SUBCHART) + 1]) for path, _ in scalars_in(values) if SUBCHART in path)
    return next(found, None)


def real_renders():
    for file in sorted(REFERENCE.glob("cases/values/*/values.yaml")):
        values = subchart_values(yaml.load(file.read_bytes(), yaml.CSafeLoader))
        for render in sorted(file.parent.glob("v[0-9]*.yaml")) if values else ():
            if "nfd-worker.conf" in render.read_text():
                yield pytest.param(values, render, id=f"{file.parent.name}-{render.stem}")


@needs_reference
@pytest.mark.parametrize(("values", "render"), list(real_renders()))
def test_real_values_give_the_charts_objects(values, render):
    theirs = filter(is_nfds, load(render))
    # The subchart itself has no such keys.
    settings = {key: value for key, value in values.items() if key not in ("tolerations", "serviceAccount", "image")}
    if repository := get(values, "image.repository"):
        settings["repository"], _, settings["image"] = repository.rpartition("/")
    # Not validated, since one file has a taint key that the model refuses and the chart passes on.
    ours = nfd_objects(resolve({"version": render.stem, "nfd": settings})).values()
    mistakes = validate_leniently(gpu.NodeFeatureDiscoveryArgs, settings).findings
    assert all("tolerations" in mistake.at for mistake in mistakes)
    assert comparable(ours) == comparable(theirs)


@needs_reference
@pytest.mark.parametrize("version", shipped_versions())
def test_files_and_checksums_equal_the_charts_so_a_takeover_restarts_nothing(version):
    def exact(items):
        return {item["metadata"]["name"]: text for item in items if (text := item.get("data") or get(item, CHECKSUM))}

    assert exact(objects(version).values()) == exact(load(REFERENCE / "upstream" / version / "default.yaml"))


@needs_reference
@pytest.mark.parametrize("version", shipped_versions())
def test_crds_have_upstreams_structure(version):
    upstream = load(REFERENCE / "upstream" / version / "crds/nfd-api-crds.yaml")
    ours, theirs = (
        {crd["metadata"]["name"]: structure(crd["spec"]) for crd in crds}
        for crds in (nfd_crds(shipped_release(version)), upstream)
    )
    features = ("nodefeatures.nfd.k8s-sigs.io", *SCHEMA, "spec")
    assert remove(ours, features) == {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    remove(theirs, features)
    assert ours == theirs


@pytest.mark.parametrize(
    ("version", "name", "label"),
    [("v25.10.1", "nvidia-nfd-nodefeaturerules", "cc.capable"), ("v26.3.3", "nvidia-kernel-modules", "gds.capable")],
)
def test_the_feature_rule_follows_the_release(version, name, label):
    rule = node_feature_rule(resolve({"version": version}))
    assert rule["metadata"] == {"name": name}
    assert {f"nvidia.com/{label}": "true"} in [each.get("labels") for each in rule["spec"]["rules"]]


def test_purposes_do_not_follow_names():
    renamed = objects(fullnameOverride="nfd", master={"serviceAccount": {"name": "other"}})
    assert renamed["master"]["metadata"]["name"] == "nfd-master"
    assert list(renamed) == list(objects()) == list(objects("v24.6.2"))


def test_a_config_change_restarts_only_its_daemon():
    before, after = objects(), objects(worker={"config": {"core": {"sleepInterval": "30s"}}})
    assert {key for key in before if before[key] != after[key]} == {"worker-config", "worker"}
    assert yaml.safe_load(after["worker-config"]["data"]["nfd-worker.conf"]).keys() == {"core", "sources"}


def test_an_account_that_two_daemons_create_is_rendered_once():
    rendered = objects(worker={"serviceAccount": {"create": True, "annotations": {"a": "b"}}}).values()
    (account,) = (item for item in rendered if item["kind"] == "ServiceAccount")
    assert pick(account["metadata"], ("name", "annotations")) == {"name": SUBCHART, "annotations": {"a": "b"}}


def test_the_topology_updater_brings_its_account_role_and_crd():
    added = objects(topologyUpdater={"enable": True, "createCRDs": True})
    kinds = sorted(item["kind"] for key, item in added.items() if key not in objects())
    assert (
        " ".join(kinds) == "ClusterRole ClusterRoleBinding ConfigMap CustomResourceDefinition DaemonSet ServiceAccount"
    )
    account = pod(added["topology-updater"])["serviceAccountName"]
    assert added["topology-updater-cluster-role-binding"]["subjects"][0]["name"] == account
    assert added["topology-updater-account"]["metadata"]["name"] == account


def test_gc_listens_where_its_probes_look():
    (container,) = pod(objects(gc={"port": 9000})["gc"])["containers"]
    assert "-port=9000" in container["args"]
    assert container["ports"] == [{"name": "http", "containerPort": 9000}]


def test_a_default_that_is_unset_leaves_the_pod():
    unset = {"v24.9.2": "nfd.worker.livenessProbe", "v26.7.0": "nfd.worker.dnsPolicy"}
    old, new = (pod(nfd_objects(resolve({"version": v, "unset": [path]}))["worker"]) for v, path in unset.items())
    assert [key for key in old["containers"][0] if "Probe" in key] == ["readinessProbe"]
    assert "dnsPolicy" not in new


def test_max_unavailable_replaces_the_default_budget():
    budget = objects(master={"podDisruptionBudget": {"enable": True, "maxUnavailable": 1}})["master-budget"]
    assert pick(budget["spec"], ("minAvailable", "maxUnavailable")) == {"maxUnavailable": 1}


@pulumi.runtime.test
def test_outputs_give_the_same_objects():
    def settings(value):
        return {
            "version": value("v0.19.1"),
            "namespaceOverride": value("nfd"),
            "master": {"extraLabelNs": [value("a.io"), "b.io"], "serviceAccount": {"name": value("nfd")}},
            "worker": {"config": {"core": {"labelWhiteList": value("^pci")}}, "priorityClassName": value("high")},
            "topologyUpdater": {"enable": True, "watchNamespace": value("jobs"), "kubeletConfigPath": value("/k")},
        }

    def rendered(value):
        return nfd_objects(resolve(gpu.GpuOperatorArgs.from_tree({"nfd": settings(value)})))

    def compare(resolved):
        assert resolved == rendered(str)

    return pulumi.Output.from_input(rendered(pulumi.Output.from_input)).apply(compare)
