import os
import shlex
import sys
from pathlib import Path


def install_oci(folder):
    """Puts oci_plugin.py in a new folder as the OCI provider, and returns the environment that finds it."""
    folder.mkdir()
    command = shlex.join([sys.executable, str(Path(__file__).with_name("oci_plugin.py")), str(folder)])
    (folder / "pulumi-resource-oci").write_text(f"#!/bin/sh\nexec {command}\n")
    (folder / "pulumi-resource-oci").chmod(0o755)
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
