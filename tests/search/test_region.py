"""The search around one board, against the plain twins' whole tables."""

import random

import numpy as np
import pytest

import plain_blocks
import plain_tiles
from slidedb.dataset.read.memory import worked_out
from slidedb.notation.settings import Settings
from slidedb.puzzle.arrays import found_at, stack
from slidedb.puzzle.space import TooManyStatesError
from slidedb.runtime.progress import silent
from slidedb.search import region


@pytest.fixture(autouse=True, params=[0, 60])
def spare_states(request, monkeypatch):
    """So few that a region is only a part of these small puzzles."""
    monkeypatch.setattr(region, "_SPARE_STATES", request.param)
    monkeypatch.setattr(region, "_BATCH", 50)


def check_regions(settings, boards, distances, estimate=None):
    """Every distance is true, and an inner state lacks no neighbour."""
    puzzle = settings.puzzle(boards[0])
    walker = puzzle.walker()
    rows = stack([settings.read(board)[0] for board in boards], puzzle.size)
    states = walker.states(rows)
    for start in random.Random(1).sample(range(len(rows)), min(3, len(rows))):
        found = region.region_around(walker, rows[start], estimate, silent)
        places = found_at(found.tags, walker.tags(states))
        held = places >= 0
        assert held.sum() == len(found.tags)
        assert found.distances[places[held]].tolist() == np.array(distances)[held].tolist()
        inner = held & found.are_inner[places]
        assert inner[start]
        assert (found_at(found.tags, walker.links(states[inner]).ends) >= 0).all()


@pytest.mark.parametrize("seed", range(8))
def test_blocks_and_cars(seed):
    board, goal, cols, rules, metric = plain_blocks.random_puzzle(seed)
    distances, islands = plain_blocks.search(board, goal, cols, rules, metric)
    picture = plain_blocks.printed(plain_blocks.key(goal, goal), cols)
    settings = Settings.of(goal=picture, metric=metric, rules=rules)
    boards = [plain_blocks.printed(key, cols) for key in islands]
    check_regions(settings, boards, [distances.get(key, -1) for key in islands])


@pytest.mark.parametrize("seed", range(10))
def test_tiles_with_the_estimates_of_easier_puzzles(seed):
    goal, cols, metric = plain_tiles.random_puzzle(seed)
    keys, distances = plain_tiles.arrangements(goal), plain_tiles.search(goal, cols, metric)
    settings = Settings.of(goal=plain_tiles.printed(goal, cols), metric=metric)
    tables = list(map(worked_out, settings.puzzle().relaxations(len(keys) // 2)))

    def estimate(boards):
        return np.max([np.zeros(len(boards)), *(each.distances(boards) for each in tables)], 0)

    boards = [plain_tiles.printed(key, cols) for key in keys]
    check_regions(settings, boards, [distances.get(key, -1) for key in keys], estimate)


def test_a_search_stops_at_its_limit(monkeypatch):
    monkeypatch.setattr(region, "MOST_STATES", 500)
    klotski = "BAAC/BAAC/DFFE/DGHE/I..J"
    settings = Settings.of(rules="blocks")
    board = np.array(settings.read(klotski)[0].cells, np.uint8)
    with pytest.raises(TooManyStatesError):
        region.region_around(settings.puzzle(klotski).walker(), board, None, silent)
