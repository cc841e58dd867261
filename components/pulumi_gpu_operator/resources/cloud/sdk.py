"""The clouds' SDKs, which are extras."""

from importlib import import_module
from typing import Any

from pulumi_gpu_operator.core.findings import Finding, refusal

_SDKS = {
    "oke": ("pulumi_oci", "oci"),
    "eks": ("pulumi_aws", "aws"),
    "gke": ("pulumi_gcp", "gcp"),
    "aks": ("pulumi_azure_native", "azure"),
}


def sdk(cloud: str) -> Any:
    module, extra = _SDKS[cloud]
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        message = f"{cloud.upper()} needs the package {module.replace('_', '-')}, which is not installed."
        fix = f"In a clone of this library's repository, run `pip install '.[{extra}]'`."
        raise refusal(Finding("missing-extra", "error", (), message, fix)) from None
