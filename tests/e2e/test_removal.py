"""Nothing is deleted by surprise, and writes come in a safe order: on the real engine and API server."""

import json
import os
import re
import sys
from pathlib import Path

from clouds.oke.stand_in import install_oci
from clouds.test_pools import described
from e2e.programs import (
    FROM_CONFIG,
    ROOT,
    end_job,
    kept,
    object_steps,
    settings,
    start_job,
    succeeded,
    uids,
    urn_of,
)
from harness.cluster import Cluster
from harness.process import wait_until

FORCE = {"GPUOP_FORCE_DELETE": "test/test"}
WAY_THROUGH = "GPUOP_FORCE_DELETE=test/test"
DRIVER_OWNER = "nvidia.com/gpu-operator.driver.owner"
UPGRADE_STATE = "nvidia.com/gpu-driver-upgrade-state"

NAMED = """
    import pulumi, pulumi_gpu_operator as gpu

    config = pulumi.Config()
    if name := config.get("name"):
        aliases = [pulumi.Alias(name=old) for old in config.get_object("aliases", [])]
        options = pulumi.ResourceOptions(aliases=aliases, protect=config.get_bool("protect"))
        gpu.GpuOperator(name, gpu.args_from_config(), options)
"""


def pool(name, *nodes, **more):
    return {"name": name, "gpu": "L4", "nodeNames": list(nodes), **more}


def labels(cluster, node):
    return cluster.get("node", node)["metadata"]["labels"]


def token_in(result):
    assert not result.ok, result
    return re.findall(r"change-\w+(?=`)", result.text)[:1]


def revision(cluster):
    return json.loads(cluster.kubectl("get", "--raw=/api/v1/namespaces"))["metadata"]["resourceVersion"]


def history(cluster, path, since):
    """Every version that the objects under an API path have had since then. Revisions count across all kinds."""
    events = cluster.kubectl("get", f"--raw={path}?watch=1&resourceVersion={since}&timeoutSeconds=1")
    return [json.loads(line)["object"] for line in events.splitlines()]


def test_a_busy_cluster_refuses_every_way_of_deleting_until_it_is_forced(cluster, stack):
    def configure(name="gpu", aliases=(), **tree):
        site.configure({"name": name, "aliases": list(aliases), **settings(pools=[pool("a", "a-0")], **tree)})

    cluster.add_gpu_node("a-0")
    site = stack(NAMED)
    configure()
    succeeded(site.up())
    before, policy = uids(cluster), urn_of(site, ":ClusterPolicy")
    configure(name="gpu2")
    renamed_while_idle = site.up("--continue-on-error")
    assert not renamed_while_idle.ok and "Traceback" not in renamed_while_idle.text, renamed_while_idle
    assert "existing-install" in renamed_while_idle.text, renamed_while_idle
    assert uids(cluster) == before

    configure()
    start_job(cluster, "training", "a-0")
    before = uids(cluster)
    busy = ("training on a-0", "namespace ml", WAY_THROUGH)

    kept(site.destroy(), *busy)
    kept(site.destroy("--run-program", "--continue-on-error"), *busy)
    kept(site.destroy(f"--target={policy}", "--target-dependents"), *busy)
    kept(site.up(f"--replace={policy}"), *busy)
    configure(name="")
    kept(site.up(), *busy)
    assert uids(cluster) == before
    assert labels(cluster, "a-0")["gpuop/pool"] == "a"

    configure(name="gpu3", aliases=["gpu"])
    assert {op for op, _ in object_steps(site.up())} == {"update"}
    configure(name="gpu3", clusterPolicyName="other")
    configure(name="gpu3", clusterPolicyName="other", guard={"allow": token_in(site.up())})
    succeeded(site.up())
    assert [each["metadata"]["name"] for each in cluster.get("clusterpolicies")] == ["other"]

    site.env["GPUOP_FORCE_DELETE"] = "test/another-stack"
    kept(site.destroy(), *busy)
    site.env |= FORCE
    succeeded(site.destroy())
    assert cluster.get("clusterpolicies") == []


