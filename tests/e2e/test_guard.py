import json
import re

import pytest

from cluster.support import run
from e2e.programs import FROM_CONFIG, object_steps, refused, settings, succeeded
from harness.cluster import Cluster
from harness.jobs import gpu_pod, start_pods

LABEL = {"daemonsets": {"labels": {"team": "ml"}}}
OLD = {"version": "v26.3.3"}

LATE_VALUE = """
    import pulumi, pulumi_gpu_operator as gpu

    config = pulumi.Config()
    args = {"version": "v26.3.3", "wait": {"enabled": False}}
    if late := config.get("late"):
        value = pulumi.Stash(late, input=late).id.apply(lambda _: pulumi.Output.secret(late))
        args["driver"] = {"repository": value}
    if branch := config.get("branch"):
        args["driver"] = {"usePrecompiled": True, "version": pulumi.Output.secret(branch)}
    gpu.GpuOperator("gpu", args)
"""

OWN_DRIVER = """
    import pulumi, pulumi_gpu_operator as gpu

    config = pulumi.Config()
    shared = {"driver": {"useNvidiaDriverCRD": True}, "nvidiaDrivers": [], "wait": {"enabled": False}}
    own = {"name": "a", "version": "580"} | config.get_object("driver", {})
    pulumi.runtime.register_resource_transform(lambda args: pulumi.ResourceTransformResult(args.props, args.opts))
    operator = gpu.GpuOperator("gpu", shared | config.get_object("operator", {}))
    if "gone" not in own:
        gpu.NvidiaDriver("a", own, operator=operator)
"""

SURROUNDINGS = """
    import os, pathlib, pulumi, pulumi_kubernetes as k8s, pulumi_gpu_operator as gpu

    config = pulumi.Config()
    kubeconfig = pathlib.Path(os.environ["KUBECONFIG"]).read_text()
    if host := config.get("host"):
        kubeconfig = kubeconfig.replace("127.0.0.1", host)
        kubeconfig = kubeconfig.replace('"server"', '"tls-server-name": "127.0.0.1", "server"')
    if late := config.get("late"):
        kubeconfig = pulumi.Stash(late, input=late).id.apply(lambda _, text=kubeconfig: text + "\\n")
    cluster = k8s.Provider("site", kubeconfig=pulumi.Output.secret(kubeconfig), cluster_identifier=config.get("id"))
    env = [{"name": "TOKEN", "value": pulumi.Output.secret("hunter" + config.get("token", "1"))}]
    args = {"version": "v26.3.3", "wait": {"enabled": False}, "nfd": {"enabled": False}, "driver": {"env": env}}
    aliases = [pulumi.Alias(name="gpu")] if config.get("alias") else None
    opts = pulumi.ResourceOptions(providers=[cluster], aliases=aliases)
    gpu.GpuOperator(config.get("name", "gpu"), args | config.get_object("more", {}), opts)
"""

TRANSFORMED = """
    import pulumi, pulumi_gpu_operator as gpu

    config = pulumi.Config()

    def cost_centre(args):
        if args.type_.startswith("kubernetes:"):
            args.props["metadata"].setdefault("labels", {})["cost"] = config.get("cost", "1")
            return pulumi.ResourceTransformResult(args.props, args.opts)

    def team(args):
        if args.type_.endswith(":ClusterPolicy") and config.get("team"):
            args.props["spec"]["daemonsets"]["labels"]["team"] = config.get("team")
            args.props["spec"]["gfd"]["env"] = [{"name": "KEY", "value": pulumi.Output.secret("hunter3")}]
            return pulumi.ResourceTransformationResult(args.props, args.opts)

    pulumi.runtime.register_resource_transform(cost_centre)
    driver = {"env": [{"name": "TOKEN", "value": pulumi.Output.secret("hunter2")}], "secretEnvData": {"A": "b"}}
    args = {"version": "v26.3.3", "wait": {"enabled": False}, "nfd": {"enabled": False}, "driver": driver}
    gpu.GpuOperator("gpu", args | config.get_object("more", {}), pulumi.ResourceOptions(transformations=[team]))
"""

DEPLOYER = "system:serviceaccount:default:deployer"
ROLE = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "deployer"}}

REJECT_POLICIES = [
    {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingAdmissionPolicy",
        "metadata": {"name": "frozen"},
        "spec": {
            "matchConstraints": {
                "resourceRules": [
                    {"apiGroups": ["nvidia.com"], "apiVersions": ["*"], "operations": ["UPDATE"], "resources": ["*"]}
                ]
            },
            "validations": [{"expression": "!has(object.spec.gfd.args)"}],
        },
    },
    {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingAdmissionPolicyBinding",
        "metadata": {"name": "frozen"},
        "spec": {"policyName": "frozen", "validationActions": ["Deny"]},
    },
]


