"""Where the keys of NVIDIA's chart are not the model's fields.

Source: values.yaml and templates/ under deployments/gpu-operator in github.com/NVIDIA/gpu-operator, at each release.
Releases are given as the first and last that a fact holds for, each a series or one patch.
"""

from typing import TypeAlias

from pulumi_gpu_operator.core.release import Release

Series: TypeAlias = tuple[str, str]
ALWAYS: Series = ("0", "999")
NFD = "node-feature-discovery"


def holds(release: Release, series: Series | None) -> bool:
    return series is not None and release.since(series[0]) and release.until(series[1])


RENAMED = {
    "driver.nvidiaDriverCRD.enabled": "driver.useNvidiaDriverCRD",
    "driver.upgradePolicy.gpuPodDeletion": "driver.upgradePolicy.podDeletion",
    "platform.openshift": "operator.scc",
    "nfd.enabled": "nfd.enabled",
    "nfd.nodefeaturerules": "nfd.nodeFeatureRules",
    NFD: "nfd",
    f"{NFD}.image.repository": "nfd.repository",
    f"{NFD}.image.tag": "nfd.version",
    f"{NFD}.image.pullPolicy": "nfd.imagePullPolicy",
}
"""The chart's key, and the model's field."""

OWN_KEYS: dict[str, Series] = {
    "clusterPolicy.deployCR": ("26.7", "999"),
    "gpuCluster.deployCR": ("26.7", "999"),
    "driver.nvidiaDriverCRD.deployDefaultCR": ALWAYS,
    "driver.nvidiaDriverCRD.driverType": ALWAYS,
    "driver.nvidiaDriverCRD.nodeSelector": ("0", "26.3"),
    "devicePlugin.config.create": ALWAYS,
    "devicePlugin.config.data": ALWAYS,
    "migManager.config.create": ALWAYS,
    "migManager.config.data": ALWAYS,
    "dcgmExporter.config.create": ("24.9", "999"),
    "dcgmExporter.config.data": ("24.9", "999"),
    "extraObjects": ("26.3", "999"),
    "nameOverride": ALWAYS,
    f"{NFD}.imagePullSecrets": ALWAYS,
    "global.imagePullSecrets": ("25.10", "999"),
    f"{NFD}.global.imagePullSecrets": ("25.10", "999"),
    "operator.upgradeCRD": ALWAYS,
    "operator.cleanupCRD": ALWAYS,
    f"{NFD}.postDeleteCleanup": ("25.10", "999"),
}
"""Keys that the chart acts on, and that no one field stands for."""

IN_THE_MODEL = {
    "deployCR": "Whether the chart creates that custom resource. In the model, `policyKind` chooses one.",
    "deployDefaultCR": "Whether the chart creates an NVIDIADriver named default. The model lists `nvidiaDrivers`.",
    "driverType": "The type of the chart's default NVIDIADriver. See `nvidiaDrivers.driverType`.",
    "nodeSelector": "The nodes of the chart's default NVIDIADriver, up to v26.3. See `nvidiaDrivers.nodeSelector`.",
    "create": "Whether the chart makes a ConfigMap of `data`. In the model, `data` alone does.",
    "nameOverride": "The chart's name in two labels. In the model, set them in `operator.labels` and `overrides`.",
    "imagePullSecrets": "Pull secrets for NFD alone, from v25.10. `mirror.pullSecrets` reaches every pod.",
    "upgradeCRD": "Whether a hook Job applies the CRDs before `helm upgrade`. This library always keeps them current.",
    "cleanupCRD": "Whether a hook Job deletes the CRDs at `helm uninstall`. See `onDestroy`.",
    "postDeleteCleanup": "Whether a hook Job removes NFD's labels at `helm uninstall`. See `onDestroy`.",
}
"""For `gpuop explain`, by the last part of those among them that are no field's name."""

HOOK_KEYS = ("operator.upgradeCRD", "operator.cleanupCRD", f"{NFD}.postDeleteCleanup")

PRUNE_WITHOUT_SECRET = (
    "This chart gives no pull secret to the Job that removes NFD's labels, so `helm uninstall` may hang.",
    "Uninstall with --no-hooks, or use v25.10 or later.",
)
"""Holds to v25.3."""

