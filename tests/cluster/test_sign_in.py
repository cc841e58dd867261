"""The kubeconfigs that kubectl accepts, against a TLS server on loopback."""

import base64
import json
import ssl
from functools import partial

import pytest
from click.testing import CliRunner

from harness.loopback import Authority, serve
from pulumi_gpu_operator.cli.app import gpuop
from pulumi_gpu_operator.cluster import connection
from pulumi_gpu_operator.core.findings import ConfigError

VERSION = (200, {"gitVersion": "v1.34.0"}, {})
EXEC = {"apiVersion": "client.authentication.k8s.io/v1", "command": "./plugin", "interactiveMode": "Never"}


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture
def revoked():
    """The Authorization headers and certificate names that the server refuses."""
    return set()


@pytest.fixture
def server(authority, revoked):
    def answer(request):
        return (401, {}, {}) if {request.headers["Authorization"], request.client} & revoked else VERSION

    with serve(answer, authority.server_context()) as server:
        yield server


@pytest.fixture
def connect(server, authority, tmp_path):
    def connect(user, cluster=None):
        entry = {"server": f"https://{server.host}", "certificate-authority": str(authority.certificate)}
        document = {
            "clusters": [{"name": "c", "cluster": entry | (cluster or {})}],
            "users": [{"name": "u", "user": user}],
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        }
        (tmp_path / "config").write_text(json.dumps(document))
        return connection.connect(connection.Target(tmp_path / "config", "c"))

    return connect


@pytest.fixture
def plugin(tmp_path):
    """Writes ./plugin beside the kubeconfig. It appends what it was told to the file `told`."""

    def plugin(**status):
        answer = json.dumps({"apiVersion": EXEC["apiVersion"], "kind": "ExecCredential", "status": status})
        script = f"#!/bin/sh\nprintenv KUBERNETES_EXEC_INFO >> {tmp_path}/told\ncat <<'END'\n{answer}\nEND\n"
        (tmp_path / "plugin").write_text(script)
        (tmp_path / "plugin").chmod(0o755)

    return plugin


def encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


def test_an_older_authority_is_trusted_where_python_is_strict(connect, monkeypatch, authority):
    def strict(create, *args, **options):
        context = create(*args, **options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    # The default from Python 3.13.
    monkeypatch.setattr(ssl, "create_default_context", partial(strict, ssl.create_default_context))
    assert connect({}).version() == "v1.34.0"
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.certificate))
    assert connect({}, {"certificate-authority": ""}).version() == "v1.34.0"


def test_the_wrong_authority_or_name_is_refused_before_the_token_is_sent(connect, server, tmp_path):
    for cluster in ({"certificate-authority": str(Authority(tmp_path).certificate)}, {"tls-server-name": "other"}):
        with pytest.raises(ConfigError, match="CERTIFICATE_VERIFY_FAILED") as caught:
            connect({"token": "t"}, cluster).version()
        assert not isinstance(caught.value, connection.NoAnswer)
    assert not server.requests
    assert connect({}, {"tls-server-name": "server"}).version()
    assert connect({}, {"certificate-authority": "", "insecure-skip-tls-verify": True}).version()


def test_stated_credentials_are_sent_and_outrank_a_plugin(connect, server, authority):
    certificate, key = authority.issue("admin")
    users = [
        {"token": "t\n"},
        {"username": "me", "password": "pw"},
        {"client-certificate": str(certificate), "client-key": str(key)},
        {"client-certificate-data": encoded(certificate), "client-key-data": encoded(key)},
    ]
    for user in users:
        connect({**user, "exec": EXEC}).version()
    seen = [request.headers["Authorization"] or request.client for request in server.requests]
    assert seen == ["Bearer t", "Basic bWU6cHc=", "admin", "admin"]


def test_no_credential_is_sent_without_tls(connect):
    with serve(lambda _: VERSION) as plain:
        connect({"token": "t"}, {"server": f"http://{plain.host}"}).version()
    assert "Authorization" not in plain.requests[0].headers


def test_a_plugin_is_found_beside_the_kubeconfig(connect, server, plugin):
    plugin(token="t")
    connect({"exec": EXEC}).version()
    assert server.requests[0].headers["Authorization"] == "Bearer t"


def test_empty_values_are_absent(connect, server, plugin, tmp_path):
    plugin(token="t")
    command = {**EXEC, "command": str(tmp_path / "plugin"), "args": None, "env": None}
    connect({"token": "", "tokenFile": "", "auth-provider": None, "exec": command}).version()
    assert server.requests[0].headers["Authorization"] == "Bearer t"


