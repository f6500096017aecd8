"""The two ways in which a search meets states: all of them by number, or a few by walking."""

from abc import ABC, abstractmethod

from slidedb.errors import NoRoomError
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.moves import Links


class Space(ABC):
    """Every arrangement of a puzzle's pieces. Their ranks count from 0, in key order."""

    count: int
    bytes_held = 0  # in what grows with the count

    @abstractmethod
    def keys(self, ranks: Array) -> Array: ...

    @abstractmethod
    def ranks(self, keys: Array) -> Array: ...

    @abstractmethod
    def goals(self) -> Array:
        """The ranks of the states at distance 0."""

    @abstractmethod
    def links(self, ranks: Array) -> Links:
        """Every legal move. Each starts at a place among these ranks, and ends at a rank."""


class TooManyStatesError(NoRoomError):
    """A search with a `Walker` has passed its limit. Whoever began it words the refusal."""


class Walker(ABC):
    """Steps from state to state with no numbering, in whatever form of state is quick to move."""

    most_states: int  # that one search may visit: a few seconds' worth

    @abstractmethod
    def states(self, boards: Array) -> Array: ...

    @abstractmethod
    def tags(self, states: Array) -> Array:
        """Values that sort, and are equal exactly where the states are."""

    @abstractmethod
    def are_goals(self, states: Array) -> Array: ...

    @abstractmethod
    def links(self, states: Array) -> Links:
        """Every legal move, by state. Each starts at a place among these, and ends at a tag."""

    @abstractmethod
    def after(self, states: Array, codes: Array) -> Array:
        """Each state after its move."""
