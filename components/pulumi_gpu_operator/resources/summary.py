"""A configuration as a component's inputs, from which the next update learns what it is changing."""

import hashlib
import json
from collections.abc import Mapping
from functools import cache
from typing import Any

import pulumi

from pulumi_gpu_operator.core.config import Config
from pulumi_gpu_operator.core.tree import Path, put
from pulumi_gpu_operator.stack import stand_ins
from pulumi_gpu_operator.stack.resolve.stored import stored_config
from pulumi_gpu_operator.stack.settings_diff import without_steering

from .configure import Settled
from .hooks import value_of

FORMAT = 1
SECRET = "[secret]"


def summary_of(settled: Settled) -> Any:
    """One string, since the engine's cost grows with the number of values in the state."""
    if settled.unknown:
        return pulumi.UNKNOWN
    config = settled.replaced(dict.fromkeys(settled.secret, SECRET))
    given, values = without_steering(config.given), without_steering(config.values)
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
    return Settled(stored_config(stored["given"], stored["values"]), tuple(secrets))


def comparable(old: Settled, new: Settled) -> tuple[Config, Config]:
    """Both with no secret in them, and differing wherever they did. What is not known yet counts as unchanged."""
    masks = _masks(old, new)
    paths = (*old.secret, *new.secret)
    known = [path for path in paths if path not in new.unknown]
    before = Settled(old.replaced({path: masks[key] for path in paths if (key := repr(old.at(path))) in masks}))
    changes: dict[Path, Any] = {path: masks[key] for path in known if (key := repr(new.at(path))) in masks}
    for path in new.unknown:
        was = before.at(path)
        changes[path] = was if isinstance(was, str | int) else stand_ins.NOT_KNOWN
    return before.config, new.replaced(changes)


def _masks(old: Settled, new: Settled) -> dict[str, str]:
    """A stand-in for each secret, by its `repr`."""
    secrets = [(path, repr(side.at(path))) for side in (old, new) for path in sorted(side.secret, key=str)]
    # Numbers would give each rotation the token of the first. They do for the rest, and cost nothing.
    masks = {text: _fingerprint(text) for path, text in secrets if old.at(path) != new.at(path)}
    unchanged = dict.fromkeys(text for _, text in secrets if text not in masks)
    masks |= {text: str(number) for number, text in enumerate(unchanged, 1)}
    return {text: stand_ins.for_secret(digits) for text, digits in masks.items()}


@cache
def _fingerprint(secret: str) -> str:
    """Tells a secret from every other. Slow and salted, since a token that derives from it is public."""
    salt = f"{pulumi.get_project()}/{pulumi.get_stack()}".encode()
    return hashlib.scrypt(secret.encode(), salt=salt, n=2**14, r=8, p=1, dklen=8).hex()
