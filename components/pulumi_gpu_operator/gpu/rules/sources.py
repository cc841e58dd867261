"""Where the rules come from."""

ORACLE = "https://docs.oracle.com/en-us/iaas/Content/ContEng/Tasks/configuration-arguments-nvidia-gpu-operator.htm"


def docs(page: str) -> str:
    return f"https://docs.nvidia.com/datacenter/cloud-native/gpu-operator/latest/{page}.html"


def upstream(path: str = "controllers/object_controls.go", tag: str = "v26.7.0") -> str:
    return f"https://github.com/NVIDIA/gpu-operator/blob/{tag}/{path}"
