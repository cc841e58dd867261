import json
import sys

import pytest

from pulumi_gpu_operator.cluster.connection import FORBIDDEN, connect
from pulumi_gpu_operator.cluster.kubeconfig import Target
from pulumi_gpu_operator.core.findings import ConfigError


def kubeconfig(*names, current=None, user=None):
    return {
        "clusters": [{"name": name, "cluster": {"server": f"https://{name}.example.com"}} for name in names],
        "users": [{"name": "me", "user": user or {"token": "hunter-two"}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": "me"}} for name in names],
        "current-context": current,
    }


@pytest.mark.parametrize(
    ("choice", "server"), [({}, "a"), ({"context": "b"}, "b"), ({"context": "b", "cluster": "c"}, "c")]
)
def test_the_context_and_cluster_pick_the_server(choice, server):
    text = json.dumps(kubeconfig("a", "b", "c", current="a"))
    assert connect(Target(text, **choice)).server == f"https://{server}.example.com"


def test_the_files_of_kubeconfig_merge_and_the_first_wins(tmp_path, monkeypatch):
    files = {"first": kubeconfig("a", current="b"), "second": kubeconfig("b", "c", current="c")}
    for name, document in files.items():
        (tmp_path / name).write_text(json.dumps(document))
    monkeypatch.setenv("KUBECONFIG", ":".join(str(tmp_path / name) for name in ("missing", *files)))
    assert connect(Target()).server == "https://b.example.com"


@pytest.mark.parametrize(
    ("target", "phrase"),
    [
        (Target(), "No kubeconfig"),
        (Target("no/such/file"), "cannot be read"),
        (Target("token: hunter-two\n  bad: ["), "not valid"),
        (Target("- hunter-two\n"), "not valid"),
        (Target(json.dumps(kubeconfig("a")), "b"), "no context named `b`"),
        (Target(json.dumps(kubeconfig("a", user={"client-certificate-data": "hunter-two"})), "a"), "cannot be used"),
        (Target(json.dumps(kubeconfig("a", user={"auth-provider": {"name": "oidc"}})), "a"), "`exec` plugin"),
    ],
)
def test_a_cluster_that_cannot_be_determined_is_refused_without_a_credential(target, phrase):
    with pytest.raises(ConfigError, match=phrase) as refusal:
        connect(target)
    assert "hunter" not in f"{refusal.value} {target!r}"


def test_on_a_real_server_lists_are_paged_and_credentials_are_the_kubeconfigs(cluster):
    api = connect(Target(cluster.kubeconfig))
    for number in range(110):
        api.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": f"n{number}", "namespace": "default"}})
    assert len({item["metadata"]["name"] for item in api.list("v1", "ConfigMap", "default")}) == 110
    assert api.get("v1", "ConfigMap", "absent", "default") is None
    assert list(api.list("nvidia.com/v1", "ClusterPolicy")) == []

    document = json.loads(cluster.kubeconfig.read_text())
    answer = json.dumps({"status": {"token": document["users"][0]["user"]["token"]}})
    plugin = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": sys.executable,
        "args": ["-c", f"print({answer!r})"],
    }
    document["users"][0]["user"] = {"exec": plugin}
    assert connect(Target(json.dumps(document))).get("v1", "ConfigMap", "n0", "default")

    document["users"][0]["user"]["as"] = "visitor"
    with pytest.raises(ConfigError, match='User "visitor" cannot get') as refusal:
        connect(Target(json.dumps(document))).get("v1", "ConfigMap", "n0", "default")
    assert refusal.value.findings[0].rule == FORBIDDEN
