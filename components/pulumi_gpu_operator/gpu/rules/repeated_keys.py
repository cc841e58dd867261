"""A key given twice inside a YAML file that a setting holds."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.embedded_yaml import first_repeated_key
from pulumi_gpu_operator.core.rules import Problem, Problems, rule
from pulumi_gpu_operator.core.tree import get

from .embedded import files

_YAML_FILES = ("devicePlugin.config", "migManager.config", "migManager.gpuClientsConfig", "vgpuDeviceManager.config")


@rule("error", fix="Merge the two entries into one.", source="https://yaml.org/spec/1.2.2/#nodes")
def key_given_twice(config: Config) -> Problems:
    """No map in an embedded YAML file has one key twice."""
    for path in _YAML_FILES:
        for name in files(config, path):
            at = (*path.split("."), "data", name)
            # As the user wrote it: adding a pool's layout rewrites a file, and drops the repeat.
            text = config[at] and get(config.given, at)
            if text and (lines := first_repeated_key(text)):
                first, second = lines
                message = f"The key on line {second} of the file is already on line {first}, and only one can count."
                yield Problem(at, message)