def test_an_idle_cluster_loses_only_what_was_ours_and_its_labels_last(cluster, stack):
    def configure(*nodes, **tree):
        pools = [pool("a", *nodes, driver={"version": "580.126.20"})]
        site.configure({"name": "gpu", **settings(pools=pools, **tree)})

    def up(*nodes):
        configure(*nodes)
        if not (result := site.up()).ok:
            configure(*nodes, guard={"allow": token_in(result)})
            result = site.up()
        succeeded(result)
        return result

    for name in "stays", "leaves", "gone", "goes-later", "joins", "busy":
        cluster.add_gpu_node(name, labels={DRIVER_OWNER: "default", "team": "ml"})
    start_job(cluster, "training", "busy")
    site = stack(NAMED)
    first = up("stays", "leaves", "gone", "goes-later", "busy")
    assert DRIVER_OWNER not in labels(cluster, "stays")
    assert labels(cluster, "busy")[DRIVER_OWNER] == labels(cluster, "joins")[DRIVER_OWNER] == "default"
    assert "stay on the default driver: busy" in first.text
    end_job(cluster, "training")

    cluster.kubectl("delete", "node", "gone")
    cluster.kubectl("label", "node", "stays", f"{DRIVER_OWNER}=a")
    up("stays", "goes-later", "joins")
    assert cluster.get("node", "gone") is None
    assert "gpuop/pool" not in labels(cluster, "leaves")
    assert DRIVER_OWNER not in labels(cluster, "joins")
    assert labels(cluster, "stays")[DRIVER_OWNER] == "a"

    cluster.kubectl("delete", "node", "goes-later")
    cluster.kubectl("create", "secret", "generic", "theirs", "--namespace=gpu-operator")
    cluster.kubectl("cordon", "stays", "joins", "leaves")
    cluster.kubectl("label", "node", "stays", "joins", f"{UPGRADE_STATE}=pod-restart-required")
    cluster.kubectl("annotate", "node", "joins", "nvidia.com/gpu-driver-upgrade.node-initial-state.unschedulable=true")
    since = revision(cluster)
    site.configure({})
    succeeded(site.up())

    assert cluster.get("secret", "theirs", "gpu-operator")
    assert cluster.get("namespace", "gpu-operator")["status"]["phase"] == "Active"
    assert cluster.get("clusterpolicies,nvidiadrivers,deployments") == []
    nodes = {node["metadata"]["name"]: node for node in cluster.get("nodes")}
    assert sorted(nodes) == ["busy", "joins", "leaves", "stays"]
    assert [name for name, node in nodes.items() if node["spec"].get("unschedulable")] == ["joins", "leaves"]
    assert [
        name for name in nodes if "gpuop/pool" in labels(cluster, name) or "team" not in labels(cluster, name)
    ] == []
    first_node_change, *_ = history(cluster, "/api/v1/nodes", since)
    *_, operators_end = history(cluster, "/apis/apps/v1/namespaces/gpu-operator/deployments", since)
    assert int(operators_end["metadata"]["resourceVersion"]) < int(first_node_change["metadata"]["resourceVersion"])

    assert ("import", "Namespace") in object_steps(up("stays"))


def test_destroy_needs_the_right_cluster_or_word_that_it_has_gone(cluster, stack, tmp_path):
    with Cluster() as first:
        ours = stack(FROM_CONFIG, kubeconfig=first.kubeconfig, config=settings())
        succeeded(ours.up())
        succeeded(stack(FROM_CONFIG, config=settings()).up())
        theirs = uids(cluster)

        ours.env |= {"KUBECONFIG": str(cluster.kubeconfig), **FORCE}
        kept(ours.destroy(), cluster.url, first.url)
        assert uids(cluster) == theirs

        # A server that answers has not gone, whatever the user says.
        del ours.env["GPUOP_FORCE_DELETE"]
        ours.env["PULUMI_K8S_DELETE_UNREACHABLE"] = "true"
        first.kubectl("create", "serviceaccount", "nobody")
        ours.env["KUBECONFIG"] = str(first.service_account_kubeconfig("nobody", "default"))
        kept(ours.destroy(), "could not be checked", "403")

        left = tmp_path / "left.kubeconfig"
        left.write_text(first.kubeconfig.read_text())
        ours.env["KUBECONFIG"] = str(left)

    del ours.env["PULUMI_K8S_DELETE_UNREACHABLE"]
    kept(ours.destroy(), "cannot be reached", "PULUMI_K8S_DELETE_UNREACHABLE=true")
    ours.env["PULUMI_K8S_DELETE_UNREACHABLE"] = "true"
    succeeded(ours.destroy())
    assert not ours.state().get("resources")