def test_a_plugin_is_told_of_the_cluster_only_if_it_asks(connect, server, plugin, authority, tmp_path):
    plugin(token="t")
    extensions = [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "a"}}]
    for asks in (False, True):
        command = {**EXEC, "command": str(tmp_path / "plugin"), "provideClusterInfo": asks}
        connect({"exec": command}, {"extensions": extensions}).version()
    unasked, asked = map(json.loads, (tmp_path / "told").read_text().splitlines())
    assert unasked == {"kind": "ExecCredential", "apiVersion": EXEC["apiVersion"], "spec": {"interactive": False}}
    assert asked["spec"]["cluster"] == {
        "server": f"https://{server.host}",
        "certificate-authority-data": encoded(authority.certificate),
        "config": {"audience": "a"},
    }


def test_a_plugins_certificate_is_used_and_renewed(connect, server, plugin, authority, revoked, tmp_path):
    api = connect({"exec": {**EXEC, "command": str(tmp_path / "plugin")}})
    for name in ("first", "second"):
        certificate, key = authority.issue(name)
        plugin(clientCertificateData=certificate.read_text(), clientKeyData=key.read_text())
        api.version()
        api.version()
        revoked.add(name)
    assert [request.client for request in server.requests] == ["first", "first", "first", "second", "second"]


def test_a_token_is_renewed_when_it_expires_or_is_refused(connect, server, plugin, revoked, tmp_path):
    api = connect({"exec": EXEC})
    for token, year in (("expired", 2020), ("good", 2999), ("unused", 2999)):
        plugin(token=token, expirationTimestamp=f"{year}-01-01T00:00:00Z")
        api.version()
    (tmp_path / "token").write_text("old\n")
    api = connect({"tokenFile": "token"})
    api.version()
    revoked.add("Bearer old")
    (tmp_path / "token").write_text("new\n")
    api.version()
    tokens = [request.headers["Authorization"].split()[1] for request in server.requests]
    assert tokens == ["expired", "good", "good", "old", "old", "new"]


def test_impersonation_is_sent_whole(connect, server):
    extra = {"example.com/team": ["ml", "ops"]}
    connect({"as": "zoë", "as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": extra}).version()
    headers = server.requests[0].headers
    assert headers["Impersonate-User"].encode("latin-1").decode() == "zoë"
    assert (headers["Impersonate-Uid"], headers.get_all("Impersonate-Group")) == ("7", ["a", "b"])
    assert headers.get_all("Impersonate-Extra-example.com%2Fteam") == ["ml", "ops"]


@pytest.mark.parametrize(
    ("user", "phrase"),
    [
        ({"exec": {"command": "absent-plugin", "installHint": "Ask IT."}}, "`absent-plugin` was not found. Ask IT."),
        ({"exec": {"command": "./config"}}, "cannot be run: Permission denied"),
        ({"exec": {"command": "sh", "args": ["-c", "echo hunter >&2; exit 3"]}}, "`sh` failed with exit code 3"),
        ({"exec": {"command": "echo", "args": ["hunter"]}}, "`echo` gave no token"),
        ({"exec": {"command": "echo", "args": ['{"status": {"clientKeyData": "hunter"}}']}}, "`echo` gave no token"),
        ({"exec": {"command": "echo", "args": "hunter"}}, "`user.exec.args` is missing or not valid"),
        ({"token": "hunter\ntwo"}, "not one line"),
        ({"tokenFile": "absent"}, "cannot be read: No such file"),
        ({"client-certificate-data": "aHVudGVy"}, "must be PEM"),
        ({"as-groups": ["a"]}, "need `as`"),
    ],
)
def test_credentials_that_cannot_be_had_are_refused_by_cause(connect, server, user, phrase):
    with pytest.raises(ConfigError, match=phrase) as caught:
        connect(user).version()
    assert "hunter" not in str(caught.value)
    assert not server.requests


def test_an_unquoted_date_is_a_name_or_a_clear_error(tmp_path):
    text = "clusters: [{name: DATE, cluster: {server: 'https://a.invalid'}}]\n"
    api = connection.connect(connection.Target(text.replace("DATE", "2024-01-31"), cluster="2024-01-31"))
    assert api.server == "https://a.invalid"
    (tmp_path / "config").write_text(text.replace("DATE", "2024-13-45"))
    result = CliRunner().invoke(gpuop, ["discover", "--kubeconfig", str(tmp_path / "config")])
    assert result.exit_code == 2
    assert "not valid: an unquoted value looks like a date" in result.stderr
