"""What a cluster without internet access needs."""

from collections import defaultdict

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.deferred import known
from pulumi_gpu_operator.core.kubernetes.registries import is_public
from pulumi_gpu_operator.core.rules import Problem, Problems, did_you_mean, rule
from pulumi_gpu_operator.core.tree import get
from pulumi_gpu_operator.fleet.mirror import name_and_version
from pulumi_gpu_operator.gpu.resolve.proxy import names_its_own_certificates
from pulumi_gpu_operator.gpu.rules.sources import docs
from pulumi_gpu_operator.stack.images import images

_AIR_GAP = docs("install-gpu-operator-air-gapped")
# Source: the Dockerfiles and base images of github.com/NVIDIA/gpu-driver-container.
_STOCK_REPOSITORIES = {"cuda.list", "cuda.repo", "ubuntu.sources", "ubi.repo"}


@rule("error", fix="Set `mirror.registry` (--mirror), which moves every image.", source=_AIR_GAP, pack="airgap")
def image_on_public_registry(config: Config) -> Problems:
    """No image that will run is on a public registry."""
    mirror = config["mirror"] or {}
    targets = [mirror.get("registry"), *mirror.get("sources", {}).values(), *mirror.get("images", {}).values()]
    own = tuple(name_and_version(target)[0] for target in map(known, targets) if target)
    for image in images(config):
        name, _ = name_and_version(known(image.reference))
        if is_public(name) and not name.startswith(own):
            fix = "Point this image at your registry." if "registry" in mirror else ""
            yield Problem(image.path, f"{name} is on a public registry, so the pull fails.", fix)


@rule(
    "error",
    fix="Use a precompiled driver, give `driver.repoConfig` a package mirror, or set `proxy`.",
    source=_AIR_GAP,
    pack="airgap",
)
def driver_needs_packages(config: Config) -> Problems:
    """A driver that is compiled on the node has a package mirror or a proxy."""
    on_openshift = config["platform"] == "openshift" or config["operator.scc"]
    if not config["driver.enabled"] or (on_openshift and config["operator.use_ocp_driver_toolkit"] is not False):
        return
    drivers = config["nvidiaDrivers"] if config["driver.useNvidiaDriverCRD"] else [config["driver"]]
    for driver in drivers:
        has_mirror = get(driver, "repoConfig.configMapName") or get(driver, "repoConfig.name")
        variables = [*(v["name"] for v in driver.get("env", [])), *(config["driver.secretEnvData"] or {})]
        has_proxy = any(name.lower() in ("http_proxy", "https_proxy") for name in variables)
        if not (driver.get("usePrecompiled") or has_mirror or has_proxy):
            # A Secret that we cannot read may hold the proxy's variables.
            unseen = driver.get("secretEnv") and not config["driver.secretEnvData"]
            message = "The driver container downloads kernel packages as it starts, and has no way to reach them."
            yield Problem("driver.repoConfig", message, severity="warning" if unseen else None)


@rule(
    "warning",
    fix="Give each file the name of the file that it replaces in the driver image.",
    source=_AIR_GAP,
    pack="airgap",
)
def stock_repositories_remain(config: Config) -> Problems:
    """The package mirror's files replace the driver image's own."""
    files = config["driver.repoConfig.data"]
    if files and not _STOCK_REPOSITORIES & set(files):
        message = "These files are added beside the stock ones, which still name public hosts and fail the update."
        yield Problem("driver.repoConfig.data", f"{message} The usual names: {', '.join(sorted(_STOCK_REPOSITORIES))}.")


@rule("error", fix="Give one of them a name of its own in `mirror.images`.", source=_AIR_GAP)
def mirror_collision(config: Config) -> Problems:
    """No two images move to the same name."""
    sources = defaultdict(set)
    for source, target in config["mirror.moves"] or []:
        if known(source) != known(target):
            sources[name_and_version(target)[0]].add(name_and_version(source)[0])
    for target, names in sources.items():
        if len(names) > 1:
            yield Problem("mirror", f"{' and '.join(sorted(names))} would both become {target}.")


@rule("error", fix="`gpuop images` without the mirror lists the names.", source=_AIR_GAP)
def mirror_entry_unused(config: Config) -> Problems:
    """Each override and digest pin names an image of this configuration."""
    for key in ("images", "digests"):
        if entries := config["mirror", key]:
            references = [known(source) for source, _ in config["mirror.moves"]]
            names = references if key == "digests" else [name_and_version(source)[0] for source in references]
            for entry in sorted(set(entries) - set(names)):
                fix = did_you_mean(entry, names)
                yield Problem(("mirror", key, entry), "No image has this source, so the entry would do nothing.", fix)


@rule("error", fix="Add the certificate to that ConfigMap, or give all of them in `certConfig.data`.", source=_AIR_GAP)
def proxy_certificate_unused(config: Config) -> Problems:
    """The proxy's certificate can be added to the driver's ConfigMap of certificates."""
    if "caCertificate" in (config["proxy"] or {}) and names_its_own_certificates(config.given):
        yield Problem(
            "proxy.caCertificate",
            "`driver.certConfig` names a ConfigMap of yours, so this library cannot add the certificate to it.",
        )
