"""A failure that passes is retried, and one that lasts says what kind it is."""

import json
import socket
import time
from contextlib import ExitStack

import pytest

from harness.loopback import DROP, serve
from pulumi_gpu_operator.cluster import connection
from pulumi_gpu_operator.core.findings import ConfigError

NODE = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n1"}}
SERVED = (200, {"resources": [{"kind": "Node", "name": "nodes", "namespaced": False}]}, {})
CALLS = {
    "get": lambda api: api.find(NODE),
    "apply": lambda api: api.apply(NODE),
    "patch": lambda api: api.patch(NODE, {"spec": {"unschedulable": True}}),
    "delete": lambda api: api.delete(NODE),
}


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(time, "sleep", taken.append)
    return taken


def connect(host, **cluster):
    document = {"clusters": [{"name": "c", "cluster": {"server": f"http://{host}", **cluster}}]}
    return connection.connect(connection.Target(json.dumps(document), cluster="c"))


def failure(api):
    """The rule, and the names of the kinds that the error has."""
    with pytest.raises(ConfigError) as caught:
        list(api.list("v1", "Node"))
    kinds = (connection.NameNotFound, connection.NoAnswer, connection.AccessDenied)
    return caught.value.findings[0].rule, *(kind.__name__ for kind in kinds if isinstance(caught.value, kind))


@pytest.mark.parametrize("call", CALLS)
def test_every_method_outlasts_throttling_and_a_dropped_connection(call, pauses):
    answers = [SERVED, (429, {}, {"Retry-After": 2}), DROP, (503, {}, {"Retry-After": 3600}), (429, {}, {})]
    answers.append((200, NODE, {}))
    with serve(lambda _: answers.pop(0)) as server:
        CALLS[call](connect(server.host))
    assert not answers
    assert pauses == [2, 0.25, 30, 0.5]
    assert len({(request.method, request.path, request.body) for request in server.requests[1:]}) == 1


def test_a_server_that_starts_late_is_reached(monkeypatch):
    with socket.socket() as reserved, ExitStack() as running:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]

        def start(_):
            reserved.close()
            running.enter_context(serve(lambda _: SERVED, port=port))

        monkeypatch.setattr(time, "sleep", start)
        assert connect(f"127.0.0.1:{port}").serves("v1", "Node")


@pytest.mark.parametrize(
    ("answer", "requests", "expected"),
    [
        ((429, {}, {"Retry-After": 1}), 11, ("cluster-unreachable",)),
        ((500, {}, {}), 1, ("cluster-unreachable",)),
        (DROP, 4, ("cluster-unreachable", "NoAnswer")),
        ((401, {}, {}), 1, ("cluster-forbidden", "AccessDenied")),
        ((403, {}, {"Retry-After": 1}), 1, ("cluster-forbidden", "AccessDenied")),
        # Some other web server, which must not pass for a cluster with no nodes.
        ((404, "Not found", {}), 1, ("cluster-rejected",)),
        ((200, ["a list"], {}), 1, ("cluster-rejected",)),
    ],
)
def test_a_lasting_failure_has_its_kind(answer, requests, expected):
    with serve(lambda _: answer) as server:
        assert failure(connect(server.host)) == expected
    assert len(server.requests) == requests


def test_a_closed_port_is_no_answer():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert failure(connect(f"127.0.0.1:{closed.getsockname()[1]}")) == ("cluster-unreachable", "NoAnswer")


@pytest.mark.parametrize(
    ("code", "proxy", "kind"),
    [
        (socket.EAI_NONAME, None, "NameNotFound"),
        (socket.EAI_AGAIN, None, "NoAnswer"),
        (socket.EAI_NONAME, "kubeconfig", "NoAnswer"),
        (socket.EAI_NONAME, "environment", "NoAnswer"),
    ],
)
def test_only_the_servers_own_unknown_name_counts_as_not_found(code, proxy, kind, monkeypatch):
    def look_up(*_):
        raise socket.gaierror(code, "no address")

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setenv("http_proxy", "http://proxy.invalid")
    monkeypatch.setenv("no_proxy", "other.invalid" if proxy == "environment" else "gone.invalid")
    cluster = {"proxy-url": "http://proxy.invalid"} if proxy == "kubeconfig" else {}
    assert failure(connect("gone.invalid", **cluster)) == ("cluster-unreachable", kind)