def test_a_second_owner_is_refused_even_with_no_look_at_the_cluster(cluster, stack):
    """With no permission to list the policies, and the guard off, nothing finds the first install beforehand."""
    content = {"driver": {"repoConfig": {"data": {"a.list": "x"}}}}
    succeeded(stack(FROM_CONFIG, config=settings(**content)).up())
    kinds = "clusterpolicies,deployments,daemonsets,serviceaccounts,configmaps,namespaces"

    cluster.kubectl("create", "serviceaccount", "blind")
    cluster.kubectl("create", "clusterrolebinding", "blind", "--clusterrole=blind", "--serviceaccount=default:blind")
    rule = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "create", "patch", "delete", "escalate", "bind"]}
    core = {"apiGroups": [""], "resources": ["*"], "verbs": ["list", "watch"]}
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "blind"}}
    cluster.apply([role | {"rules": [rule, core]}])
    before = uids(cluster, kinds)

    second = stack(
        NAMED,
        kubeconfig=cluster.service_account_kubeconfig("blind", "default"),
        config={"name": "second", **settings(**content, guard={"enabled": False})},
    )
    conflict = second.up("--continue-on-error")
    assert not conflict.ok and "ServiceAccount" in conflict.text, conflict
    recorded = [each["type"] for each in second.state()["resources"] if each["type"].startswith("kubernetes:")]
    assert recorded == ["kubernetes:core/v1:Namespace"]
    succeeded(second.destroy())
    assert uids(cluster, kinds) == before


def test_a_protected_install_is_edited_and_recovers_from_a_kill(cluster, stack):
    def configure(profile):
        pools = [{"name": "a", "gpu": "A100-40GB", "sharing": {"mig": {"profiles": {profile: 2}}}}]
        site.configure({"name": "gpu", "protect": True, **settings(pools=pools)})

    site = stack(NAMED)
    configure("3g.20gb")
    succeeded(site.up())
    configure("2g.10gb")
    succeeded(site.up())
    assert "2g.10gb" in json.dumps(cluster.get("configmaps", namespace="gpu-operator"))
    kept(site.destroy(), "protect")

    # What a kill leaves: the workloads exist, and the state has neither them nor what comes after.
    state = site.state()
    lost = {each["urn"] for each in state["resources"] if each["type"].startswith("kubernetes:apps/")}
    for each in state["resources"]:
        if lost & {*each.get("dependencies", []), each.get("parent")}:
            lost.add(each["urn"])
    state["resources"] = [each for each in state["resources"] if each["urn"] not in lost]
    (site.folder / "killed.json").write_text(json.dumps({"version": 3, "deployment": state}))
    succeeded(site.pulumi("stack", "import", "--file=killed.json"))
    succeeded(site.up())


def test_a_lone_driver_protects_its_own_nodes(cluster, stack):
    driver = """
        import pulumi, pulumi_kubernetes as k8s, pulumi_gpu_operator as gpu

        provider = k8s.Provider("site", kubeconfig=open(pulumi.Config().require("file")).read())
        args = {"name": "own", "nodeSelector": {"driver": "own"}}
        gpu.NvidiaDriver("own", args, pulumi.ResourceOptions(providers=[provider]))
    """
    cluster.add_gpu_node("own-0", labels={"driver": "own"})
    cluster.add_gpu_node("other-0")
    succeeded(stack(FROM_CONFIG, config=settings(driver={"useNvidiaDriverCRD": True}, nvidiaDrivers=[])).up())
    config = {"file": str(cluster.kubeconfig), "pulumi:disable-default-providers": ["*"]}
    site = stack(driver, kubeconfig=None, config=config)
    succeeded(site.up())
    succeeded(site.refresh("--expect-no-changes"))
    ours = [each for each in site.state()["resources"] if ":dynamic/" in each["type"]]
    assert len(ours) == 2
    assert config["file"] not in json.dumps(site.state())
    assert json.loads(cluster.kubeconfig.read_text())["users"][0]["user"]["token"] not in json.dumps(ours)

    start_job(cluster, "training", "own-0")
    start_job(cluster, "elsewhere", "other-0")
    refusal = site.destroy()
    kept(refusal, "training on own-0")
    assert "elsewhere" not in refusal.text
    end_job(cluster, "training")
    succeeded(site.destroy())
    assert cluster.get("nvidiadrivers") == []


