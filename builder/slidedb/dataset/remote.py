"""Files on a web server or in an object store, through fsspec."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import inf, nan
from typing import Any, Self, TypeVar
from urllib.parse import quote, unquote, urlsplit

from slidedb.errors import DatasetError, InputError, MissingExtraError

Result = TypeVar("Result")

DEFAULT_SECONDS = 20
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]++://")
_WEB = ("http", "https")
_IN_EXTRA = {"http": "aiohttp", "https": "aiohttp", "s3": "s3fs", "s3a": "s3fs"}
_LINK = re.compile(r"""href=["']?([^"'\s>?#]++)""", re.IGNORECASE)
_LEGAL_IN_QUERY = "%?/:@!$&'()*+,;=[]#"
# S3 gives status 400 or 403 for these too, but they say nothing of the file.
_BAD_KEYS = ("InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken")


class RefusedError(DatasetError):
    """The server answered, and would not give what was asked for."""

    status = 403

    @property
    def may_mean_missing(self) -> bool:
        """A host that hides what it holds says these of a file that it does not have."""
        return self.status in (400, 403, 405, 410)


class _MissingPackageError(MissingExtraError):
    """For a kind of URL that no extra covers. In place of a package, it has fsspec's advice."""

    def _message(self) -> str:
        purpose, advice, _ = self.args
        return f"{purpose} needs another package: {advice}"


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

    @property
    def scheme(self) -> str:
        return self.base.partition(":")[0].lower()

    def read(self, start: int | None = None, stop: int | None = None) -> bytes | None:
        """None if there is no such file. A server that ignores ranges sends all of it."""

        def contents(files: Any, path: str, **options: Any) -> bytes:
            if self.scheme in _WEB and start is not None:  # or the range may be of a gzipped copy
                headers = files.kwargs.get("headers", {})
                options["headers"] = {**headers, "Accept-Encoding": "identity"}
            return bytes(files.cat_file(path, start=start, end=stop, **options))

        return self._ask(contents)

    def names(self) -> list[str]:
        """What is in this folder. On the web, that is the last word of each link of its page."""
        if self.scheme in _WEB:  # fsspec's listing loses the links of a URL that has a query
            page = (self / "").read() or b""
            paths = list(map(unquote, _LINK.findall(page.decode(errors="replace"))))
        else:
            paths = self._ask(_listing) or []
        return [path.rstrip("/").rpartition("/")[2] for path in paths]

    def _ask(self, request: Callable[..., Result]) -> Result | None:
        kind, seconds = self._file_system(), _seconds()
        limit = {"timeout": seconds} if kind.async_impl else {}
        try:
            # Not by `url_to_fs`, which splits a URL at each `::`.
            files = kind(**_options(kind, self.scheme, seconds), **self._login(kind))
            return request(files, self._path(kind), **limit)
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
            return None
        except Exception as error:  # each store has its own, and their texts may hold the URL
            raise _failure(f"cannot read {self}: ", error, seconds) from None

    def _file_system(self) -> Any:
        from fsspec import get_filesystem_class

        try:
            return get_filesystem_class(self.scheme)
        except ImportError as error:
            purpose = f"Reading {self.scheme}:// URLs"
            if self.scheme in _IN_EXTRA:
                raise MissingExtraError(purpose, _IN_EXTRA[self.scheme], "remote") from None
            raise _MissingPackageError(purpose, str(error), "") from None
        except ValueError:
            raise InputError(f"cannot read {self}: fsspec knows no such kind of URL") from None

    def _login(self, kind: Any) -> Mapping[str, Any]:
        """What a store takes from its URL, such as a host and a user."""
        options: Mapping[str, Any] = kind._get_kwargs_from_urls(self.text)
        return options

    def _path(self, kind: Any) -> str:
        """Only the web takes the query, and gets it as it was written: it may be signed."""
        if self.scheme not in _WEB:
            return str(kind._strip_protocol(self.scheme + self.base[len(self.scheme) :]))
        from yarl import URL

        return str(URL(self.base)) + quote(self.query, safe=_LEGAL_IN_QUERY)


def _listing(files: Any, path: str, **limit: float | None) -> list[str]:
    files.invalidate_cache(path)
    return list(files.ls(path, detail=False, **limit))


def _options(kind: Any, scheme: str, seconds: float | None) -> dict[str, Any]:
    """For a file system. Each client has time limits of its own, which would cut ours short."""
    from fsspec.config import apply_config

    configured = apply_config(kind, {})  # by the user, whose settings ours would replace
    if scheme in _WEB:
        from aiohttp import ClientTimeout

        session = {
            "timeout": ClientTimeout(total=seconds),
            "trust_env": True,  # for HTTP_PROXY
            "requote_redirect_url": False,
        }
        return {"encoded": True, "client_kwargs": session | configured.get("client_kwargs", {})}
    if scheme in ("s3", "s3a"):
        limits = {"connect_timeout": seconds, "read_timeout": seconds}
        config = limits | configured.get("config_kwargs", {})
        return {"use_listings_cache": False, "config_kwargs": config}
    if scheme in ("sftp", "ssh", "ftp"):
        return {"timeout": seconds}
    return {}


def _seconds() -> float | None:
    """None for no limit."""
    try:
        seconds = float(os.environ.get("SLIDEDB_TIMEOUT") or DEFAULT_SECONDS)
    except ValueError:
        seconds = nan
    if not seconds >= 0:
        raise InputError("SLIDEDB_TIMEOUT must be a number of seconds")
    return None if seconds in (0, inf) else seconds


def _failure(opening: str, error: Exception, seconds: float | None) -> DatasetError:
    reply = getattr(error.__cause__, "response", None)  # s3fs wraps the error that has S3's reply
    status = getattr(error, "status", None)
    if isinstance(reply, dict):
        code = reply.get("Error", {}).get("Code")
        if code in _BAD_KEYS:
            return DatasetError(opening + f"access is denied ({code})")
        status = reply.get("ResponseMetadata", {}).get("HTTPStatusCode")
    if isinstance(error, PermissionError):
        return RefusedError(opening + "access is denied")
    if status:
        refusal = RefusedError(opening + f"the server answered with status {status}")
        refusal.status = status
        return refusal
    return DatasetError(opening + _cause(error, seconds))


def _cause(error: Exception, seconds: float | None) -> str:
    kind = type(error).__name__
    if isinstance(error, TimeoutError) and seconds:
        return f"no answer came in {seconds:g} seconds, which SLIDEDB_TIMEOUT can raise"
    if "Credentials" in kind:
        return "there are no credentials. For a public bucket, set FSSPEC_S3_ANON=true"
    if "Authentication" in kind:
        return "access is denied"
    if "Connect" in kind:
        return f"the {'proxy' if 'Proxy' in kind else 'server'} cannot be reached ({kind})"
    return f"the transfer failed ({kind})"
