"""Finds the user's login for a registry where Docker, skopeo and Podman keep it. No message quotes a credential."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from pydantic import Base64Str, BaseModel, Field, ValidationError

from pulumi_gpu_operator.core.findings import Finding, refusal

_DOCKER_HUB_KEY = "https://index.docker.io/v1/"
_PROGRAM_SECONDS = 120
# Both are part of the protocol of Docker's credential programs.
_NO_SUCH_LOGIN = b"credentials not found in native keychain"
_TOKEN_USER = "<token>"


class Login(BaseModel):
    """An entry of `auths`."""

    auth: Base64Str = ""
    username: str = ""
    password: str = ""
    identitytoken: str = ""
    """A refresh token, which the registry's token service exchanges."""
    registrytoken: str = ""
    """A token that the registry takes as it is."""

    def basic(self) -> tuple[str, str] | None:
        username, _, password = self.auth.partition(":") if self.auth else (self.username, ":", self.password)
        return (username, password) if username else None

    def is_empty(self) -> bool:
        return not (self.basic() or self.identitytoken or self.registrytoken)


class _Config(BaseModel):
    auths: dict[str, Login] | None = None
    program: str | None = Field(default=None, alias="credsStore")
    programs: dict[str, str] | None = Field(default=None, alias="credHelpers")


class _ProgramAnswer(BaseModel):
    username: str = Field(default="", alias="Username")
    secret: str = Field(alias="Secret")


class Logins:
    """Runs a credential program at most once for each registry."""

    def __init__(self) -> None:
        self._answers: dict[tuple[str, str], Login] = {}

    def find(self, host: str, repository: str) -> Login:
        """From the first place that has one. It is empty where none has."""
        key = _DOCKER_HUB_KEY if host == "docker.io" else host
        for config in _configs():
            # A program outranks `auths`, which may hold a login from before the program was set up.
            program = (config.programs or {}).get(key, config.program)
            login = self._from_program(program, key) if program else _inline(config.auths or {}, host, repository)
            if not login.is_empty():
                return login
        return Login()

    def _from_program(self, program: str, key: str) -> Login:
        if (program, key) not in self._answers:
            self._answers[program, key] = _ask(f"docker-credential-{program}", key)
        return self._answers[program, key]


def _configs() -> Iterator[_Config]:
    if text := os.environ.get("DOCKER_AUTH_CONFIG"):
        yield _parse(text.encode(), "DOCKER_AUTH_CONFIG")
    for file in _files():
        try:
            yield _parse(file.read_bytes(), str(file))
        except FileNotFoundError:
            continue
        except OSError as error:
            refuse(f"{file} cannot be read: {error.strerror}.")


def _files() -> Iterator[Path]:
    if chosen := os.environ.get("REGISTRY_AUTH_FILE"):
        yield Path(chosen)
    yield Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker", "config.json")
    # Where `skopeo login` and `podman login` write.
    if runtime := os.environ.get("XDG_RUNTIME_DIR"):
        yield Path(runtime, "containers", "auth.json")
    yield Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "containers", "auth.json")


def _parse(content: bytes, place: str) -> _Config:
    try:
        return _Config.model_validate_json(content.decode("utf-8-sig").strip() or "{}")
    except ValueError:
        refuse(f"{place} is not valid: it must be JSON in the form of Docker's config.json.")


def _inline(auths: dict[str, Login], host: str, repository: str) -> Login:
    # Podman's keys may name a part of a registry. The longest that fits wins.
    name = f"{host}/{repository}"
    while name:
        if name in auths:
            return auths[name]
        name = name.rpartition("/")[0]
    return next((login for key, login in auths.items() if _host_of(key) == host), Login())


def _host_of(key: str) -> str:
    """Docker's older keys are URLs, such as https://r.example/v1/."""
    host = key.split("://")[-1].partition("/")[0]
    return "docker.io" if host == "index.docker.io" else host


def _ask(program: str, key: str) -> Login:
    name = f"The credential program `{program}`"
    try:
        result = subprocess.run([program, "get"], input=key.encode(), capture_output=True, timeout=_PROGRAM_SECONDS)
    except OSError as error:
        refuse(f"{name} cannot be run: {error.strerror}.", "Install it, or take it out of Docker's config.json.")
    except subprocess.TimeoutExpired:
        refuse(f"{name} did not finish in {_PROGRAM_SECONDS} seconds.")
    if result.returncode and _NO_SUCH_LOGIN in result.stdout:
        return Login()
    if result.returncode:
        refuse(f"{name} failed with exit code {result.returncode}.", f"`echo {key} | {program} get` shows why.")
    try:
        answer = _ProgramAnswer.model_validate_json(result.stdout)
    except ValidationError:
        refuse(f"{name} did not print a login as JSON.")
    if answer.username == _TOKEN_USER:
        return Login(identitytoken=answer.secret)
    return Login(username=answer.username, password=answer.secret)


def refuse(message: str, fix: str = "") -> NoReturn:
    raise refusal(Finding("registry-unavailable", "error", ("mirror",), message, fix)) from None