def test_addons_and_cloud_pools_protect_their_jobs(cluster, stack, tmp_path):
    oci = tmp_path / "oci"
    site = stack((ROOT / "__main__.py").read_text(), kubeconfig=None, env=install_oci(oci))
    description = described("oke", {"imageId": "image"}, None, {"okeAddons": {"clusterId": "cluster"}})
    site.configure({"gpuOperator": description})
    assert "OCI gave no kubeconfig" in site.up().text
    kept(site.destroy(), "could not be checked", WAY_THROUGH)
    (oci / "kubeconfig").write_text(cluster.kubeconfig.read_text())
    succeeded(site.up())
    cluster.add_gpu_node("a-0", labels={"gpuop/pool": "my-gpus"})
    cluster.add_gpu_node("other-0")
    start_job(cluster, "training", "a-0")
    start_job(cluster, "elsewhere", "other-0")
    (oci / "calls").write_text("")

    kept(site.destroy(), "training on a-0", "elsewhere on other-0", WAY_THROUGH)
    kept(site.up(f"--replace={urn_of(site, ':Addon')}"), "training on a-0")
    assert (oci / "calls").read_text() == ""

    # With the add-ons gone, the pool still stands for its own nodes.
    site.env |= FORCE
    succeeded(site.destroy(f"--target={urn_of(site, ':OkeGpuAddons')}", "--target-dependents"))
    del site.env["GPUOP_FORCE_DELETE"]
    kept(site.destroy(), "training on a-0")
    end_job(cluster, "training")
    succeeded(site.destroy())
    assert "delete my-gpus" in (oci / "calls").read_text()


def test_yaml_is_gated_where_python_on_the_path_lacks_the_library(cluster, stack, tmp_path):
    program = """
        resources:
          gpu: {type: 'gpuop:index:GpuOperator', properties: {wait: {enabled: false}}}
    """
    (tmp_path / "python3").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "python3").chmod(0o755)
    assert (Path(sys.executable).parent / "pulumi-resource-gpuop").exists()
    cluster.add_gpu_node("a-0")
    site = stack(program, runtime="yaml", env={"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"})
    succeeded(site.up())
    succeeded(site.refresh("--expect-no-changes"))
    start_job(cluster, "training", "a-0")
    kept(site.destroy(), "training on a-0", WAY_THROUGH)
    kept(site.up(f"--replace={urn_of(site, ':ClusterPolicy')}"), "training on a-0")
    end_job(cluster, "training")
    succeeded(site.destroy())


def test_a_pause_lands_before_its_change_and_a_resume_after(cluster, stack):
    def configure(version, driver, **policy):
        pools = [pool("a", "a-0", driver={"version": driver})]
        site.configure(
            settings(version=version, pools=pools, driver={"upgradePolicy": policy}, guard={"enabled": False})
        )

    def spec(kind, name):
        return cluster.get(kind, name)["spec"]

    def operator_is_frozen():
        try:
            cluster.kubectl("label", "deployment/gpu-operator", "--namespace=gpu-operator", "a=b", "--dry-run=server")
        except RuntimeError:
            return True
        return False

    cluster.add_gpu_node("a-0")
    site = stack(FROM_CONFIG)
    configure("v26.3.3", "580.126.20")
    succeeded(site.up())

    # The update stops at the operator's Deployment, which shows what was written before it.
    cluster.apply(freeze_of_deployments())
    wait_until(operator_is_frozen, "the admission policy to apply", 30)
    configure("v26.7.0", "595.91.07", autoUpgrade=False)
    assert "frozen" in site.up().text
    assert spec("clusterpolicy", "cluster-policy")["driver"]["upgradePolicy"]["autoUpgrade"] is False
    assert spec("nvidiadriver", "a")["upgradePolicy"]["autoUpgrade"] is False
    assert spec("nvidiadriver", "a")["version"] == "580.126.20"
    cluster.kubectl("delete", "validatingadmissionpolicybinding", "freeze")
    wait_until(lambda: not operator_is_frozen(), "the admission policy to lapse", 30)
    succeeded(site.up())

    since = revision(cluster)
    configure("v26.7.0", "580.126.20", autoUpgrade=True)
    succeeded(site.up())
    written = history(cluster, "/apis/nvidia.com/v1alpha1/nvidiadrivers", since)
    specs = [each["spec"] for each in written if each["metadata"]["name"] == "a"]
    assert [(each["version"], each["upgradePolicy"]["autoUpgrade"]) for each in specs] == [
        ("580.126.20", False),
        ("580.126.20", True),
    ]


def freeze_of_deployments():
    rule = {"apiGroups": ["apps"], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["deployments"]}
    policy = {
        "matchConstraints": {"resourceRules": [rule]},
        "validations": [{"expression": "false", "message": "frozen"}],
    }
    binding = {"policyName": "freeze", "validationActions": ["Deny"]}
    return [
        {"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "freeze"}, "spec": spec}
        for kind, spec in (("ValidatingAdmissionPolicy", policy), ("ValidatingAdmissionPolicyBinding", binding))
    ]
