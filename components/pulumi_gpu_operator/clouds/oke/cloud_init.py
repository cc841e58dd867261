"""The user data by which an OKE node joins its cluster. It replaces OKE's own script.

Source: modules/workers in github.com/oracle-terraform-modules/terraform-oci-oke.
"""

import shlex

from pulumi_gpu_operator.clouds.pool import in_base64
from pulumi_gpu_operator.core.release import numbers
from pulumi_gpu_operator.core.rules import version_text

_SCRIPT = """\
#!/bin/bash
set -euo pipefail
retry() {{
  for _ in {{1..19}}; do "$@" && return; sleep 15; done
  "$@"
}}
if [ -x /usr/libexec/oci-growfs ]; then /usr/libexec/oci-growfs -y || true; fi
{startup}
if command -v oke >/dev/null; then
  retry oke bootstrap{flags}
else
{without_oke}{flags}
fi
"""
_ORACLE_LINUX = """\
  curl --fail --retry 10 --retry-connrefused -H 'Authorization: Bearer Oracle' \\
    http://169.254.169.254/opc/v2/instance/metadata/oke_init_script | base64 --decode >/var/run/oke-init.sh
  bash /var/run/oke-init.sh"""
# Oracle does not sign this repository. The first boot's own apt runs may hold the locks for minutes.
_UBUNTU = """\
  . /etc/os-release
  echo "deb [trusted=yes] {repository}/ubuntu-$VERSION_CODENAME/kubernetes-{series} stable main" \\
    >/etc/apt/sources.list.d/oke-node.list
  export DEBIAN_FRONTEND=noninteractive
  retry apt-get update --error-on=any
  retry apt-get -o DPkg::Lock::Timeout=300 install -y oci-oke-node-all-{version}
  retry oke bootstrap"""
_REPOSITORY = "https://odx-oke.objectstorage.us-sanjose-1.oci.customer-oci.com/n/odx-oke/b/okn-repositories/o/prod"


def cloud_init(image: str, kubernetes: str | None, kubelet_args: str, startup_script: str) -> str:
    """Newer images bring the command `oke`. Stock Ubuntu installs it, for exactly the nodes' version."""
    without_oke = _ORACLE_LINUX
    if image == "ubuntu":
        version = numbers(kubernetes or "")
        series = version_text(version[:2])
        without_oke = _UBUNTU.format(repository=_REPOSITORY, series=series, version=version_text(version))
    flags = f" --kubelet-extra-args {shlex.quote(kubelet_args)}" if kubelet_args else ""
    startup = f"bash -c {shlex.quote(startup_script)}" if startup_script else ""
    return in_base64(_SCRIPT.format(startup=startup, without_oke=without_oke, flags=flags))
