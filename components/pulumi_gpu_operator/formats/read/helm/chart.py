"""A chart of NVIDIA's, pulled and read through `helm`."""

import re
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path

import yaml

from pulumi_gpu_operator.core.catalog import is_version, with_v
from pulumi_gpu_operator.core.findings import ConfigError, Finding, refusal
from pulumi_gpu_operator.core.tree import Tree, get, merge

NVIDIA_REPOSITORY = "https://helm.ngc.nvidia.com/nvidia"
_TIMEOUT_SECONDS = 120
_PULL = "Get one with `helm pull nvidia/gpu-operator --version VERSION`."


@dataclass(frozen=True)
class Chart:
    archive: Path
    name: str
    version: str
    """Its appVersion, which tags the operator's images."""
    values: Tree
    """Its defaults, with each subchart's under that subchart's name."""

    def render(self, *settings: str) -> list[Tree]:
        """The objects and CRDs of a default install, with each `key=value` set. No cluster is contacted."""
        options = [f"--set={setting}" for setting in settings]
        printed = _helm("template", self.name, self.archive, f"--namespace={self.name}", "--include-crds", *options)
        try:
            items = list(yaml.load_all(printed, yaml.CSafeLoader))
        except yaml.YAMLError:
            raise unreadable_chart("What `helm template` prints for the chart is not YAML.") from None
        return [item for item in items if get(item, "kind") and get(item, "metadata.name")]


def pull_chart(name: str, version: str, repository: str, into: Path) -> Path:
    fix = "Check the version with `helm search repo --versions`, or give the path of a chart that you pulled."
    _helm("pull", name, f"--repo={repository}", f"--version={version}", f"--destination={into}", fix=fix)
    return next(into.glob("*.tgz"))


def open_chart(path: str | Path, scratch: str) -> Chart:
    """Reads a .tgz, or a folder, which is packed into `scratch`."""
    try:
        # Helm would look a name that is not a local path up in its repositories.
        archive = Path(path).expanduser().resolve(strict=True)
    except (OSError, ValueError, RuntimeError):
        raise unreadable_chart(f"There is no file or folder at {path}.") from None
    if archive.is_dir():
        _helm("package", archive, f"--destination={scratch}")
        archive = next(Path(scratch).glob("*.tgz"))
    # Helm refuses an archive that is damaged or too large, before it is opened here.
    about = yaml.load(_helm("show", "chart", archive), yaml.CBaseLoader)
    tag = about.get("appVersion", "")
    if not is_version(tag):
        message = f"The chart's appVersion is `{tag}`, as in a Git checkout, so its images would be of no release."
        fix = f"{_PULL} Or run `helm package --version VERSION --app-version VERSION` on this one."
        raise unreadable_chart(message, fix)
    return Chart(archive, about["name"], with_v(tag), _values(archive))


def _values(archive: Path) -> Tree:
    own: Tree = {}
    of_subcharts: Tree = {}
    with tarfile.open(archive) as files:
        for member in files:
            *folders, name = member.name.split("/")
            file = files.extractfile(member) if name == "values.yaml" and member.isfile() else None
            if file and len(folders) == 1:
                own = yaml.load(file, yaml.CSafeLoader) or {}
            elif file and len(folders) == 3 and folders[1] == "charts":
                of_subcharts[folders[2]] = yaml.load(file, yaml.CSafeLoader) or {}
    return merge(of_subcharts, own)


def _helm(*arguments: str | Path, fix: str = _PULL) -> bytes:
    try:
        done = subprocess.run(
            ["helm", *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT_SECONDS
        )
    except FileNotFoundError:
        message = "Reading a chart takes the `helm` program, which is not on PATH."
        raise unreadable_chart(message, "Install Helm.") from None
    except subprocess.TimeoutExpired:
        raise unreadable_chart(f"`helm {arguments[0]}` did not end within {_TIMEOUT_SECONDS} seconds.", fix) from None
    except OSError as error:
        raise unreadable_chart(f"`helm` cannot be run: {error.strerror}.", "Check that `helm version` works.") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace")
        reason = (said.partition("Error: ")[2] or said).strip().partition("\n")[0]
        # A repository's address may hold a password.
        reason = re.sub(r"(?<=://)[^/\s]*@", "", reason)
        raise unreadable_chart(f"`helm {arguments[0]}` fails on the chart: {reason}.", fix)
    return done.stdout


def unreadable_chart(message: str, fix: str = _PULL) -> ConfigError:
    return refusal(Finding("unreadable-chart", "error", ("chart",), message, fix))
