"""`manifest.json`: what a dataset holds, and the checksum of each of its files."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any, Literal

import msgspec

from slidedb.dataset.spec import Spec
from slidedb.errors import DatasetError
from slidedb.puzzle.board import Board, Rules, Size, board_of_key
from slidedb.puzzle.classic.rules import ClassicPuzzle
from slidedb.puzzle.kinds import METRICS, puzzle_of, stored_goal
from slidedb.puzzle.moves import Metric
from slidedb.puzzle.one_blank import OneBlankPuzzle

FORMAT_VERSION = 2  # the newest that is read
MANIFEST = "manifest.json"
STATES, UNREACHABLE_FOLDER = "states", "unreachable"
PART_FOLDERS = STATES, UNREACHABLE_FOLDER
_PART_FIELDS = ("file", "rows", "bytes", "first_key", "last_key", "sha256")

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
    """`layers` has the number of states at each distance. The parts are in key order."""

    spec: Spec
    encoding: Encoding
    layers: tuple[int, ...]
    parts: tuple[Part, ...]
    unreachable: tuple[Part, ...] = ()  # those of the states that reach no goal, where stored

    @property
    def files(self) -> tuple[Part, ...]:
        return self.parts + self.unreachable

    @property
    def arrangements(self) -> int:
        """The states that reach a goal, and those that do not."""
        count = self.spec.puzzle.arrangements
        return sum(part.rows for part in self.files) if count is None else count

    @property
    def states(self) -> int:
        return sum(self.layers)

    @property
    def complete(self) -> bool:
        """Whether every reachable state is here, as it may be under a generous depth limit."""
        puzzle = self.spec.puzzle
        return not isinstance(puzzle, ClassicPuzzle) or self.states == puzzle.states

    def fields(self) -> dict[str, Any]:
        """The JSON object, without its checksum."""
        fields = {
            **identity(self.spec),
            "complete": self.complete,
            "encoding": self.encoding,
            "states": self.states,
            "layers": list(self.layers),
            "parts": [{name: getattr(part, name) for name in _PART_FIELDS} for part in self.parts],
        }
        if self.spec.format_version == 2:
            fields["arrangements"] = self.arrangements
        if self.spec.has_islands:
            listed = (asdict(part) for part in self.unreachable)
            fields["unreachable"] = [
                {name: part[name] for name in (*_PART_FIELDS, "footer")} for part in listed
            ]
        # These stand apart from the parts, where readers that do not know them pass them over.
        footers = [vars(part.footer) for part in self.parts if part.footer]
        if footers:
            fields["footers"] = footers
        deepest = [part.max_distance for part in self.parts if part.max_distance is not None]
        if deepest:
            fields["max_distances"] = deepest
        return fields

    def text(self) -> str:
        fields = self.fields()
        return json.dumps({**fields, "checksum": checksum(fields)}, indent=2) + "\n"


class _Versioned(msgspec.Struct):
    """What every format has, so that a newer one can be refused by name."""

    format_version: int


class _Document(_Versioned):
    """The fields from which the others follow."""

    size: str
    goal: str
    metric: Metric
    max_depth: int | None
    encoding: Encoding
    layers: Annotated[tuple[Annotated[int, msgspec.Meta(ge=1)], ...], msgspec.Meta(min_length=1)]
    parts: tuple[Part, ...]
    footers: tuple[Footer, ...] = ()
    max_distances: tuple[int, ...] = ()
    rules: Rules = "tiles"
    pieces: str = ""
    unreachable: tuple[Part, ...] = ()


def identity(spec: Spec) -> dict[str, Any]:
    """What the manifest and each part both say about their dataset."""
    puzzle = spec.puzzle
    facts = {
        "format_version": spec.format_version,
        "size": str(puzzle.size),
        "goal": puzzle.goal.key,
        "metric": puzzle.metric,
        "convention": "blank" if isinstance(puzzle, OneBlankPuzzle) else "tile",
        "max_depth": spec.max_depth,
    }
    if spec.format_version == 2:
        facts |= {"rules": puzzle.goal.rules, "pieces": spec.pieces}
    return facts


def part_metadata(spec: Spec) -> dict[bytes, bytes]:
    """What lets a part explain itself when it is copied alone."""
    return {
        f"slidedb.{name}".encode(): b"" if value is None else str(value).encode()
        for name, value in identity(spec).items()
    }


def part_file(number: int, folder: str = STATES) -> str:
    return f"{folder}/part-{number:05d}.parquet"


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
        size = Size(rows, cols)
        if document.format_version == 2:
            goal: Board = stored_goal(document.rules, size, document.goal, document.pieces)
        else:
            goal = board_of_key(document.goal, size)
        spec = Spec(puzzle_of(goal, document.metric), document.max_depth)
    except ValueError:
        raise ValueError("its size and goal do not make a board") from None
    if document.metric not in METRICS[goal.rules] or spec.has_islands != bool(document.unreachable):
        raise ValueError("its metric or its parts do not suit its rules")
    for folder, listed in zip(PART_FOLDERS, (document.parts, document.unreachable), strict=True):
        for number, part in enumerate(listed):
            # Parts have fixed names, so no manifest can send a reader out of its folder.
            if part.file != part_file(number, folder):
                raise ValueError(
                    f"it points to {part.file[:80]!r}, outside the dataset, "
                    f"where {part_file(number, folder)} belongs"
                )
    parts = document.parts
    if len(document.footers) == len(parts):
        with_footers = zip(parts, document.footers, strict=True)
        parts = tuple(replace(part, footer=footer) for part, footer in with_footers)
    if len(document.max_distances) == len(parts):
        with_distances = zip(parts, document.max_distances, strict=True)
        parts = tuple(replace(part, max_distance=deepest) for part, deepest in with_distances)
    return Manifest(spec, document.encoding, document.layers, parts, document.unreachable)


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
    ends_by_itself = manifest.complete and (limit is None or depth < limit)
    if depth != limit and not ends_by_itself:
        faults.append("its layers do not cover the states that it claims")
    return faults
