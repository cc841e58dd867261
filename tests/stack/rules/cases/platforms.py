def toolkit_env(name, value):
    return {"toolkit": {"env": [{"name": name, "value": value}]}}


OUR_PLUGIN = {"devicePlugin": {"enabled": True}}
NO_OTHER_PLUGIN = {"cluster": {"installed": {"devicePlugin": False}}}
OLM = {"namespace": "nvidia-gpu-operator", "operator": {"enabled": False}}

CASES = [
    ("platform-owns-operand", {"platform": "talos", "toolkit": {"enabled": True}}, {"platform": "talos"}),
    (
        "platform-device-plugin",
        {"platform": "oke", **OUR_PLUGIN},
        {"platform": "oke", **OUR_PLUGIN, **NO_OTHER_PLUGIN},
    ),
    (
        "platform-setting",
        {"platform": "rke2", **toolkit_env("CONTAINERD_SOCKET", "/run/containerd/containerd.sock")},
        {"platform": "rke2", **toolkit_env("ACCEPT_NVIDIA_VISIBLE_DEVICES_AS_VOLUME_MOUNTS", "true")},
    ),
    (
        "aks-one-owner",
        {"platform": "aks", "toolkit": {"enabled": False}},
        {"platform": "aks", "toolkit": {"enabled": False}, "driver": {"enabled": False}},
    ),
    ("gke-needs-quota", {"platform": "gke"}, {"platform": "k3s"}, {"derive": False, "origin": "helm"}),
    ("gke-cos-needs-installer", {"platform": "gke", **OUR_PLUGIN}, {"platform": "gke"}),
    (
        "openshift-driver-toolkit",
        {"platform": "openshift", "operator": {"use_ocp_driver_toolkit": False}},
        {"platform": "openshift", "operator": {"use_ocp_driver_toolkit": True}},
    ),
    ("openshift-supported-route", {"platform": "openshift"}, {"platform": "openshift", **OLM}),
]
