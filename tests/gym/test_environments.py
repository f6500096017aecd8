"""The environments and `step`, against the plain twins and Gymnasium's own vector and checker."""

import random
import sys
from collections import Counter
from importlib import import_module

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import plain
import plain_blocks
import plain_tiles
import slidedb

ID = "slidedb.gym:slidedb/Puzzle-v0"
MARKS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ#?"
GOAL_4X4 = (*range(1, 16), 0)
pytestmark = pytest.mark.filterwarnings("error")


class TwinOfTiles:
    def __init__(self, goal, cols, metric="single"):
        self.goal, self.cols, self.metric = goal, cols, metric
        self.keywords = {"goal": plain_tiles.printed(goal, cols), "metric": metric}

    def text(self, cells):
        return "".join(MARKS[cell] for cell in cells)

    def distance(self, board):
        return plain_tiles.search(self.goal, self.cols, self.metric)[board]

    def actions(self, board):
        """{action: board}"""
        around = plain_tiles.neighbours(board, self.cols, self.metric)
        if board.count("0") > 1:
            return {
                4 * next(at for at, mark in enumerate(to) if mark == "0" != board[at])
                + "UDLR".index(move[-1]): to
                for move, to in around.items()
            }
        rows = len(board) // self.cols
        moves = [
            way + (str(run) if run > 1 else "")
            for way, side in zip("UDLR", (rows, rows, self.cols, self.cols), strict=True)
            for run in range(1, side if self.metric == "multi" else 2)
        ]
        return {moves.index(move): to for move, to in around.items()}


