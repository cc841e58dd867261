"""The platform's preset, under the user's own settings."""

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Tree, get
from pulumi_gpu_operator.fleet.platforms import PLATFORMS, Need, Platform
from pulumi_gpu_operator.fleet.proxy import add_env


def platform_of(config: Config) -> Platform | None:
    """None under add-on delivery too, where Oracle's defaults are the preset."""
    return None if "okeAddons" in config.values else PLATFORMS.get(config.values.get("platform", ""))


def needs(config: Config, platform: Platform) -> list[Need]:
    """Those of the platform's needs that arise with these settings."""
    edits_runtime = config.deploys("toolkit") and not config["cdi.nriPluginEnabled"]
    arising = []
    for need in platform.needs_of(config.release):
        is_toolkit_variable = need.path.isupper()
        if is_toolkit_variable and not edits_runtime:
            continue
        if need.when:
            switch, position = need.when
            if bool(config[switch]) != position:
                continue
        arising.append(need)
    return arising


def node_labels(config: Config) -> Tree:
    """The labels that every GPU node needs, so that only one device plugin runs there."""
    platform = platform_of(config)
    ours = config.deploys("devicePlugin") or config.deploys("draDriver")
    return dict(platform.plugin_opt_out) if platform and ours else {}


def apply_platform(config: Config) -> None:
    platform = platform_of(config)
    if platform is None or not config.derived:
        return
    for operand in platform.on_host:
        # What the user says is on the nodes beats what is usually there.
        if get(config.given, ("cluster", "installed", operand)) is not False:
            config.derive(f"{operand}.enabled", False)
    for need in needs(config, platform):
        if need.path.isupper():
            add_env(config.values["toolkit"], {need.path: need.value})
        else:
            config.derive(need.path, need.value)
