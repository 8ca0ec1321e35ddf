"""One download, with time-outs, bounded retries and resume."""

import logging
import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from itertools import chain
from pathlib import Path

import requests
import urllib3

from biomark.data.text import GZIP, magic
from biomark.errors import BiomarkError, DownloadError
from biomark.files import check_size
from biomark.progress import progress
from biomark.version import __version__

log = logging.getLogger("biomark")


class Unavailable(DownloadError):
    """The server answered 403 or 404, which GEO at times does for a public file."""


class NotFound(Unavailable):
    """The server answered 404."""


class Retry(Exception):
    """One attempt failed in a way that the next might not."""

    def __init__(self, reason: str, wait: float = 0.0) -> None:
        super().__init__(reason)
        self.wait = wait


class TooSlow(Retry):
    """Bytes arrive, but too slowly to wait for."""


@dataclass(frozen=True)
class Patience:
    attempts: int = 5  # in a row without progress
    timeout: float = 30.0
    backoff: float = 0.5
    longest_wait: float = 120.0
    slowest: int = 500  # bytes a second, over one time-out
    small_step: int = 2**16  # an attempt that gains fewer bytes is a small step
    small_steps: int = 100
    unavailable: float = 8.0  # seconds from the first 403 or 404, requests included


PATIENCE = Patience()


def _wait_factor() -> float:
    value = os.environ.get("BIOMARK_WAIT_FACTOR") or "1"
    if not re.fullmatch(r"[0-9]{1,4}(\.[0-9]+)?", value):
        raise BiomarkError(f"BIOMARK_WAIT_FACTOR is '{value}'. Set it to a number from 0 to 9999, or unset it.")
    return float(value)


def _pause(reason: str, wait: float) -> None:
    log.info("%s; trying again in %.1f s", reason, wait)
    time.sleep(wait)


def _retry_after(value: str) -> float:
    try:
        return float(value) if value.isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return 0.0


def _size(partial: Path) -> int:
    return partial.stat().st_size if partial.exists() else 0


def _is_gzip(partial: Path) -> bool:
    return partial.exists() and magic(partial).startswith(GZIP)


def _note(partial: Path) -> Path:
    """The file that names the revision of the bytes in `partial`. Without it they are not resumed."""
    return partial.with_name(f"{partial.name}.revision")


def _discard(partial: Path) -> None:
    _note(partial).unlink(missing_ok=True)
    partial.unlink(missing_ok=True)


def _resume_point(partial: Path) -> tuple[int, str]:
    """The offset to go on from, and the revision that the rest must belong to."""
    if not _note(partial).exists():
        return 0, ""
    revision = _note(partial).read_text(encoding="latin-1")
    # Where the server names no revision, only gzip's checksum would expose a join of two.
    return (_size(partial), revision) if revision or _is_gzip(partial) else (0, "")


def _revision(reply: requests.Response) -> str:
    tag = reply.headers.get("ETag", "")
    return tag if tag and not tag.startswith("W/") else reply.headers.get("Last-Modified", "")


def _pieces(reply: requests.Response) -> Iterator[bytes]:
    """The body as it arrives, so that a cut loses nothing and a drip is noticed."""
    since, received = time.monotonic(), 0
    while piece := reply.raw.read1(2**16, decode_content=True):
        yield piece
        received += len(piece)
        if time.monotonic() - since > PATIENCE.timeout:
            if received < PATIENCE.slowest * PATIENCE.timeout:
                raise TooSlow(f"the server sent less than {PATIENCE.slowest} bytes a second")
            since, received = time.monotonic(), 0


