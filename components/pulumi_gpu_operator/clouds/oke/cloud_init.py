"""The user data by which an OKE node joins its cluster."""

import shlex

from pulumi_gpu_operator.clouds.pool import in_base64

# User data replaces OKE's own script, so it must join the node too. Newer images bring a command for that.
_CLOUD_INIT = """\
#!/bin/bash
set -euo pipefail
if [ -x /usr/libexec/oci-growfs ]; then /usr/libexec/oci-growfs -y || true; fi
{startup}
if command -v oke >/dev/null; then
  oke bootstrap{flags}
else
  curl --fail --retry 10 --retry-connrefused -H 'Authorization: Bearer Oracle' \\
    http://169.254.169.254/opc/v2/instance/metadata/oke_init_script | base64 --decode >/var/run/oke-init.sh
  bash /var/run/oke-init.sh{flags}
fi
"""


def cloud_init(kubelet_args: str, startup_script: str) -> str:
    flags = f" --kubelet-extra-args {shlex.quote(kubelet_args)}" if kubelet_args else ""
    startup = f"bash -c {shlex.quote(startup_script)}" if startup_script else ""
    return in_base64(_CLOUD_INIT.format(flags=flags, startup=startup))