UNMODELLED: dict[str, Series] = {
    **{f"{NFD}.master.{key}": ("0", "24.9") for key in ("crdController", "port", "resourceLabels", "service")},
    **{
        f"{NFD}.{daemon}.{key}": ("26.7", "999")
        for daemon in ("master", "worker", "gc", "topologyUpdater")
        for key in ("initContainers", "networkPolicy")
    },
    f"{NFD}.master.featureRulesController": ("0", "25.3"),
    f"{NFD}.tls": ("0", "24.9"),
    **{
        f"{NFD}.{daemon}.securityContext.{key}": ALWAYS
        for daemon in ("master", "worker", "topologyUpdater")
        for key in ("procMount", "windowsOptions")
    },
    **{
        f"{NFD}.{daemon}.{probe}Probe.{key}": ("24.9", "24.9")
        for daemon in ("master", "worker", "topologyUpdater")
        for probe in ("liveness", "readiness")
        for key in ("grpc", "terminationGracePeriodSeconds")
    },
}
"""Keys that the chart acts on, and this library does not."""

IDLE = (8080, {"type": "ClusterIP", "port": 8080}, {"port": 8082})
"""The subchart's own values for `master.port`, `master.service` and a probe's `grpc`."""

UNREAD: dict[str, Series] = {
    "cdi.default": ("26.7", "999"),
    "ccManager.env": ("0", "25.10.0"),
    "daemonsets.podSecurityContext": ALWAYS,
    "dcgm.hostPort": ALWAYS,
    "devicePlugin.mps": ALWAYS,
    "driver.manager.imagePullSecrets": ALWAYS,
    "driver.useOpenKernelModules": ("25.3", "999"),
    "operator.defaultRuntime": ("25.3", "999"),
    "operator.enabled": ALWAYS,
    "operator.env": ("0", "26.3"),
    "operator.initContainer": ("26.7", "999"),
    "psp": ALWAYS,
    "toolkit.args": ALWAYS,
    "vfioManager.driverManager.imagePullSecrets": ALWAYS,
    "vgpuManager.driverManager.imagePullSecrets": ALWAYS,
}
"""Fields of the model that no template reads."""

LOST_DEFAULTS = {
    "ccManager": {"env": [{"name": "CC_CAPABLE_DEVICE_IDS", "value": "0x2339,0x2331,0x2330,0x2324,0x2322,0x233d"}]}
}
"""In values.yaml to v25.10.0, and so in copies of it, though never rendered."""

READ_WITH = {
    "daemonsets.podSecurityContext": "gpuCluster.deployCR",
    "driver.manager.imagePullSecrets": "driver.nvidiaDriverCRD.enabled",
}
"""Unread fields that reach a custom resource after all, with the switch that makes it so."""

FALL_BACK = r"(operator|validator|nodeStatusExporter|nfd)\.version|nfd\.(enabled|\w+\.healthPort)"
"""Fields for which an empty value gives the default again."""

WHEN_EMPTY = {
    "driver.upgradePolicy.autoUpgrade": False,
    "driver.upgradePolicy.maxParallelUpgrades": 0,
    "driver.upgradePolicy.maxUnavailable": "25%",
    "driver.upgradePolicy.podDeletion.force": False,
    "driver.upgradePolicy.podDeletion.deleteEmptyDir": False,
    "driver.upgradePolicy.drain.enable": False,
    "driver.upgradePolicy.drain.force": False,
    "driver.upgradePolicy.drain.deleteEmptyDir": False,
    "gdrcopy.enabled": False,
    "nfd.gc.replicaCount": 1,
}
"""What the templates write in the place of null, false or zero."""

NEEDED = r"""(?x)
    (?!gds$|gdrcopy$|draDriver$)\w+ | (?!nfd|sandboxDevicePlugin|kataSandboxDevicePlugin)\w+\.enabled
    | hostPaths\.(rootFS|driverInstallDir) | operator\.(logging|repository|image) | ccManager\.defaultMode
    | driver\.(manager|rdma(\.\w+)?|useNvidiaDriverCRD|usePrecompiled|kernelModuleType)
    | driver\.upgradePolicy\.(waitForCompletion|podDeletion|drain)(\.timeoutSeconds)?
    | (vfio|vgpu)Manager\.driverManager
    | devicePlugin\.config | migManager\.config(\.default)? | (gds|gdrcopy)\.version
    | nfd\.(master|worker|gc|topologyUpdater|prometheus|repository) | nfd\.\w+\.(serviceAccount|rbac)
"""
"""Fields that the templates use with no guard: without one they fail, or write a null that the CRD refuses."""

QUOTED = r".*\.(version|defaultMode|rollingUpdate\.maxUnavailable|logging\.level)|devicePlugin\.config\..*"
"""Fields that the templates turn into text, whatever their type."""

KEEPS_QUOTES = r".*\.(\w+Probe|serviceMonitor|hpcJobMapping|licensingConfig|tolerations\[\d+\])\.\w+"
"""Fields that the templates copy with their type. Most others are printed bare, which takes their quotes off."""

TESTED = r"nfd\..*|operator\.scc|driver\.useNvidiaDriverCRD"
"""Switches that the templates test with `if`, to which any text is true."""

