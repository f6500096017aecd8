"""`manifest.json`: what a dataset holds, and the checksum of each of its files."""

import hashlib
import json
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import msgspec

from slidedb.dataset.spec import Spec
from slidedb.errors import DatasetError
from slidedb.puzzle.board import Size, board_of_key
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.moves import Metric

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
STATES = "states"

Encoding = Literal["portable", "compact"]


@dataclass(frozen=True)
class Footer:
    """The end of a part, which lists the checksums of the rest."""

    bytes: int
    sha256: str


@dataclass(frozen=True)
class Part:
    """One Parquet file."""

    file: str
    rows: int
    bytes: int
    first_key: str
    last_key: str
    sha256: str
    footer: Footer | None = None  # older datasets have neither of these
    max_distance: int | None = None


@dataclass(frozen=True)
class Manifest:
    spec: Spec
    encoding: Encoding
    layers: tuple[int, ...]
    parts: tuple[Part, ...]

    @property
    def states(self) -> int:
        return sum(self.layers)

    @property
    def complete(self) -> bool:
        """Whether every reachable state is here, as it may be under a generous depth limit."""
        return self.states == self.spec.puzzle.size.states

    def fields(self) -> dict[str, Any]:
        """The JSON object, without its checksum."""
        parts = [{"footer": None, "max_distance": None, **vars(part)} for part in self.parts]
        # Apart from the parts, where readers that do not know them pass them over.
        footers = [vars(footer) for part in parts if (footer := part.pop("footer"))]
        deepest = [at for part in parts if (at := part.pop("max_distance")) is not None]
        return {
            **identity(self.spec),
            "complete": self.complete,
            "encoding": self.encoding,
            "states": self.states,
            "layers": list(self.layers),
            "parts": parts,
            **({"footers": footers} if footers else {}),
            **({"max_distances": deepest} if deepest else {}),
        }

    def text(self) -> str:
        return json.dumps({**self.fields(), "checksum": checksum(self.fields())}, indent=2) + "\n"


class _Versioned(msgspec.Struct):
    format_version: int


class _Document(_Versioned):
    size: str
    goal: str
    metric: Metric
    max_depth: int | None
    encoding: Encoding
    layers: Annotated[tuple[Annotated[int, msgspec.Meta(ge=1)], ...], msgspec.Meta(min_length=1)]
    parts: tuple[Part, ...]
    footers: tuple[Footer, ...] = ()
    max_distances: tuple[int, ...] = ()


def identity(spec: Spec) -> dict[str, Any]:
    """What the manifest and each part both say about their dataset."""
    return {
        "format_version": FORMAT_VERSION,
        "size": str(spec.puzzle.size),
        "goal": spec.puzzle.goal.key,
        "metric": spec.puzzle.metric,
        "convention": "blank",
        "max_depth": spec.max_depth,
    }


def part_metadata(spec: Spec) -> dict[bytes, bytes]:
    """What lets a part explain itself when it is copied alone."""
    return {
        f"slidedb.{name}".encode(): b"" if value is None else str(value).encode()
        for name, value in identity(spec).items()
    }


def part_file(number: int) -> str:
    return f"{STATES}/part-{number:05d}.parquet"


def checksum(document: dict[str, Any]) -> str:
    """The SHA-256 of every other field, so that a changed goal or count is noticed."""
    others = {name: value for name, value in document.items() if name != "checksum"}
    canonical = json.dumps(others, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def parse_manifest(contents: bytes, where: object) -> tuple[Manifest, list[str]]:
    """A manifest, and the ways in which it contradicts itself. ValueError if it is malformed."""
    try:
        document = json.loads(contents)
        version = msgspec.convert(document, _Versioned).format_version
        if version > FORMAT_VERSION:
            raise DatasetError(
                f"{where} has format version {version}, and this slidedb reads up to version "
                f"{FORMAT_VERSION}. Upgrade slidedb to open it."
            )
        manifest = _manifest(msgspec.convert(document, _Document))
    except msgspec.ValidationError as error:
        raise ValueError(f"a field is wrong: {str(error)[:200]}") from None
    except (json.JSONDecodeError, UnicodeError, RecursionError):
        raise ValueError("it is not valid JSON") from None
    return manifest, _contradictions(manifest, document)


def _manifest(document: _Document) -> Manifest:
    try:
        rows, cols = map(int, document.size.split("x"))
        goal = board_of_key(document.goal, Size(rows, cols))
    except ValueError:
        raise ValueError("its size and goal do not make a board") from None
    for number, part in enumerate(document.parts):
        # Parts have fixed names, so no manifest can send a reader out of its folder.
        if part.file != part_file(number):
            raise ValueError(
                f"it points to {part.file[:80]!r}, outside the dataset, "
                f"where {part_file(number)} belongs"
            )
    spec = Spec(Puzzle(goal, document.metric), document.max_depth)
    parts = document.parts
    if len(document.footers) == len(parts):
        parts = tuple(replace(p, footer=f) for p, f in zip(parts, document.footers, strict=True))
    if len(document.max_distances) == len(parts):
        parts = tuple(
            replace(p, max_distance=d) for p, d in zip(parts, document.max_distances, strict=True)
        )
    return Manifest(spec, document.encoding, document.layers, parts)


def _contradictions(manifest: Manifest, document: dict[str, Any]) -> list[str]:
    faults = []
    if document.get("checksum") != checksum(document):
        faults.append("its checksum does not match its contents")
    faults += [
        f"its field {name} disagrees with the others"
        for name, value in manifest.fields().items()
        if document.get(name) != value
    ]
    if sum(part.rows for part in manifest.parts) != manifest.states:
        faults.append("its parts and its layers hold different numbers of states")
    depth, limit = len(manifest.layers) - 1, manifest.spec.max_depth
    if depth != limit and not (manifest.complete and (limit is None or depth < limit)):
        faults.append("its layers do not cover the states that it claims")
    return faults
