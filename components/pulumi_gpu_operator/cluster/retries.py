"""Sends a request again while its failure is one that passes."""

import socket
import ssl
import time
from collections.abc import Callable

import httpx2

# client-go's number of retries for a server that sends Retry-After.
_ASKED_RETRIES = 10
_LONGEST_ASKED_PAUSE = 30
_BRIEF_PAUSES = (0.25, 0.5, 1.0)
_DROPPED = (httpx2.NetworkError, httpx2.RemoteProtocolError)
_NO_SUCH_NAME = (socket.EAI_NONAME, socket.EAI_NODATA)


def with_retries(send: Callable[[], httpx2.Response]) -> httpx2.Response:
    """Writes are repeated too: an apply, a merge patch and a delete each do the same twice as once."""
    brief_pauses = list(_BRIEF_PAUSES)
    asked_retries = 0
    while True:
        try:
            response = send()
        except _DROPPED as error:
            if not brief_pauses or _is_tls_refusal(error):
                raise
            time.sleep(brief_pauses.pop(0))
            continue
        asked_pause = _retry_after(response)
        if asked_pause is not None and asked_retries < _ASKED_RETRIES:
            asked_retries += 1
            time.sleep(asked_pause)
        elif asked_pause is None and response.status_code == 429 and brief_pauses:
            time.sleep(brief_pauses.pop(0))
        else:
            return response


def is_unknown_name(error: httpx2.HTTPError) -> bool:
    """DNS said that there is no such name. A resolver that is down says something else."""
    cause = _system_error(error)
    return isinstance(cause, socket.gaierror) and cause.errno in _NO_SUCH_NAME


def is_silence(error: httpx2.HTTPError) -> bool:
    return isinstance(error, (*_DROPPED, httpx2.TimeoutException)) and not _is_tls_refusal(error)


def _retry_after(response: httpx2.Response) -> int | None:
    seconds = response.headers.get("Retry-After", "")
    if seconds.isdecimal() and (response.status_code == 429 or response.is_server_error):
        return min(int(seconds), _LONGEST_ASKED_PAUSE)
    return None


def _is_tls_refusal(error: httpx2.HTTPError) -> bool:
    cause = _system_error(error)
    return isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError | ssl.SSLZeroReturnError)


def _system_error(error: BaseException | None) -> OSError | None:
    while error is not None and not isinstance(error, OSError):
        error = error.__cause__ or error.__context__
    return error