COMPARED: dict[str, Series] = {
    r"cdi\.(enabled|nriPluginEnabled)": ("26.3", "999"),
    r"nfd\.\w+\.enable": ("26.7", "999"),
}
"""Switches for which the chart's validation takes no text."""

PRINTED_SWITCHES = (
    r"(psa|cdi|driver|toolkit|devicePlugin|dcgm|dcgmExporter|gfd|nodeStatusExporter|sandboxWorkloads)\.enabled"
    r"|(mig|vgpu|vgpuDevice|vfio|kata|cc)Manager\.enabled|kataSandboxDevicePlugin\.enabled"
    r"|cdi\.nriPluginEnabled|driver\.(usePrecompiled|useNvidiaDriverCRD|rdma\.\w+)"
)
"""Switches that the templates print whatever their value, so that a 0 or a 1 reaches the API server."""

COPIED_INTO_PODS = r"(operator|nfd\.\w+)\.(affinity|tolerations\[\d+\])\..+"
"""Keys inside the values that the templates copy whole into a pod, and that decide where it runs."""

SYNONYMS = {
    "enable": "enabled",
    "enabled": "enable",
    "extraArgs": "args",
    "extraEnv": "env",
    "extraEnvs": "env",
    "extraEnvVars": "env",
    "labels": "additionalLabels",
    "pullPolicy": "imagePullPolicy",
    "pullSecrets": "imagePullSecrets",
    "registry": "repository",
    "tag": "version",
}
"""What other charts call a key, and its name here."""

LEFTOVER = r".*\.(\w*[sS]ecurityContext|destinationDir|compatWithCPUManager)|driver\.rollingUpdate|fullnameOverride"
"""Keys of earlier or related charts whose loss changes nothing."""

_PLACEMENT = "Operands run on every GPU node. A label such as nvidia.com/gpu.deploy.operands=false keeps them off one."
_ONE_REGISTRY = "The chart has no such setting. `--mirror` with `gpuop render --to helm-values` writes every key."
MISPLACED: dict[str, tuple[str | None, str]] = {
    r"(global\.)?(imageRegistry|registry|repository|image\.(registry|repository))": ("", _ONE_REGISTRY),
    r"(global\.)?imagePullSecrets": ("", _ONE_REGISTRY.replace("--mirror", "--pull-secret")),
    r"nfd\.(\w+\.)?image": ("nfd.repository", "That key holds the registry, the path and the image's name."),
    r"nfd\.\w+\.imagePullSecrets": ("nfd.imagePullSecrets", ""),
    r"nfd\.tolerations": ("nfd.worker.tolerations", ""),
    r"nfd\.serviceAccount": (None, "Each of NFD's daemons has a `serviceAccount` of its own."),
    r"(devicePlugin\.(config\.)?)?(timeSlicing|sharing)": (
        "devicePlugin.config.data",
        "There, write it under `sharing` in a configuration file, and set `create`, `name` and `default`.",
    ),
    r"spec|values|valuesObject": ("", "Helm values have no such wrapper: move what is under it to the top."),
    r"namespaceOverride": ("", "The namespace is the one that Helm installs into."),
    r"(?!nfd).*\.env\[\d+\]\.valueFrom": (
        "",
        "A variable here has only `name` and `value`. For the driver, `driver.secretEnv` names a Secret of variables.",
    ),
    r"(driver\.)?(proxy|https?_?[pP]roxy)": ("", "Set HTTPS_PROXY and https_proxy in `driver.env`."),
    r"validator\.enabled": (None, "The validator always runs, as the other operands wait for it."),
    r"(\w+\.)?migStrategy": ("mig.strategy", ""),
    r"(?!nfd)(\w+\.)?tolerations": ("daemonsets.tolerations", ""),
    r"(?!nfd)(\w+\.)?priorityClassName": ("daemonsets.priorityClassName", ""),
    r"(?!nfd)\w+\.(podL|l)abels": ("daemonsets.labels", ""),
    r"(?!nfd)\w+\.(podA|a)nnotations": ("daemonsets.annotations", ""),
    r"(?!nfd)(\w+\.)?(affinity|nodeSelector)": (None, _PLACEMENT),
    r"driver\.manager\.imagePullSecrets": ("driver.imagePullSecrets", ""),
    r"vfioManager\.driverManager\.imagePullSecrets": ("vfioManager.imagePullSecrets", ""),
    r"vgpuManager\.driverManager\.imagePullSecrets": ("vgpuManager.imagePullSecrets", ""),
    r"driver\.nvidiaDriverCRD\.nodeSelector": ("", "Write an NVIDIADriver of your own with that selector."),
}
"""Common wrong places, as patterns over the model's paths: where the setting belongs, and more advice.

An empty home says that the setting was meant to act and has no one place; None, that it can do no harm.
"""
