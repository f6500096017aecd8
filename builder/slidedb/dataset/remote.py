"""Files on a web server or in an object store, through fsspec."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit

from slidedb.errors import DatasetError, InputError, MissingExtraError

Result = TypeVar("Result")

DEFAULT_SECONDS = 20
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]++://")


@dataclass(frozen=True, repr=False)
class Url:
    """It prints without its credentials and its query, which may hold a token."""

    base: str
    query: str = ""

    @classmethod
    def of(cls, text: str) -> Self | None:
        """The URL, if the text is one."""
        if not _SCHEME.match(text):
            return None
        base, mark, query = text.partition("?")
        try:
            _ = urlsplit(base).port
        except ValueError:
            raise InputError(
                "the URL is malformed: percent-encode any / ? # in a password"
            ) from None
        return cls(base.rstrip("/").removesuffix("/manifest.json"), mark + query)

    def __str__(self) -> str:
        return re.sub(r"(?<=://)[^/]*@", "", self.base)

    def __repr__(self) -> str:
        return repr(str(self))

    def __truediv__(self, name: str) -> "Url":
        return Url(f"{self.base}/{name}", self.query)

    @property
    def name(self) -> str:
        return str(self).rpartition("/")[2]

    @property
    def text(self) -> str:
        """All of it, which no message may show."""
        return self.base + self.query

    def read(self, start: int | None = None, stop: int | None = None) -> bytes | None:
        """None if there is no such file. A server that ignores ranges sends all of it."""
        return self._ask(
            lambda files, path, **limit: files.cat_file(path, start=start, end=stop, **limit)
        )

    def names(self) -> list[str]:
        """What is in this folder, if the server tells."""

        def listing(files: Any, path: str, **limit: float) -> list[str]:
            try:
                return list(files.ls(path, detail=False, **limit))
            except Exception as error:
                if isinstance(error, PermissionError) or getattr(error, "status", 0) in (403, 405):
                    return []
                raise

        found = (self / "")._ask(listing)
        return [path.partition("?")[0].rstrip("/").rpartition("/")[2] for path in found or []]

    def _ask(self, request: Callable[..., Result]) -> Result | None:
        from fsspec.core import url_to_fs

        seconds = _seconds()
        try:
            files, path = url_to_fs(self.text)
        except ImportError:
            scheme = self.base.partition(":")[0]
            package = {"s3": "s3fs", "gs": "gcsfs", "az": "adlfs"}.get(scheme, "aiohttp")
            raise MissingExtraError(f"Reading {scheme}:// URLs", package, "remote") from None
        except ValueError:
            raise InputError(f"cannot read {self}: fsspec knows no such kind of URL") from None
        try:
            return request(files, path, **({"timeout": seconds} if files.async_impl else {}))
        except Exception as error:  # each store has its own, and their texts may hold the URL
            if isinstance(error, FileNotFoundError | IsADirectoryError | NotADirectoryError):
                return None
            raise DatasetError(f"cannot read {self}: {_cause(error, seconds)}") from None


def _seconds() -> float:
    try:
        return float(os.environ.get("SLIDEDB_TIMEOUT") or DEFAULT_SECONDS)
    except ValueError:
        raise InputError("SLIDEDB_TIMEOUT must be a number of seconds") from None


def _cause(error: Any, seconds: float) -> str:
    if isinstance(error, TimeoutError):
        return f"no answer came in {seconds:g} seconds, which SLIDEDB_TIMEOUT can raise"
    if status := getattr(error, "status", None):
        return f"the server answered with status {status}"
    if isinstance(error, PermissionError):
        return "access is denied"
    if "Credentials" in type(error).__name__:
        return "there are no credentials. For a public bucket, set FSSPEC_S3_ANON=true"
    if "Connect" in type(error).__name__:
        return f"the server cannot be reached ({type(error).__name__})"
    return f"the transfer failed ({type(error).__name__})"
