"""Reading a column at a time gives what reading each row alone does."""

import random

import pyarrow as pa
import pytest

import plain
import slidedb

STYLES = [
    lambda cells, cols: plain.printed(cells, cols),
    lambda cells, cols: ",".join(map(str, cells)),
    lambda cells, cols: str([cells[at : at + cols] for at in range(0, len(cells), cols)]),
    lambda cells, cols: plain.key(cells[:36]) if len(cells) <= 36 else str(cells),
]


def alone(text):
    try:
        board = slidedb.parse_board(text)
    except slidedb.MalformedBoardError:
        return None
    return board.key if len(board.cells) <= 36 else str(board)


@pytest.mark.parametrize("side", [2, 3, 4, 6, 11])
def test_boards_with_slips_among_them(side):
    deal, texts = random.Random(side), []
    for _ in range(600):
        text = deal.choice(STYLES)(deal.sample(range(side**2), side**2), side)
        at = deal.randrange(len(text))
        slip = deal.choice(["0", "1", "9", " ", "/", ",", "x", "_", "A", ":", "é", ""])
        texts.append(text[:at] + slip + text[at + 1 :] if deal.random() < 0.3 else text)
    for source in (texts, pa.array(texts)):
        rows = slidedb.read_boards(source).to_pylist()
        assert [None if row["error"] else row["board"] for row in rows] == list(map(alone, texts))


@pytest.mark.parametrize("convention", ["blank", "tile"])
def test_plain_moves_grade_as_spelled_out_ones_do(convention):
    deal, words = random.Random(1), {"U": "up", "D": "down", "L": "left", "R": "right"}
    boards = [slidedb.shuffle("2x3", seed=seed, walk=seed % 4) for seed in range(500)]
    lists = [
        [deal.choice("UDLR") + deal.choice(["", "", "2"]) for _ in range(n % 4)] for n in range(500)
    ]
    short = [deal.choice([" ", "", ","]).join(moves) for moves in lists]
    long = [" then ".join(words[move[0]] + move[1:] for move in moves) for moves in lists]
    first, second = (
        slidedb.grade_table({"board": boards, "moves": moves}, convention=convention)
        for moves in (short, long)
    )
    assert first.drop_columns("moves") == second.drop_columns("moves")
    assert set(first["verdict"].to_pylist()) >= {"optimal", "illegal", "unsolved"}