class TwinOfBlocks:
    def __init__(self, board, goal, cols, rules, metric):
        self.goal, self.cols, self.rules, self.metric = goal, cols, rules, metric
        self.distances = plain_blocks.search(board, goal, cols, rules, metric)[0]
        written = (plain_blocks.printed(each, cols) for each in (board, goal))
        self.keywords = dict(zip(("board", "goal"), written, strict=True))
        self.keywords |= {"rules": rules, "metric": metric, "size": (len(board) // cols, cols)}

    def text(self, cells):
        return "".join(MARKS[cell] if cell else "." for cell in cells)

    def distance(self, board):
        return self.distances[plain_blocks.key(board, self.goal)]

    def actions(self, board):
        found = {}
        for move, to in plain_blocks.neighbours(board, self.cols, self.rules, self.metric).items():
            first, last = board.index(move[0]), to.index(move[0])
            is_single = self.metric == "single"
            found[4 * first + "UDLR".index(move[-1]) if is_single else len(to) * first + last] = to
        return found


KINDS = {
    "classic": (TwinOfTiles, "123450", 3),
    "multi": (TwinOfTiles, "305214", 3, "multi"),
    "wall": (TwinOfTiles, "112#20212", 3, "multi"),
    "partial": (TwinOfTiles, "12????", 3),
    "blanks": (TwinOfTiles, "123#00", 3),
    "blocks": (TwinOfBlocks, "QQB.Q.C.#D..", "..QQ..Q.#...", 4, "blocks", "piece"),
    "blocks singly": (TwinOfBlocks, "QQB.Q.C.#D..", "..QQ..Q.#...", 4, "blocks", "single"),
    "cars": (TwinOfBlocks, "..B.XXB..CC.D...D...", "......XX............", 4, "cars", "piece"),
}


@pytest.fixture(params=KINDS)
def twin(request):
    kind, *arguments = KINDS[request.param]
    return kind(*arguments)


def test_the_checker_passes(twin):
    check_env(gymnasium.make(ID, **twin.keywords).unwrapped)


def test_random_play_agrees_with_the_twin_and_optimal_play_ends_it(twin):
    env, dice = gymnasium.make(ID, reward="distance", **twin.keywords), random.Random(1)
    for seed in range(4):
        cells, info = env.reset(seed=seed)
        for turn in range(100):
            board = twin.text(cells)
            distance, around = twin.distance(board), twin.actions(board)
            nearer = sorted(at for at, to in around.items() if twin.distance(to) < distance)
            assert info["distance"] == distance > 0
            assert np.flatnonzero(info["action_mask"]).tolist() == sorted(around)
            assert np.flatnonzero(info["optimal"]).tolist() == nearer
            assert env.action_space.sample(info["action_mask"]) in around
            choices = nearer if turn >= 12 else [*around, dice.randrange(env.action_space.n)]
            action = dice.choice(choices)
            stepped = slidedb.step(cells, action, **twin.keywords)
            cells, reward, terminated, truncated, info = env.step(action)
            assert twin.text(cells) == twin.text(stepped) == around.get(action, board)
            assert reward == distance - twin.distance(twin.text(cells))
            assert (terminated, truncated) == (twin.distance(twin.text(cells)) == 0, False)
            if terminated:
                break
        assert terminated


def test_observations_and_actions_go_to_evaluate_as_they_are(twin):
    envs = gymnasium.make_vec(ID, 30, **twin.keywords)
    envs.action_space.seed(1)
    cells, info = envs.reset(seed=1)
    actions = envs.action_space.sample(tuple(info["action_mask"]))
    puzzle = {name: value for name, value in twin.keywords.items() if name != "board"}
    for moves in (actions, np.eye(envs.single_action_space.n)[actions]):
        scored = slidedb.evaluate({"board": cells, "predicted_move": moves}, **puzzle)
        assert scored["distance"].to_pylist() == info["distance"].tolist()
        assert scored["move_is_optimal"].to_pylist() == info["optimal"][range(30), actions].tolist()


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
@pytest.mark.parametrize("kind", ["classic", "blocks"])
def test_the_vector_is_gymnasiums_own_of_single_ones(kind, mode):
    twin = KINDS[kind][0](*KINDS[kind][1:])
    keywords = twin.keywords | {"distance": "1-3", "max_episode_steps": 4, "render_mode": "ansi"}
    ours = gymnasium.make_vec(ID, 5, autoreset_mode=mode, **keywords)
    theirs = gymnasium.make_vec(ID, 5, "sync", {"autoreset_mode": mode}, **keywords)
    assert ours.metadata["autoreset_mode"] == theirs.metadata["autoreset_mode"]
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    _, info = first = ours.reset(seed=7)
    assert data_equivalence(first, theirs.reset(seed=7), exact=True)
    ours.action_space.seed(1)
    ends = Counter()
    for turn in range(30):
        actions = info["optimal"].argmax(axis=1) if turn % 3 == 0 else ours.action_space.sample()
        *_, terminated, truncated, info = result = ours.step(actions)
        assert data_equivalence(result, theirs.step(actions), exact=True)
        assert ours.render() == theirs.render()
        ends.update(terminated=terminated.sum(), truncated=truncated.sum())
        if mode == "Disabled" and (ended := terminated | truncated).any():
            with pytest.raises(gymnasium.error.ResetNeeded):
                ours.step(actions)
            cells, info = ours.reset(options={"reset_mask": ended})
            assert (cells == theirs.reset(options={"reset_mask": ended})[0]).all()
    assert min(ends.values()) > 0


@pytest.mark.parametrize("per_distance", [False, True])
def test_deals_are_uniform(per_distance):
    truth = plain.search((1, 2, 3, 4, 5, 0), 3)
    layers = Counter(distance for distance in truth.values() if distance in (1, 2, 6))
    envs = gymnasium.make_vec(ID, 500, size="2x3", distance=[0, 1, 2, 6], per_distance=per_distance)
    envs.reset(seed=1)
    dealt = Counter(tuple(cells) for _ in range(40) for cells in envs.reset()[0].tolist())
    assert len(dealt) == layers.total()
    for cells, count in dealt.items():
        expected = 20_000 / (3 * layers[truth[cells]] if per_distance else layers.total())
        assert abs(count - expected) < 4 * expected**0.5


def first_deals(**keywords):
    env = gymnasium.make(ID, **keywords)
    boards = env.reset(seed=1)[0], env.reset()[0], env.reset(seed=1)[0]
    assert (boards[0] == boards[2]).all()
    return ["".join(MARKS[cell] for cell in cells) for cells in boards[:2]]


def test_seeds_are_pinned(built):
    assert first_deals(distance=10) == ["283175046", "542136780"]
    assert first_deals(size="2x3", goal="1 2 3/? ? ?") == ["??0132", "032?1?"]
    data = built("2x3", goal="5 4 3/2 1 0").parent
    assert first_deals(size="2x3", data=data) == first_deals(size="2x3") == ["134250", "530412"]


def test_a_table_too_large_to_list_is_scanned(monkeypatch):
    monkeypatch.setattr("slidedb.gym.decks._MOST_LISTED", 0)
    twin = TwinOfTiles("12????", 3)
    cells, info = gymnasium.make_vec(ID, 300, distance="2-3", **twin.keywords).reset(seed=1)
    wanted = {board for board, at in plain_tiles.search("12????", 3).items() if at in (2, 3)}
    assert set(map(twin.text, cells)) == wanted
    assert info["distance"].tolist() == [twin.distance(twin.text(board)) for board in cells]


def test_a_curriculum_may_change_its_own_list_of_distances():
    distances = [1]
    env = gymnasium.make(ID, size="2x3", distance=distances)
    for distance in (9, 4):
        distances[:] = [distance]
        assert env.reset(seed=1, options={"distance": distances})[1]["distance"] == distance


def test_reset_sets_the_distance_for_good_and_a_board_for_once():
    envs = gymnasium.make_vec(ID, 2, size="2x3", distance=9)
    _, info = envs.reset(seed=1, options={"distance": 1})
    assert envs.step(info["optimal"].argmax(axis=1))[1].tolist() == [1, 1]
    assert envs.step([0, 0])[4]["distance"].tolist() == [1, 1]
    cells, info = envs.reset(options={"boards": ["1 2 3/0 4 5", [1, 2, 0, 4, 5, 3]]})
    assert info["distance"].tolist() == [2, 1]
    assert (envs.reset(options={"board": cells[0]})[0] == cells[0]).all()
    assert envs.reset()[1]["distance"].tolist() == [1, 1]


@pytest.mark.parametrize("metric", ["single", "multi"])
def test_an_episode_is_truncated_past_a_datasets_depth(built, metric):
    truth = plain.search(GOAL_4X4, 4, metric, 5)
    dataset = built("4x4", metric=metric, max_depth=3)
    envs = gymnasium.make_vec(ID, 20, dataset=dataset, distance="2-3")
    envs.reset(seed=1)
    envs.action_space.seed(1)
    for _ in range(15):
        boards, _, _, truncated, info = envs.step(envs.action_space.sample())
        assert (truncated == (info["distance"] == 4)).all()
        assert_exact(boards, info, truth, metric)
    with pytest.raises(slidedb.BeyondDepthError, match="within 3 moves"):
        gymnasium.make(ID, dataset=dataset, distance=4)


def assert_exact(boards, info, truth, metric="single"):
    for row, cells in enumerate(map(tuple, boards.tolist())):
        nearer = [
            truth.get(to, 99) < truth[cells] for to in plain.neighbours(cells, 4, metric).values()
        ]
        assert info["distance"][row] == truth[cells]
        assert info["optimal"][row, info["action_mask"][row] == 1].tolist() == nearer


@pytest.mark.more
def test_the_solver_gives_4x4_its_distances(built):
    truth = plain.search(GOAL_4X4, 4, "single", 11)
    envs = gymnasium.make_vec(
        ID, 8, size="4x4", distance="1-7", per_distance=True, max_episode_steps=4
    )
    envs.reset(seed=1)
    envs.action_space.seed(1)
    for _ in range(12):
        boards, *_, info = envs.step(envs.action_space.sample())
        assert_exact(boards, info, truth)
    data = built("4x4", max_depth=3).parent
    assert first_deals(size="4x4", distance=6) == ["0234157896bcdaef", "0134527896acdebf"]
    assert first_deals(size="4x4", distance=6, data=data) == [
        "0234157896bcdaef",
        "0134527896acdebf",
    ]
    assert first_deals(size="2x6") == ["46ba98102375", "849a0132b576"]


def test_frames_show_the_board():
    def frame(mode, board):
        env = gymnasium.make(ID, size="2x3", render_mode=mode)
        env.reset(options={"board": board})
        return env.render()

    assert frame("ansi", "1 2 3/4 0 5") == "1 2 3\n4 . 5\n"
    one, other = frame("rgb_array", "1 2 3/4 0 5"), frame("rgb_array", "1 2 3/0 4 5")
    assert (one.shape, one.dtype) == ((128, 192, 3), np.uint8)
    assert (one[64:, :64] == other[64:, 64:128]).all()
    inks = {(one[:64, at : at + 64].max(axis=2) < 99).tobytes() for at in (0, 64, 128)}
    assert len(inks) == 3
    assert one[64:, 64:128].min() > 200


@pytest.mark.parametrize(
    ("keywords", "options", "cause"),
    [
        ({"distance": 0}, {}, "is solved"),
        ({"distance": 22}, {}, "farthest are at 21"),
        ({"reward": "dense"}, {}, "sparse, distance"),
        ({"size": "11x11"}, {}, "no exact distances"),
        ({"size": None, "goal": "1 2 3 4/5 6 7 8/9 10 11 12/13 14 0 0"}, {}, "needs a dataset"),
        ({"max_episode_steps": 0}, {}, "max_episode_steps"),
        ({}, {"board": "2 1 3/4 5 0"}, "no moves lead"),
        ({}, {"board": "1 2 3/4 5 0"}, "solved already"),
        ({}, {"board": "1 2/0 3"}, "2x3"),
        ({}, {"boards": ["1 2 3/4 0 5"]}, "one for each"),
        ({}, {"distnace": 2}, "no option 'distnace'"),
    ],
)
def test_refusals_name_their_cause(keywords, options, cause):
    with pytest.raises(slidedb.SlideDBError, match=cause):
        gymnasium.make_vec(ID, 2, **{"size": "2x3"} | keywords).reset(options=options)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    monkeypatch.delitem(sys.modules, "slidedb.gym", raising=False)
    with pytest.raises(slidedb.MissingExtraError, match=r"\[gym\]"):
        import_module("slidedb.gym")
