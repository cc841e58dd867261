"""The proxy's environment variables, for the containers that download packages."""

from pulumi_gpu_operator.core.tree import Tree, is_empty


def proxy_variables(proxy: Tree) -> Tree:
    settings = {"HTTP_PROXY": proxy.get("http"), "HTTPS_PROXY": proxy.get("https")}
    settings["NO_PROXY"] = ",".join(proxy.get("noProxy", []))
    # Some tools read only the upper-case names, and some only the lower-case ones.
    return {name: value for key, value in settings.items() if not is_empty(value) for name in (key, key.lower())}


def add_env(section: Tree, env: Tree) -> None:
    """Adds the variables that the section does not set already."""
    present = {variable["name"] for variable in section.get("env", [])}
    if added := [{"name": name, "value": value} for name, value in env.items() if name not in present]:
        section["env"] = [*section.get("env", []), *added]
