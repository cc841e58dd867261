"""When an update runs the tests: if they are on, and a setting on which their results depend has changed."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, pick

_WHOLE = ("version", "policyKind", "verify", "cdi", "mig", "hostPaths", "networkOperator")
_OPERANDS = ("driver", "toolkit", "devicePlugin", "migManager", "gds", "gdrcopy", "validator")
# How a pod is placed, pulled, probed and replaced changes nothing on the GPU.
_INCIDENTAL = {
    *("upgradePolicy", "resources", "labels", "annotations", "tolerations", "priorityClassName", "manager"),
    *("imagePullPolicy", "imagePullSecrets", "startupProbe", "livenessProbe", "readinessProbe"),
}
_OF_A_POOL = ("name", "gpu", "shape", "gpusPerNode", "nodes", "os", "kernel", "nodeSelector", "nodeNames", "cloud")
_POOL_SETUP = ("sharing", "fabric", "workload")


def runs_in_updates(config: Config) -> bool:
    return config["verify"] is not None and config["verify.enabled"] is not False


def what_matters(config: Config, more_drivers: list[Tree]) -> Tree:
    """`more_drivers` are the specs of NVIDIADrivers that the configuration does not hold."""
    values = config.values
    return {
        **pick(values, _WHOLE),
        "operands": {key: _essential(values.get(key, {})) for key in _OPERANDS},
        "drivers": [_essential(driver) for driver in (*values["nvidiaDrivers"], *more_drivers)],
        "pools": [pick(pool, (*_OF_A_POOL, *_POOL_SETUP)) for pool in values.get("pools", [])],
    }


def _essential(section: Tree) -> Tree:
    return {key: value for key, value in section.items() if key not in _INCIDENTAL}
