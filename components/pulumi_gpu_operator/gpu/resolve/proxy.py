"""Sends the containers that download packages through the user's proxy."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, get, is_empty, put
from pulumi_gpu_operator.fleet.proxy import add_env, proxy_variables

_DOWNLOADERS = ("driver", "gds", "gdrcopy", "vgpuManager")


def apply_proxy(config: Config) -> None:
    values, proxy = config.values, config.values.get("proxy", {})
    env = proxy_variables(proxy)
    for key in _DOWNLOADERS:
        if get(values, (key, "enabled")):
            add_env(values[key], env)
    if "caCertificate" in proxy and not names_its_own_certificates(config.given):
        put(values, ("driver", "certConfig", "data", "proxy-ca.crt"), proxy["caCertificate"])


def names_its_own_certificates(given: Tree) -> bool:
    """Whether the certificates are in a ConfigMap that is not ours to write."""
    return not is_empty(get(given, "driver.certConfig.name")) and not get(given, "driver.certConfig.data")