@pytest.fixture
def cluster(cluster):
    """With a GPU node, since a change that reaches no node needs no token."""
    cluster.add_gpu_node("n1")
    return cluster


def allowing(result):
    return {"guard": {"allow": [re.search(r"add `(\S+)` to `guard.allow`", result.text)[1]]}}


def operand_labels(cluster):
    return cluster.get("clusterpolicy", "cluster-policy")["spec"]["daemonsets"]["labels"]


def test_an_eviction_is_refused_until_that_one_change_is_allowed(cluster, stack, tmp_path):
    gpu = stack(FROM_CONFIG, config=settings(**OLD))
    succeeded(gpu.up())
    start_pods(cluster, gpu_pod("train-0", "n1", "Job/train", "ml"))
    job = "namespace ml, Job/train: train-0 on n1"

    gpu.configure(settings(**OLD, **LABEL, operator={"labels": {"a": "b"}}))
    preview = gpu.preview()
    refused(preview, "Nodes affected: n1.", job, '+ daemonsets.labels.team: "ml"', '+ operator.labels.a: "b"')
    for name, more in ("old", {}), ("new", LABEL):
        (tmp_path / name).write_text(json.dumps({"kind": "GpuOperator", **OLD, **more}))
    assert allowing(preview)["guard"]["allow"][0] in run("impact", tmp_path / "old", tmp_path / "new").stdout
    refused(gpu.up(), "guard.allow")
    refused(gpu.up("--continue-on-error"), "guard.allow")
    targeted = gpu.up("--target=**:ClusterPolicy::gpu-policy")
    assert not targeted.ok
    assert "guard.allow" in targeted.text
    assert job in targeted.text
    assert "team" not in operand_labels(cluster)

    gpu.configure(settings(**OLD, **LABEL, operator={"labels": {"a": "b"}}, **allowing(preview)))
    succeeded(gpu.up())
    assert operand_labels(cluster)["team"] == "ml"

    gpu.configure(settings(**OLD, daemonsets={"labels": {"team": "other"}}, **allowing(preview)))
    refused(gpu.up(), "guard.allow")

    gpu.configure(settings(**OLD, **LABEL, driver={"version": "570.172.08"}))
    deliberate = gpu.up()
    assert ("update", "ClusterPolicy") in object_steps(deliberate)
    assert re.search("warning: .*evict", deliberate.text)
    assert job in deliberate.text

    gpu.configure(settings(**OLD, **LABEL, driver={"version": "570.172.08"}, manage={"namespace": "skip"}))
    succeeded(gpu.up())
    assert "deletionTimestamp" not in cluster.get("namespace", "gpu-operator")["metadata"]


def test_after_a_failed_update_changes_are_judged_against_the_cluster(cluster, stack):
    cluster.apply(REJECT_POLICIES)
    gpu = stack(FROM_CONFIG, config=settings(**OLD))
    succeeded(gpu.up())

    rejected = {"gfd": {"args": ["--x"]}}
    gpu.configure(settings(**OLD, **LABEL, **rejected))
    gpu.configure(settings(**OLD, **LABEL, **rejected, **allowing(gpu.preview())))
    assert "ValidatingAdmissionPolicy" in gpu.up().text
    assert "ValidatingAdmissionPolicy" in gpu.up().text, "a second try is still allowed"
    assert "team" not in operand_labels(cluster)

    # The state records the label, but the driver has yet to restart for it.
    gpu.configure(settings(**OLD, **LABEL))
    refused(gpu.up(), "daemonsets.labels")
    gpu.configure(settings(**OLD))
    succeeded(gpu.up())


