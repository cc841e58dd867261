"""What takes the place of a secret, or of a value that is not known yet, before two configurations are compared."""

import re

NOT_KNOWN = "not-known-yet"
_SECRET = re.compile(r"secret-[0-9a-f]+")


def for_secret(hex_digits: str) -> str:
    return f"secret-{hex_digits}"


def is_for_secret(value: object) -> bool:
    return isinstance(value, str) and _SECRET.fullmatch(value) is not None


def is_stand_in(value: object) -> bool:
    return value == NOT_KNOWN or is_for_secret(value)