def _attempt(url: str, partial: Path) -> bool:
    """Bring `partial` to the end of the body. False if the server did not say where that is."""
    offset, revision = _resume_point(partial)
    headers = {"User-Agent": f"biomark/{__version__}"}
    if offset:
        headers |= {"Range": f"bytes={offset}-", "Accept-Encoding": "identity"}
        if revision:
            headers["If-Range"] = revision
    with requests.get(url, headers=headers, stream=True, timeout=PATIENCE.timeout) as reply:
        status = reply.status_code
        if status in (403, 404):
            raise (NotFound if status == 404 else Unavailable)(f"{url} answered {status}")
        if status == 416 and offset:  # nothing is left to send
            return True
        if status not in (200, 206):
            raise Retry(f"the server answered {status}", _retry_after(reply.headers.get("Retry-After", "")))
        encoded = reply.headers.get("Content-Encoding", "identity") != "identity"
        length = "" if encoded else reply.headers.get("Content-Length", "")
        if status == 206:
            span, _, length = reply.headers.get("Content-Range", "").partition("/")
            if encoded or not span.startswith(f"bytes {offset}-") or _revision(reply) not in (revision, ""):
                _discard(partial)
                raise Retry("the server resumed at the wrong place or in another revision")
        total = int(length) if length.isdigit() else None
        check_size(partial, total or 0)
        pieces = _pieces(reply)
        first = next(pieces, b"")
        if status == 200:
            if not first or (first.lstrip().startswith(b"<") and _is_gzip(partial)):
                raise Retry("the server sent a web page or nothing in place of the file")
            _discard(partial)
            if not encoded:  # offsets into decoded bytes mean nothing to the server
                _note(partial).write_text(_revision(reply), encoding="latin-1")
        with partial.open("ab") as file, progress("download", total) as report:
            for piece in chain([first], pieces):
                file.write(piece)
                file.flush()  # a kill keeps what has arrived
                check_size(partial, file.tell())
                report(file.tell())
        if total and _size(partial) < total:
            raise Retry("the server sent only a part of the file")
        return total is not None


def download(url: str, partial: Path, fault: Callable[[Path], str | None], attempts: int | None = None) -> None:
    """Download to `partial`, from where an earlier call stopped, until `fault` finds nothing wrong with it.

    A 403 or 404 before any progress is raised at once, so that the caller can ask elsewhere: see `patiently`.
    """
    attempts = min(attempts or PATIENCE.attempts, PATIENCE.attempts)
    backoff = PATIENCE.backoff * _wait_factor()
    failures = setbacks = small_steps = 0  # progress renews only the first, so that every transfer ends
    advanced = False
    while True:
        before = _resume_point(partial)[0]
        asked_wait, too_slow = 0.0, False
        try:
            ended = _attempt(url, partial)
            if (reason := fault(partial)) is None:
                _note(partial).unlink(missing_ok=True)
                return
            if ended or not _is_gzip(partial):
                _discard(partial)
        except Unavailable as error:
            if not advanced:
                raise
            reason = f"the server answered {404 if isinstance(error, NotFound) else 403}"
        except Retry as retry:
            reason, asked_wait, too_slow = str(retry), retry.wait, isinstance(retry, TooSlow)
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            stalled = isinstance(error, requests.Timeout) or "timed out" in str(error)
            reason = "the server stopped answering" if stalled else f"the connection failed ({type(error).__name__})"
        except BiomarkError:  # past the size limit
            _discard(partial)
            raise
        kept = _resume_point(partial)[0]
        if not kept:
            _discard(partial)
        if kept - before >= PATIENCE.small_step:
            advanced, failures = True, 0
        elif kept > before and not too_slow:
            advanced, failures = True, 0
            small_steps += 1
        else:
            failures += 1
        if kept < before:
            setbacks += 1
        if asked_wait > PATIENCE.longest_wait:
            reason += f" and asked for a wait of {asked_wait:.0f} s"
            break
        if failures >= attempts or setbacks >= attempts or small_steps >= PATIENCE.small_steps:
            break
        _pause(f"{url}: {reason}", max(backoff * 2 ** max(failures - 1, 0), asked_wait))
    if kept:
        reason += f". The {kept:,} bytes so far are kept, and the next command resumes them"
    raise DownloadError(f"Could not download {url}: {reason}")


def patiently(ask: Callable[[], Path]) -> Path:
    """Repeat `ask` while it meets a 403 or 404. It tries each place where the file may be, so they share one wait."""
    factor = _wait_factor()
    deadline = None
    for step in (1, 2, 4, 4, 4):
        try:
            return ask()
        except Unavailable as error:
            deadline = deadline or time.monotonic() + PATIENCE.unavailable * max(factor, 1)
            if (left := deadline - time.monotonic()) <= 0:
                raise
            _pause(str(error), min(PATIENCE.backoff * factor * step, left))
    return ask()