def test_a_second_try_looks_again_at_the_cluster_and_at_nodes_that_were_idle(cluster, stack):
    def joined(*nodes):
        sharing = {"mig": {"profiles": {"1g.10gb": 7}}}
        pool = {"name": "split", "gpu": "H100-80GB", "nodeNames": list(nodes), "sharing": sharing}
        return {"nfd": {"enabled": False}, "pools": [pool]}

    def stopped(*phrases):
        result = gpu.up()
        assert not result.ok
        assert [phrase for phrase in phrases if phrase not in result.text] == [], result
        assert "gpuop/pool" not in cluster.get("node", "n2")["metadata"]["labels"]
        return result

    cluster.add_gpu_node("n2")
    cluster.apply(REJECT_POLICIES)
    gpu = stack(FROM_CONFIG, config=settings(**joined("n1")))
    succeeded(gpu.up())
    change = joined("n1", "n2") | {"gfd": {"args": ["--x"]}}
    gpu.configure(settings(**change))
    stopped("ValidatingAdmissionPolicy")
    cluster.kubectl("delete", "validatingadmissionpolicybinding", "frozen")

    with Cluster(controller_manager=False) as other:
        other.add_gpu_node("n2")
        gpu.env["KUBECONFIG"] = str(other.kubeconfig)
        stopped(other.url, "may be another cluster")
    gpu.env["KUBECONFIG"] = str(cluster.kubeconfig)

    start_pods(cluster, gpu_pod("train-0", "n2", "Job/train", "ml"))
    refusal = stopped("[nodes-join-pool]", "did not finish it", "train-0 on n2")
    gpu.configure(settings(**change, **allowing(refusal)))
    succeeded(gpu.up())
    assert cluster.get("node", "n2")["metadata"]["labels"]["gpuop/pool"] == "split"

    # A hand edit is undone by no setting, so the labels themselves are judged.
    cluster.kubectl("label", "node", "n2", "gpuop/pool-", "nvidia.com/mig.config-")
    gpu.configure(settings(**change))
    assert gpu.refresh().ok
    assert "did not finish" not in stopped("MIG layout of node n2", "train-0 on n2").text


def test_an_unfinished_change_is_judged_again_until_it_is_applied_or_reverted(cluster, stack):
    def shared(way, **more):
        pool = {"name": "serve", "gpu": "L4", "nodeNames": ["n1"], "sharing": {way: {"replicas": 4}}}
        return settings(nfd={"enabled": False}, wait={"enabled": False}, pools=[pool], **more)

    def plugin_config():
        return cluster.get("clusterpolicy", "cluster-policy")["spec"]["devicePlugin"]["config"]["name"]

    def stopped(result):
        assert not result.ok and "[mps-restarts]" in result.text and "chat-0 on n1" in result.text, result
        assert "Traceback" not in result.text
        assert plugin_config() == with_mps and cluster.get("configmap", with_mps, "gpu-operator")
        return result

    cluster.apply(REJECT_POLICIES)
    gpu = stack(FROM_CONFIG, config=shared("mps"))
    succeeded(gpu.up())
    with_mps, rejected = plugin_config(), {"gfd": {"args": ["--x"]}}
    gpu.configure(shared("timeSlicing", **rejected))
    assert "ValidatingAdmissionPolicy" in gpu.up("--continue-on-error").text, "the idle node needs no token"
    cluster.kubectl("delete", "validatingadmissionpolicybinding", "frozen")
    succeeded(gpu.refresh("--run-program"))

    start_pods(cluster, gpu_pod("chat-0", "n1", "Deployment/chat", "web"))
    stopped(gpu.preview())
    refusal = stopped(gpu.up("--continue-on-error"))
    gpu.configure(shared("timeSlicing"))
    stopped(gpu.up())

    gpu.configure(shared("mps"))
    succeeded(gpu.up())
    succeeded(gpu.up("--refresh"))
    assert plugin_config() == with_mps and cluster.get("configmap", with_mps, "gpu-operator")
    gpu.configure(shared("timeSlicing", **rejected, **allowing(refusal)))
    succeeded(gpu.up())
    assert plugin_config() != with_mps
    gpu.configure(shared("timeSlicing", **rejected))
    succeeded(gpu.preview("--expect-no-changes"))


def test_values_that_arrive_late_are_judged_before_anything_changes_and_never_shown(cluster, stack):
    gpu = stack(LATE_VALUE)
    succeeded(gpu.up())

    gpu.configure({"late": "hidden.example.com"})
    preview = gpu.preview()
    assert preview.ok
    assert "not known yet" in preview.text
    update = gpu.up()
    refused(update, "driver.repository")
    assert not [line for line in update.text.splitlines() if "hidden" in line and "Stash" not in line]

    gpu.configure({"branch": "570.172.08"})
    broken = gpu.up()
    refused(broken, "A secret value breaks this rule")
    assert "570.172" not in broken.text


