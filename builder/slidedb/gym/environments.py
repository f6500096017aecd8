"""Gymnasium's two interfaces to `Episodes`, which takes the keywords that describe the puzzle."""

import sys
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium import Env, spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from slidedb.errors import InputError
from slidedb.gym.episodes import Episodes
from slidedb.gym.frames import RENDERERS
from slidedb.notation.settings import choose
from slidedb.puzzle.arrays import Array
from slidedb.puzzle.board import Picture
from slidedb.wording import option

_METADATA = {"render_modes": list(RENDERERS), "render_fps": 4}
Info = dict[str, Any]


class PuzzleEnv(Env[Array, Any]):
    """One episode at a time. `gymnasium.make` adds the step limit."""

    metadata = _METADATA

    def __init__(self, render_mode: str | None = None, **puzzle: Any) -> None:
        self.metadata = dict(_METADATA)  # Gymnasium's own vectors write to it
        self.render_mode = _render_mode(render_mode)
        self._episodes = Episodes(1, **puzzle)
        self.observation_space, self.action_space = _spaces(self._episodes)
        self._has_begun = False

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        seed = None if seed is None else _whole(seed, "seed", least=0)
        super().reset(seed=seed)
        self._episodes.reset(np.arange(1), [seed], options or {})
        self._has_begun = True
        return self._episodes.boards[0].copy(), self._info()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Info]:
        _require_reset(self._has_begun)
        reward = float(self._episodes.step(action)[0])
        info = self._info()
        is_solved, is_lost = info["distance"] == 0, info["distance"] > self._episodes.farthest
        return self._episodes.boards[0].copy(), reward, is_solved, is_lost, info

    def render(self) -> Any:
        _require_reset(self._has_begun)
        return _frames(self._episodes, self.render_mode)[0]

    def _info(self) -> Info:
        info = {name: values[0] for name, values in self._episodes.info().items()}
        return info | {"distance": int(info["distance"])}


class PuzzleVectorEnv(VectorEnv[Array, Any, Array]):
    """Many episodes as the rows of arrays. It answers as Gymnasium's `SyncVectorEnv` does."""

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **puzzle: Any,
    ) -> None:
        self.num_envs = _whole(num_envs, "num_envs", least=1)
        self._most_steps = sys.maxsize
        if max_episode_steps not in (None, -1):  # both mean no limit to `gymnasium.make`
            self._most_steps = _whole(max_episode_steps, "max_episode_steps", least=1)
        self._mode = _autoreset_mode(autoreset_mode)
        self.metadata = _METADATA | {"autoreset_mode": self._mode}
        self.render_mode = _render_mode(render_mode)

        self._episodes = Episodes(self.num_envs, **puzzle)
        self.single_observation_space, self.single_action_space = _spaces(self._episodes)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._steps = np.zeros(self.num_envs, np.int64)
        self._has_ended = np.zeros(self.num_envs, bool)
        self._has_begun = False

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Array, Info]:
        """A seed counts up from one environment to the next, unless there is one for each."""
        seeds, options = self._seeds(seed), dict(options or {})
        chosen = np.asarray(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.dtype != bool or chosen.shape != (self.num_envs,) or not chosen.any():
            raise InputError("reset_mask must have a boolean for each environment, and one true")
        _require_reset(self._has_begun or bool(chosen.all()))
        super().reset(seed=seeds[0])
        self._episodes.reset(np.flatnonzero(chosen), seeds, options)
        self._steps[chosen], self._has_ended[chosen], self._has_begun = 0, False, True
        return self._episodes.boards.copy(), self._info()

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, Info]:
        episodes, is_due = self._episodes, self._has_ended
        is_any_due = bool(is_due.any())
        _require_reset(
            self._has_begun and not (is_any_due and self._mode is AutoresetMode.DISABLED)
        )
        rewards = episodes.step(actions, is_due if is_any_due else None)
        self._steps += 1
        if is_any_due:
            self._deal(is_due)
        terminated = episodes.distances == 0
        truncated = (self._steps >= self._most_steps) | (episodes.distances > episodes.farthest)
        self._has_ended, final = terminated | truncated, {}
        if self._mode is AutoresetMode.SAME_STEP and self._has_ended.any():
            final = self._final_info(self._has_ended)
            self._deal(self._has_ended)
        return episodes.boards.copy(), rewards, terminated, truncated, self._info() | final

    def render(self) -> Any:
        _require_reset(self._has_begun)
        return _frames(self._episodes, self.render_mode)

    def _seeds(self, seed: Any) -> list[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if not hasattr(seed, "__len__"):
            first = _whole(seed, "seed", least=0)
            return list(range(first, first + self.num_envs))
        if len(seed) != self.num_envs:
            raise InputError(f"give one seed, or {self.num_envs:,}: one for each environment")
        return [None if each is None else _whole(each, "seed", least=0) for each in seed]

    def _deal(self, chosen: Array) -> None:
        rows = np.flatnonzero(chosen)
        self._episodes.deal(rows)
        self._steps[rows], self._has_ended[rows] = 0, False

    def _info(self) -> Info:
        return _with_masks(self._episodes.info(), np.ones(self.num_envs, bool))

    def _final_info(self, has_ended: Array) -> Info:
        boards = np.full(self.num_envs, None, object)
        for row in np.flatnonzero(has_ended):
            boards[row] = self._episodes.boards[row].copy()
        info = self._episodes.info()
        for values in info.values():
            values[~has_ended] = 0
        final = {"final_obs": boards, "final_info": _with_masks(info, has_ended)}
        return _with_masks(final, has_ended)


def _with_masks(info: Info, has_it: Array) -> Info:
    """Gymnasium pairs each key with one that says which environments have it."""
    return info | {f"_{name}": has_it.copy() for name in info}


def _spaces(episodes: Episodes) -> tuple[spaces.Box, spaces.Space[Any]]:
    goal = episodes.puzzle.goal
    marks = len(goal.ALPHABET) if isinstance(goal, Picture) else goal.size.cells
    cells = spaces.Box(0, marks - 1, (goal.size.cells,), episodes.boards.dtype.type)
    return cells, spaces.Discrete(len(episodes.puzzle.action_codes))


def _frames(episodes: Episodes, mode: str | None) -> tuple[Any, ...]:
    boards = episodes.puzzle.boards(episodes.boards)
    return tuple(RENDERERS[mode](board) if mode else None for board in boards)


def _render_mode(mode: str | None) -> str | None:
    return None if mode is None else choose(mode, tuple(RENDERERS), "render mode")


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        names = ", ".join(each.value for each in AutoresetMode)
        raise InputError(f"unknown autoreset mode {mode!r}: choose from {names}") from None


def _whole(value: Any, keyword: str, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(
            option(keyword) + f" must be a whole number, {least} or more, not {value!r}"
        )
    return int(value)


def _require_reset(is_ready: bool) -> None:
    if not is_ready:
        raise ResetNeeded("call reset first: an episode has ended, or none has begun")
