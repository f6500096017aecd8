"""`manifest.json`: what a dataset holds, and the checksum of each of its files."""

import hashlib
import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Literal, get_args

from slidedb.dataset.spec import Spec, spec_of_name
from slidedb.errors import DamagedDatasetError, DatasetError
from slidedb.puzzle.board import Size, board_of_key
from slidedb.puzzle.definition import Puzzle
from slidedb.puzzle.moves import Metric

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
STATES = "states"
_MAX_BYTES = 1 << 26

Encoding = Literal["portable", "compact"]


@dataclass(frozen=True)
class Part:
    """One Parquet file."""

    file: str
    rows: int
    bytes: int
    first_key: str
    last_key: str
    sha256: str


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
        return {
            **identity(self.spec),
            "complete": self.complete,
            "encoding": self.encoding,
            "states": self.states,
            "layers": list(self.layers),
            "parts": [asdict(part) for part in self.parts],
        }

    def text(self) -> str:
        return json.dumps({**self.fields(), "checksum": checksum(self.fields())}, indent=2) + "\n"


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


def part_file(number: int) -> str:
    return f"{STATES}/part-{number:05d}.parquet"


def checksum(document: dict[str, Any]) -> str:
    """The SHA-256 of every other field, so that a changed goal or count is noticed."""
    others = {name: value for name, value in document.items() if name != "checksum"}
    canonical = json.dumps(others, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def damage(folder: Path, file: str, fault: str, manifest: Manifest | None) -> DamagedDatasetError:
    """The error for a faulty file, with the way to rebuild it."""
    return DamagedDatasetError(folder / file, fault, rebuild_command(folder, manifest))


def rebuild_command(folder: Path, manifest: Manifest | None) -> str:
    """Without a manifest to trust, the folder's name says what it held."""
    spec = manifest.spec if manifest else spec_of_name(folder.resolve().name)
    return spec.build_command(folder.parent, "--force") if spec else "slidedb build SIZE --force"


def read_manifest(folder: Path) -> Manifest:
    """The folder's manifest, which must be sound."""
    manifest, faults = inspect_manifest(folder)
    if faults:
        raise damage(folder, MANIFEST, faults[0], None)
    return manifest


def inspect_manifest(folder: Path) -> tuple[Manifest, list[str]]:
    """A well-formed manifest, and the ways in which it contradicts itself."""
    path = folder / MANIFEST
    try:
        if not path.is_file() or path.stat().st_size > _MAX_BYTES:
            raise ValueError("it is not a manifest" if path.exists() else "it is missing")
        document = json.loads(path.read_bytes())
        version = _field(document, "format_version", int)
        if version > FORMAT_VERSION:
            raise DatasetError(
                f"{path} has format version {version}, and this slidedb reads up to version "
                f"{FORMAT_VERSION}. Upgrade slidedb to open it."
            )
        manifest = _parse(document)
        return manifest, _contradictions(manifest, document)
    except (json.JSONDecodeError, UnicodeError, RecursionError):
        raise damage(folder, MANIFEST, "it is not valid JSON", None) from None
    except ValueError as error:
        raise damage(folder, MANIFEST, str(error), None) from None
    except OSError as error:
        raise DatasetError(f"cannot read {path}: {error.strerror}") from None


def _parse(document: object) -> Manifest:
    try:
        rows, cols = map(int, _field(document, "size", str).split("x"))
        size = Size(rows, cols)
        goal = board_of_key(_field(document, "goal", str), size)
    except ValueError:
        raise ValueError("its size and goal do not make a board") from None
    metric, encoding = _field(document, "metric", str), _field(document, "encoding", str)
    if metric not in get_args(Metric) or encoding not in get_args(Encoding):
        raise ValueError("its metric or encoding is unknown")
    layers = _field(document, "layers", list)
    if not layers or any(type(count) is not int or count < 1 for count in layers):
        raise ValueError("its layers are not counts")
    parts = tuple(
        Part(*(_field(entry, field.name, field.type) for field in fields(Part)))
        for entry in _field(document, "parts", list)
    )
    for number, part in enumerate(parts):
        # Parts have fixed names, so no manifest can send a reader out of its folder.
        if part.file != part_file(number):
            raise ValueError(
                f"it points to {part.file[:80]!r}, outside the dataset, "
                f"where {part_file(number)} belongs"
            )
    spec = Spec(Puzzle(goal, metric), _field(document, "max_depth", int, type(None)))
    return Manifest(spec, encoding, tuple(layers), parts)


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


def _field(document: object, name: str, *types: object) -> Any:
    if not isinstance(document, dict) or type(document.get(name, ...)) not in types:
        raise ValueError(f"its field {name} is missing or of the wrong type")
    return document[name]
