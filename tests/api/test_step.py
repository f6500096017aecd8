"""`step`, for arrays in each shape. The tests of the environments take it through every puzzle."""

import numpy as np
import pytest

import plain
import slidedb

BOARD = [1, 2, 3, 4, 5, 6, 7, 0, 8]


@pytest.mark.parametrize(("metric", "moves"), [("single", "U D L R"), ("multi", "U D L L2 R R2")])
def test_every_move_of_every_board_agrees_with_the_twin(metric, moves):
    boards = list(plain.search((1, 2, 3, 4, 5, 0), 3))
    cells, names = np.array(boards, np.int16), moves.split()
    for turn in range(len(names)):
        places = (np.arange(len(cells)) + turn) % len(names)
        letters = [names[place] for place in places]
        pairs = zip(boards, letters, strict=True)
        wanted = [list(plain.neighbours(b, 3, metric).get(move, b)) for b, move in pairs]
        for given in (places, letters, places[:, None]):
            assert slidedb.step(cells, given, size="2x3", metric=metric).tolist() == wanted
    assert cells.tolist() == list(map(list, boards))


@pytest.mark.parametrize("shape", [(9,), (3, 3), (1, 9), (1, 3, 3)])
@pytest.mark.parametrize("kind", [np.uint8, np.int64, np.float32])
def test_the_result_is_a_new_array_like_the_input(shape, kind):
    cells = np.array(BOARD, kind).reshape(shape)
    for move, wanted in (("r", [1, 2, 3, 4, 5, 6, 7, 8, 0]), (1, BOARD)):
        after = slidedb.step(cells, move)
        assert (after.shape, after.dtype, after.ravel().tolist()) == (shape, kind, wanted)
        assert not np.shares_memory(after, cells)
    assert cells.ravel().tolist() == BOARD


def test_the_cells_give_the_walls():
    ring = [1, 2, 3, 4, 62, 5, 6, 0, 7]
    assert slidedb.step([ring, ring], ["U", "L"]).tolist() == [ring, [1, 2, 3, 4, 62, 5, 0, 6, 7]]


@pytest.mark.parametrize(
    ("cells", "moves", "cause"),
    [
        (BOARD, 4, "4 is no move: give a place from 0 to 3 in U, D, L, R"),
        (BOARD, -1, "-1 is no move"),
        (BOARD, 0.5, "0.5 is no move"),
        (BOARD, True, "True is no move"),
        (BOARD, "U2", "'U2' is no move"),
        (BOARD, [0, 1], "one move for each board"),
        ([BOARD, [1] * 9], 0, "row 1: 1 appears 9 times"),
        ([*BOARD[:8], 264], 0, "264 is no tile"),
        ([*BOARD[:8], np.nan], 0, "no whole number"),
        ([BOARD, BOARD[1:]], 0, "array of numbers"),
        (BOARD[:6], 0, "size"),
    ],
)
def test_refusals_name_their_cause(cells, moves, cause):
    with pytest.raises(slidedb.InputError, match=cause):
        slidedb.step(cells, moves)


def test_a_place_too_large_for_a_float_is_refused():
    with pytest.raises(slidedb.InputError, match="is no move"):
        slidedb.step(BOARD, [10**400])
