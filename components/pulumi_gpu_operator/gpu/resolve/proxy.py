"""Sends the containers that download packages through the user's proxy."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, get, is_empty, put

_DOWNLOADERS = ("driver", "gds", "gdrcopy", "vgpuManager")


def apply_proxy(config: Config) -> None:
    values, proxy = config.values, config.values.get("proxy", {})
    settings = {"HTTP_PROXY": proxy.get("http"), "HTTPS_PROXY": proxy.get("https")}
    settings["NO_PROXY"] = ",".join(proxy.get("noProxy", []))
    # Some tools read only the upper-case names, and some only the lower-case ones.
    env = {name: value for key, value in settings.items() if not is_empty(value) for name in (key, key.lower())}
    for key in _DOWNLOADERS:
        if get(values, (key, "enabled")):
            add_env(values[key], env)
    if "caCertificate" in proxy and not names_its_own_certificates(config.given):
        put(values, ("driver", "certConfig", "data", "proxy-ca.crt"), proxy["caCertificate"])


def names_its_own_certificates(given: Tree) -> bool:
    """Whether the certificates are in a ConfigMap that is not ours to write."""
    return not is_empty(get(given, "driver.certConfig.name")) and not get(given, "driver.certConfig.data")


def add_env(section: Tree, env: Tree) -> None:
    """Adds the variables that the section does not set already."""
    present = {variable["name"] for variable in section.get("env", [])}
    if added := [{"name": name, "value": value} for name, value in env.items() if name not in present]:
        section["env"] = [*section.get("env", []), *added]
