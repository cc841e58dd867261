"""A configuration as a component's inputs, from which the next update learns what it is changing."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import pulumi

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Path, put
from pulumi_gpu_operator.gpu.releases import shipped_release, shipped_versions

from .configure import Settled
from .hooks import value_of

FORMAT = 1
SECRET = "[secret]"
# They steer an update, and are no part of what is installed.
_STEERING = ("guard", "wait", "checks", "onDestroy")


def summary_of(settled: Settled) -> Any:
    """One string, since the engine's cost grows with the number of values in the state."""
    if settled.unknown:
        return pulumi.UNKNOWN
    config = settled.replaced(dict.fromkeys(settled.secret, SECRET))
    given, values = ({k: v for k, v in tree.items() if k not in _STEERING} for tree in (config.given, config.values))
    return json.dumps(
        {"format": FORMAT, "given": given, "values": values}, sort_keys=True, separators=(",", ":"), default=str
    )


def secrets_of(settled: Settled) -> Any:
    """The leaves that the summary leaves out."""
    pairs = sorted(([path, settled.at(path)] for path in settled.secret), key=lambda pair: str(pair[0]))
    return pulumi.Output.secret(json.dumps(pairs)) if pairs else None


async def recall(inputs: Mapping[str, Any], like: Config) -> Settled | None:
    """The configuration in a component's old inputs. None where they are in a format that this version cannot read."""
    stored = json.loads(inputs.get("summary") or "{}")
    if stored.get("format") != FORMAT:
        return None
    secrets: dict[Path, Any] = {
        tuple(p): value for p, value in json.loads(await value_of(inputs.get("secrets")) or "[]")
    }
    for path, value in secrets.items():
        put(stored, path, value)
    version = stored["values"]["version"]
    release = shipped_release(version) if version in shipped_versions() else replace(like.release, version=version)
    return Settled(Config(like.model, release, stored["given"], stored["values"]), tuple(secrets))


def fingerprint(secret: str) -> str:
    """Tells a secret from every other. Slow and salted, since a token that derives from it is public."""
    salt = f"{pulumi.get_project()}/{pulumi.get_stack()}".encode()
    return hashlib.scrypt(secret.encode(), salt=salt, n=2**14, r=8, p=1, dklen=8).hex()


def comparable(old: Settled, new: Settled, name: Callable[[str], str] | None = None) -> tuple[Config, Config]:
    """Both with no secret in them, and differing wherever they did. What is not known yet counts as unchanged."""
    masks: dict[str, str] = {}
    for side in (old, new):
        for path in side.secret:
            if (key := repr(side.at(path))) not in masks:
                masks[key] = f"secret-{name(key) if name else len(masks) + 1}"
    paths = (*old.secret, *new.secret)
    known = [path for path in paths if path not in new.unknown]
    before = Settled(old.replaced({path: masks[key] for path in paths if (key := repr(old.at(path))) in masks}))
    changes = {path: masks[key] for path in known if (key := repr(new.at(path))) in masks}
    assumed = {path: value if isinstance(value := before.at(path), str | int) else "unknown" for path in new.unknown}
    return before.config, new.replaced(changes | assumed)