def test_an_immutable_driver_field_is_guarded_and_then_replaced_delete_first(cluster, stack):
    gpu = stack(OWN_DRIVER, config={"driver": {"version": "580.95.05"}})
    succeeded(gpu.up())
    assert "" not in cluster.get("nvidiadriver", "a")["metadata"]["annotations"].values()
    assert "awaits" not in json.dumps(gpu.preview("--show-sames").events)

    gpu.configure({"driver": {"usePrecompiled": True}})
    stopped = gpu.up()
    refused(stopped, "+ usePrecompiled: true")

    gpu.configure({"driver": {"usePrecompiled": True, **allowing(stopped)}})
    steps = [op for op, kind in object_steps(gpu.up("--skip-preview=false")) if kind == "NVIDIADriver"]
    assert steps == ["delete-replaced", "replace", "create-replacement"]
    assert cluster.get("nvidiadriver", "a")["spec"]["usePrecompiled"] is True

    gpu.configure({"driver": {"gone": True}})
    refused(stopped := gpu.up(), "The NvidiaDriver `a` has left the program")
    gpu.configure({"driver": {"gone": True}, "operator": allowing(stopped)})
    assert object_steps(gpu.up()) == [("delete", "NVIDIADriver")]


def test_a_new_name_a_replaced_provider_and_each_new_secret_are_guarded(cluster, stack):
    gpu = stack(SURROUNDINGS)
    succeeded(gpu.up())

    gpu.configure({"name": "new"})
    refused(gpu.preview(), "already has a GPU Operator install")
    # The new component would adopt the objects, and the old one would then delete them.
    gpu.configure({"name": "new", "more": {"takeOver": True}})
    refused(gpu.up(), "Pulumi made this install", "`aliases`")

    gpu.configure({"host": "localhost"})
    refused(stopped := gpu.preview(), "is replaced", "clusterIdentifier")
    gpu.configure({"host": "localhost", "more": allowing(stopped)})
    succeeded(gpu.preview())
    gpu.configure({"late": "same-cluster"})
    succeeded(gpu.preview())

    renamed = {"name": "new", "alias": True, "late": "same-cluster"}
    gpu.configure({**renamed, "token": "2"})
    refused(stopped := gpu.up(), "driver.env")
    gpu.configure({**renamed, "token": "2", "more": allowing(stopped)})
    steps = object_steps(gpu.up())
    assert ("update", "ClusterPolicy") in steps
    assert {operation for operation, _ in steps} == {"update"}
    gpu.configure({**renamed, "token": "3", "more": allowing(stopped)})
    refused(again := gpu.up(), "~ driver.env[0].value: [secret] => [secret]")
    assert "hunter" not in stopped.text + again.text

    gpu.configure({**renamed, "token": "2", "id": "site"})
    succeeded(gpu.up())
    gpu.configure({**renamed, "token": "2", "id": "site", "host": "localhost"})
    assert object_steps(gpu.preview()) == []


def test_the_default_provider_is_neither_replaced_nor_followed_to_another_cluster(cluster, stack, tmp_path):
    def kubeconfig(name, text):
        (tmp_path / name).write_text(text)
        return {"kubernetes:kubeconfig": str(tmp_path / name)}

    own = cluster.kubeconfig.read_text()
    gpu = stack(FROM_CONFIG, config=settings() | kubeconfig("first", own))
    succeeded(gpu.up())

    renamed = own.replace("127.0.0.1", "localhost").replace('"server"', '"tls-server-name": "127.0.0.1", "server"')
    gpu.configure(settings() | kubeconfig("renamed", renamed))
    refused(stopped := gpu.up(), "is replaced", "clusterIdentifier")
    gpu.configure(settings(**allowing(stopped)) | kubeconfig("renamed", renamed))
    assert ("replace", "Namespace") in object_steps(gpu.preview()), "the refusal was for what the engine does"

    gpu.configure(settings() | kubeconfig("copy", own))
    assert object_steps(gpu.up()) == []

    harmless = settings(gfd={"args": ["--x"]})
    with Cluster(controller_manager=False) as other:
        gpu.configure(harmless | kubeconfig("copy", other.kubeconfig.read_text()))
        refused(gpu.up(), other.url, "may be another cluster")
        gpu.env["KUBECONFIG"] = str(other.kubeconfig)
        gpu.configure(harmless)
        refused(gpu.up(), other.url, "may be another cluster")
    gpu.env["KUBECONFIG"] = str(cluster.kubeconfig)
    assert object_steps(gpu.up()) == [("update", "ClusterPolicy")]


