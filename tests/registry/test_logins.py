"""`gpuop images --verify` against a registry on loopback that has a token service."""

import base64
import json
import os
import socket
from urllib.parse import parse_qsl

import pytest
from click.testing import CliRunner

from harness.loopback import Authority, serve
from pulumi_gpu_operator.cli.app import gpuop

GOOD, STALE = (base64.b64encode(login).decode() for login in (b"robot:open:sesame", b"robot:barley"))
DOCKER = ".docker/config.json"
PROGRAMS = {
    "password": """echo '{"Username": "robot", "Secret": "open:sesame"}'""",
    "token": """echo '{"Username": "<token>", "Secret": "refresh-me"}'""",
    "empty": "echo credentials not found in native keychain; exit 1",
    "chatty": "echo sesame",
    "locked": "echo sesame; exit 3",
}


def answer(request):
    """Has every image but the operator's, for a token that names the image's repository."""
    path, _, query = request.path.partition("?")
    if path == "/token":
        asked = dict(parse_qsl(request.body.decode() or query))
        if (asked.get("grant_type"), asked.get("refresh_token")) == ("refresh_token", "refresh-me"):
            return 200, {"access_token": asked["scope"]}, {}
        if request.headers["Authorization"] == f"Basic {GOOD}" and asked["service"] == "test":
            return 200, {"token": asked["scope"]}, {}
        return 401, {}, {}
    scope = f"repository:{path.removeprefix('/v2/').partition('/manifests/')[0]}:pull"
    if request.headers["Authorization"] == f"Bearer {scope}":
        return 404 if "/gpu-operator/" in path else 200, {}, {}
    realm = f"http://{request.headers['Host']}/token"
    return 401, {}, {"WWW-Authenticate": f'Bearer realm="{realm}",service="test",scope="{scope}"'}


@pytest.fixture
def server():
    with serve(answer) as server:
        yield server


@pytest.fixture
def verify(tmp_path, monkeypatch):
    """Runs the command in a new home folder that holds these files. HOST in them stands for the registry."""
    monkeypatch.chdir(tmp_path)
    for name in ("DOCKER_CONFIG", "DOCKER_AUTH_CONFIG", "REGISTRY_AUTH_FILE", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    for name, script in PROGRAMS.items():
        program = tmp_path / f"docker-credential-{name}"
        program.write_text(f'#!/bin/sh\necho "$1 $(cat)" >> asked\n{script}\n')
        program.chmod(0o755)

    def verify(host, files, **environment):
        for name, document in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(json.dumps(document).replace("HOST", host))
        options = ["--release", "26.7.0", "--mirror", f"{host}/gpu", "--verify"]
        return CliRunner().invoke(gpuop, ["images", "-", *options], "driver: {enabled: false}", environment)

    return verify


def inline(auth, key="HOST"):
    return {"auths": {key: {"auth": auth}}}


def assert_signed_in(result):
    assert result.exit_code == 1, result.stderr
    (absent,) = [line for line in result.stderr.splitlines() if "is not in your registry" in line]
    assert "/gpu/nvidia/gpu-operator:v26.7.0" in absent


@pytest.mark.parametrize(
    "config",
    [
        inline(GOOD),
        inline(GOOD, "https://HOST/v1/"),
        {"auths": {"HOST": {"username": "robot", "password": "open:sesame"}}},
        {"auths": {"HOST": {"auth": STALE, "identitytoken": "refresh-me"}}},
        {"auths": {"HOST": {"auth": STALE}, "HOST/gpu": {"auth": GOOD}, "HOST/gp": {"auth": STALE}}},
        {"credsStore": "token", "auths": {"HOST": {}}},
        {"credHelpers": {"HOST": "password"}, "credsStore": "locked", **inline(STALE)},
        {"credHelpers": {"HOST": ""}, "credsStore": "locked", **inline(GOOD)},
    ],
)
def test_each_form_of_login_works(verify, server, config):
    assert_signed_in(verify(server.host, {DOCKER: config}))


@pytest.mark.parametrize(
    ("files", "environment"),
    [
        ({DOCKER: inline(STALE), "ci/config.json": inline(GOOD)}, {"DOCKER_CONFIG": "ci"}),
        ({DOCKER: inline(STALE), "auth.json": inline(GOOD)}, {"REGISTRY_AUTH_FILE": "auth.json"}),
        ({DOCKER: inline(GOOD), "auth.json": inline(STALE, "other")}, {"REGISTRY_AUTH_FILE": "auth.json"}),
        ({DOCKER: {"credsStore": "empty"}, "run/containers/auth.json": inline(GOOD)}, {"XDG_RUNTIME_DIR": "run"}),
        ({DOCKER: inline(GOOD), ".config/containers/auth.json": inline(STALE)}, {}),
    ],
)
def test_the_first_file_with_a_login_wins(verify, server, files, environment):
    assert_signed_in(verify(server.host, files, **environment))


def test_a_login_in_the_environment_comes_first(verify, server):
    text = json.dumps(inline(GOOD, server.host))
    assert_signed_in(verify(server.host, {DOCKER: inline(STALE)}, DOCKER_AUTH_CONFIG=text))


def test_a_credential_program_is_asked_once(verify, server, tmp_path):
    verify(server.host, {DOCKER: {"credsStore": "password"}})
    assert (tmp_path / "asked").read_text() == f"get {server.host}\n"


@pytest.mark.parametrize(
    ("config", "environment", "phrase"),
    [
        (inline(STALE), {}, "refused access"),
        (inline(GOOD, "another.example"), {}, "refused access"),
        (inline(GOOD), {"DOCKER_CONFIG": "elsewhere"}, "refused access"),
        ({"credsStore": "chatty"}, {}, "`docker-credential-chatty` did not print a login as JSON"),
        ({"credsStore": "locked"}, {}, "`docker-credential-locked` failed with exit code 3"),
        ({"credsStore": "absent"}, {}, "`docker-credential-absent` cannot be run"),
        (["sesame"], {}, "config.json is not valid"),
        ({}, {"REQUESTS_CA_BUNDLE": "absent.pem"}, "not a file of PEM certificates"),
    ],
)
def test_a_login_that_fails_is_refused_by_cause(verify, server, config, environment, phrase):
    result = verify(server.host, {DOCKER: config}, **environment)
    assert result.exit_code == 2
    assert phrase in " ".join(result.stderr.split())
    assert "sesame" not in result.output


def test_a_login_does_not_follow_a_redirect(verify, server):
    with serve(lambda request: (307, {}, {"Location": f"http://{server.host}{request.path}"})) as front:
        assert verify(front.host, {DOCKER: inline(GOOD)}).exit_code == 2
    assert [request.headers["Authorization"] for request in server.requests] == [None]


def test_a_private_authority_is_trusted_once_named_and_a_login_stays_encrypted(verify, tmp_path, monkeypatch):
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest: look_up("127.0.0.1", *rest))
    monkeypatch.setenv("no_proxy", "*")
    authority = Authority(tmp_path)
    with serve(answer, authority.server_context()) as server:
        host, files = server.host.replace("127.0.0.1", "server"), {DOCKER: inline(GOOD)}
        assert "TLS handshake" in verify(host, files).stderr
        assert "your login was not sent" in verify(host, files, REQUESTS_CA_BUNDLE=str(authority.certificate)).stderr
