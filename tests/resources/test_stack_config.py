import json

import pulumi
import pytest
import yaml

from harness import mocks
from pulumi_gpu_operator import args_from_config
from pulumi_gpu_operator.core.deferred import is_output
from pulumi_gpu_operator.core.findings import ConfigError
from pulumi_gpu_operator.core.tree import scalars_in

SECURE = {"secure": "v1:abc"}


@pytest.fixture
def secret_paths(tmp_path, monkeypatch):
    """The leaves that come out secret, from the decrypted settings and from those in the stack's file."""
    monkeypatch.chdir(tmp_path)

    def read(decrypted, written=None):
        if written:
            (tmp_path / "Pulumi.stack.yaml").write_text(yaml.safe_dump({"config": {"project:gpuOperator": written}}))

        def program():
            pulumi.runtime.set_all_config({"project:gpuOperator": json.dumps(decrypted)}, ["project:gpuOperator"])
            return [
                ".".join(map(str, path)) for path, value in scalars_in(args_from_config().tree()) if is_output(value)
            ]

        return sorted(mocks.run(program).value)

    return read


def test_only_the_secure_leaf_is_secret(secret_paths):
    driver = {"enabled": True, "repository": "example.com"}
    assert secret_paths({"driver": driver | {"version": "580"}}, {"driver": driver | {"version": SECURE}}) == [
        "driver.version"
    ]


def test_without_the_file_every_leaf_that_can_be_secret_is(secret_paths):
    extra = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"key": "value"}}
    settings = {"driver": {"enabled": True, "repository": "example.com"}, "extraObjects": [extra]}
    assert secret_paths(settings) == ["driver.repository", "extraObjects.0.data.key"]


def test_a_secure_value_that_cannot_stay_secret_is_refused(secret_paths):
    with pytest.raises(ConfigError, match="releaseName: Cannot be secret") as refusal:
        secret_paths({"releaseName": "hunter"}, {"releaseName": SECURE})
    assert "hunter" not in str(refusal.value)