def test_what_a_transform_changes_in_the_policy_is_judged_as_a_setting_is(cluster, stack):
    gpu = stack(TRANSFORMED)
    succeeded(gpu.up())

    def stopped():
        result = gpu.up()
        assert not result.ok
        assert "daemonsets.labels: This restarts the driver" in result.text
        assert "gfd.env[0].value" in result.text
        assert "hunter" not in result.text
        return result

    harmless = {"gfd": {"args": ["--x"]}}
    gpu.configure({"team": "ml"})
    allowed = allowing(stopped())
    assert "team" not in operand_labels(cluster)
    gpu.configure({"team": "ml", "more": allowed})
    succeeded(gpu.up())
    assert operand_labels(cluster)["team"] == "ml"

    gpu.configure({"team": "ml", "cost": "2"})
    assert {("update", "ClusterPolicy"), ("update", "Secret")} <= set(object_steps(gpu.up()))
    gpu.configure({"team": "ml", "cost": "2", "more": harmless})
    assert object_steps(gpu.up()) == [("update", "ClusterPolicy")]

    gpu.configure({"cost": "2", "more": allowed})
    stopped()
    assert operand_labels(cluster)["team"] == "ml"


def test_a_token_is_needed_only_where_nodes_or_their_jobs_are_at_risk(cluster, stack):
    def pools(*split_nodes, mistyped=False):
        sharing = {"mig": {"profiles": {"1g.10gb": 7}}}
        split = {"name": "split", "gpu": "H100-80GB", "nodeNames": list(split_nodes), "sharing": sharing}
        own = {"name": "own", "nodeNames": ["n9"], "driver": {"version": "580.126.20"}}
        drivers = {"useNvidiaDriverCRD": True}
        return settings(nfd={"enabled": False}, driver=drivers, pools=[split, own] if mistyped else [split])

    for name in "n2", "n3":
        cluster.add_gpu_node(name)
    start_pods(cluster, gpu_pod("train-0", "n3", "Job/train", "ml"))
    gpu = stack(FROM_CONFIG, config=pools("n1"))
    succeeded(gpu.up())

    gpu.configure(pools("n1", mistyped=True))
    assert "no node named `n9`" in gpu.up().text
    gpu.configure(pools("n1"))
    reverted = gpu.up()
    assert ("delete", "NVIDIADriver") in object_steps(reverted)
    assert "reaches no existing node" in reverted.text

    gpu.configure(pools("n1", "n3"))
    refused(gpu.up(), "Nodes affected: n3.", "train-0 on n3", '+ pools[0].nodeNames[1]: "n3"')
    gpu.configure(pools("n1", "n2"))
    succeeded(gpu.up())
    assert cluster.get("node", "n2")["metadata"]["labels"]["gpuop/pool"] == "split"


def test_a_check_that_cannot_read_the_cluster_refuses(cluster, stack):
    def may(*rules):
        """Leaves the stack's account these rights alone."""
        cluster.apply([{**ROLE, "rules": [{"apiGroups": ["*"], "verbs": ["*"], **rule} for rule in rules]}])

    cluster.kubectl("create", "serviceaccount", "deployer")
    cluster.kubectl("create", "clusterrolebinding", "deployer", "--clusterrole=deployer", f"--user={DEPLOYER}")
    base = {**OLD, "nfd": {"enabled": False}}
    gpu = stack(FROM_CONFIG, config=settings(**base))
    gpu.env["KUBECONFIG"] = str(cluster.service_account_kubeconfig("deployer", "default"))
    everything = {"resources": ["*"]}

    may(everything | {"verbs": ["get", "create", "patch"]})
    refused(gpu.up(), "Could not check for an existing install", "403")
    may(everything | {"verbs": ["list", "create", "patch"]}, {"resources": ["customresourcedefinitions"]})
    assert "Could not check whether the Namespace exists" in gpu.up().text
    assert cluster.get("namespace", "gpu-operator") is None

    may(everything)
    succeeded(gpu.up())
    may(everything | {"verbs": ["list", "create", "patch"]})
    gpu.configure(settings(**base, gfd={"args": ["--x"]}))
    refused(gpu.up(), "Could not check what runs in the cluster")

    # With no GPU node the change would need no token, but that cannot be told.
    cluster.kubectl("delete", "node", "n1")
    may(everything | {"verbs": ["get"]})
    gpu.configure(settings(**base, **LABEL))
    refused(gpu.preview(), "could not be read", "guard.allow")


def test_a_preview_without_a_kubeconfig_leaves_the_checks_to_the_update(stack):
    gpu = stack(FROM_CONFIG, config=settings(nfd={"enabled": False}))
    preview = gpu.preview()
    succeeded(preview)
    assert "`up` checks this" in preview.text
    refused(gpu.up(), "Could not check for an existing install")
