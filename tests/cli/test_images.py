import base64
import json
import shlex
import socket

import pytest
import yaml
from click.testing import CliRunner

from harness.registry import Registry
from pulumi_gpu_operator.cli.app import gpuop

DIGEST = "sha256:" + "a" * 64
PRECOMPILED = 'driver: {usePrecompiled: true, version: "580"}'
NODES = ["--release", "26.7.0", "--node-os", "ubuntu24.04", "--kernel", "6.8.0-51-generic"]
DRIVER = "nvidia/driver:580-6.8.0-51-generic-ubuntu24.04"


def images(*options, text=PRECOMPILED):
    return CliRunner().invoke(gpuop, ["images", "-", *options], input=text)


def test_a_default_install_needs_eight_images():
    result = images("--node-os", "rocky9.5", "--release", "v26.7.0", text="{}")
    assert len(result.stdout.splitlines()) == 8
    assert "nvcr.io/nvidia/driver:595.91.07-rocky9" in result.stdout.splitlines()


@pytest.mark.parametrize(("options", "named"), [([], "--node-os"), (["--node-os", "ubuntu24.04"], "--kernel")])
def test_it_does_not_guess_a_node_fact(options, named):
    result = images(*options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert named in result.stderr


def test_a_mistake_in_the_pools_is_not_reported_as_a_missing_fact():
    result = images(text="kind: GpuOperator\npools: [{name: a, os: ubuntu24.04, nodes: many}]")
    assert "pools[0].nodes" in result.stderr
    assert "--node-os" not in result.stderr


def test_each_format_gives_source_and_target():
    def output(form):
        result = images(*NODES, "--mirror", "r.corp:5000/gpu", "--format", form)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    source, target = f"nvcr.io/{DRIVER}", f"r.corp:5000/gpu/{DRIVER}"
    pairs = json.loads(output("json"))["images"]
    assert {"source": source, "target": target} in pairs
    assert output("text").split() == [pair["target"] for pair in pairs]
    commands = [shlex.split(line) for line in output("skopeo").splitlines() if line.startswith("skopeo copy")]
    assert [line[-2:] for line in commands] == [[f"docker://{p['source']}", f"docker://{p['target']}"] for p in pairs]
    assert {"name": source, "rewrite": f"gpu/{DRIVER}"} in yaml.safe_load(output("hauler"))["spec"]["images"]
    assert yaml.safe_load(output("zarf"))["components"][0]["images"] == [pair["source"] for pair in pairs]


def test_a_pinned_image_is_copied_by_its_digest():
    mirror = {"registry": "r.corp", "digests": {"nvcr.io/nvidia/gpu-operator:v26.7.0": DIGEST}}
    text = json.dumps({"kind": "GpuOperator", "mirror": mirror, "driver": {"enabled": False}})
    pairs = json.loads(images("--format", "json", text=text).stdout)["images"]
    assert {
        "source": f"nvcr.io/nvidia/gpu-operator@{DIGEST}",
        "target": f"r.corp/nvidia/gpu-operator@{DIGEST}",
    } in pairs


def test_text_from_the_user_stays_one_word_in_the_script():
    text = f"{PRECOMPILED}\ngfd: {{version: 'v1; rm -rf $HOME'}}"
    lines = images(*NODES, "--mirror", "r.corp", "--format", "skopeo", text=text).stdout.splitlines()
    assert {len(shlex.split(line)) for line in lines[2:]} == {6}


def test_verify_names_what_a_real_registry_lacks(registry):
    options = [*NODES, "--mirror", f"{registry.host}/gpu"]
    wanted = [line.partition("/")[2] for line in images(*options).stdout.split()]
    for image in set(wanted) - {f"gpu/{DRIVER}"}:
        registry.push(image)
    result = images(*options, "--verify")
    assert result.exit_code == 1
    assert [line.split()[0] for line in result.stderr.splitlines() if "is not in" in line] == [
        f"{registry.host}/gpu/{DRIVER}"
    ]
    registry.push(f"gpu/{DRIVER}")
    assert images(*options, "--verify").exit_code == 0


def test_verify_says_when_the_registry_is_down():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = images(*NODES, "--mirror", f"127.0.0.1:{closed.getsockname()[1]}", "--verify")
    assert result.exit_code == 2
    assert "cannot be reached" in result.stderr


def test_a_copying_script_needs_somewhere_to_copy_to():
    result = images(*NODES, "--pull-secret", "login", "--format", "skopeo")
    assert (result.exit_code, result.stdout) == (2, "")


@pytest.mark.usefixtures("registry")
def test_verify_logs_in_as_docker_does(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    with Registry("robot:$2b$04$jbskscZZd7xAwt6gOWsbkeFl4vA16uDWs1J7omRmia9QsluLpE6vS") as registry:

        def verify(login=""):
            auths = {registry.host: {"auth": base64.b64encode(login.encode()).decode()}} if login else {}
            (tmp_path / "config.json").write_text(json.dumps({"auths": auths}))
            return images(*NODES, "--mirror", registry.host, "--verify")

        for refused in (verify(), verify("robot:open barley")):
            assert refused.exit_code == 2
            assert f"docker login {registry.host}" in refused.stderr and "barley" not in refused.output
        accepted = verify("robot:open sesame")
    assert accepted.exit_code == 1
    assert "0 of 8 images are in your registry" in accepted.stderr


def test_the_script_names_an_image_that_it_cannot_copy():
    text = f"{PRECOMPILED}\ngfd: {{repository: r.corp/own, version: v1}}"
    script = images(*NODES, "--mirror", "r.corp", "--format", "skopeo", text=text).stdout
    assert script.splitlines()[-1] == '# Not moved by the mirror, so not copied: "r.corp/own/k8s-device-plugin:v1"'


@pytest.mark.parametrize(("mirror", "status"), [("harbor/gpu", 2), ("harbor:443/gpu", 0), ("localhost", 0)])
def test_a_mirror_is_not_taken_for_an_account_on_docker_hub(mirror, status):
    assert images(*NODES, "--mirror", mirror).exit_code == status


def test_plain_http_reaches_the_script():
    options = [*NODES, "--mirror", "r.corp:5000", "--format", "skopeo"]
    assert "tls-verify" not in images(*options).stdout
    assert images(*options, "--plain-http").stdout.count(" --dest-tls-verify=false ") == 8
