"""The pictures. Each is a figure of its own, so pyplot and its global state stay out of it."""

import textwrap
from collections.abc import Sequence
from functools import partial
from io import BytesIO
from math import ceil, pi, sqrt
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import FancyBboxPatch, Patch, PathPatch, Rectangle
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.ticker import EngFormatter, MaxNLocator

from slidedb.analysis.fairness import ClassicComparison, Comparison
from slidedb.analysis.heuristic.report import HeuristicReport
from slidedb.analysis.shapes import Spot, outlines, shapes_of, walls_of
from slidedb.analysis.state_fairness import StateComparison
from slidedb.analysis.whole_space import reach
from slidedb.dataset.read.table import Table
from slidedb.puzzle.board import ANY, WALL, Board, Picture, words_of
from slidedb.puzzle.kinds import puzzle_of
from slidedb.puzzle.rules import Puzzle

_BLUE, _ORANGE, _INK, _GREY, _PALE = "#2a6fb0", "#d9661f", "#22272e", "#69727d", "#e6e9ed"
_BLUES = LinearSegmentedColormap.from_list("blues", ["#dbe9f6", _BLUE, "#0b2c4d"])
_ORANGES = LinearSegmentedColormap.from_list("oranges", ["#f6b489", _ORANGE, "#7a2f05"])
_BALANCE = LinearSegmentedColormap.from_list("balance", [_ORANGE, "#f4f5f7", _BLUE])
_PIECE = "#c9d0d8"
_MARGIN = 0.15  # inches
_SIDE_PANEL = 1.7  # inches


class NotebookFigure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a plain figure only once pyplot has been imported."""
        self.savefig(picture := BytesIO(), format="png")
        return picture.getvalue()


def histogram_figure(table: Table) -> Figure:
    layers, top = np.array(table.layers), len(table.layers) - 1
    if table.depth_limit is None:
        title = f"All {layers.sum():,} solvable boards are within {top} moves of the goal"
    else:
        title = f"{layers.sum():,} boards are within {top} moves of the goal"
    figure = _figure(title, _scope(table))
    axes = _axes(figure, "distance (fewest moves to the goal)", "states")
    axes.bar(range(top + 1), layers, 0.82, color=_BLUE, log=table.depth_limit is not None)
    if table.depth_limit is None:
        mean = _mean_distance(table)
        axes.axvline(mean, color=_ORANGE, linestyle="--", label=f"mean {mean:.2f}")
        label, tip = f"{layers[-1]:,}", (top, layers[-1])  # that bar is too low to see
        axes.annotate(label, tip, (0, 3), textcoords="offset points", ha="center", color=_INK)
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
        is_high_on_left = layers.argmax() < top / 2
        axes.legend(frameon=False, loc="upper right" if is_high_on_left else "upper left")
    return _with_pieces(figure, table.puzzle)


def heuristic_figure(report: HeuristicReport) -> Figure:
    over = f"{report.overestimates:,} of {report.states:,} states"
    name = textwrap.shorten(report.heuristic, 36, placeholder="...")
    title = f"{name} " + ("never overestimates" if report.admissible else f"overestimates {over}")
    puzzle = puzzle_of(report.goal, report.metric)
    figure = _figure(title, f"{puzzle}. Mean error: {report.mean_error:.4g} moves.")
    counts = np.array(report.counts).T
    top = counts.shape[1] - 1
    highest = max(top, int(np.flatnonzero(counts.any(axis=1))[-1]))
    capped = f" ({highest} stands for any higher)" if highest == len(counts) - 1 else ""
    axes = _axes(figure, "true distance", f"estimate{capped}")
    edges = np.arange(top + 2) - 0.5, np.arange(len(counts) + 1) - 0.5
    scale = LogNorm(1, max(10, counts.max()))
    for part, colours in ((np.tril(counts, -1), _ORANGES), (np.triu(counts), _BLUES)):
        mesh = axes.pcolormesh(*edges, np.ma.masked_equal(part, 0), cmap=colours, norm=scale)
    figure.colorbar(mesh, label="states", pad=0.02).ax.set_frame_on(False)
    keys: list[Artist] = []
    keys += axes.plot([0, top], [0, top], "--", color=_INK, lw=1, label="a perfect estimate")
    if not report.admissible:
        keys.append(Patch(color=_ORANGE, label="overestimates"))
    axes.legend(handles=keys, frameon=False, loc="upper left")
    axes.set_ylim(-0.5, highest + 0.5)
    axes.yaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    return _with_pieces(figure, puzzle)


def walk_figure(table: Table, steps: int) -> Figure:
    """With a depth limit, the walks stop before they can leave the table."""
    steps = steps if table.depth_limit is None else min(steps, table.depth_limit)
    walks = reach(table, steps, undoing=False), reach(table, steps, undoing=True)
    method = f"{walks[0].sampled:,} walks each" if walks[0].sampled else "Exact means"
    figure = _figure(
        "How far does shuffling by random moves get?",
        f"{_scope(table)} {method}; bands show one standard deviation.",
    )
    axes = _axes(figure, "random moves made", "true distance from the goal")
    if table.depth_limit is None:
        mean = _mean_distance(table)
        axes.axhline(mean, color=_INK, ls="--", lw=1, label=f"a uniform deal: {mean:.1f}")
    names = "never undoing the last move", "free to undo it"
    for walk, colour, name in zip(walks, (_BLUE, _ORANGE), names, strict=True):
        low, high = walk.means - walk.deviations, walk.means + walk.deviations
        axes.fill_between(range(steps + 1), low, high, color=colour, alpha=0.15, linewidth=0)
        label = f"{name}: {walk.means[-1]:.1f} after {steps}"
        axes.plot(walk.means, color=colour, linewidth=2.2, label=label)
    axes.set(xlim=(0, max(steps, 1)), ylim=(0, None))
    axes.legend(frameon=False, loc="lower right" if steps > 60 else "best")
    return _with_pieces(figure, table.puzzle)


def path_figure(boards: Sequence[Board], moves: Sequence[str], puzzle: Puzzle, way: str) -> Figure:
    """The boards along a solution, with `moves` written in the convention `way`."""
    rows, cols = puzzle.size.rows, puzzle.size.cols
    across = min(len(boards), max(2, round(32 / (cols + 0.8))))
    wide, high, unit = cols + 0.8, rows + 1.2, 0.26  # a frame in tiles, and a tile in inches
    width, height = across * wide, ceil(len(boards) / across) * high
    has_tiles = puzzle.goal.rules == "tiles"
    key = f"{puzzle}, moves {way}. Orange tiles have just moved; blue ones are home."
    if not has_tiles:
        key = f"{puzzle.size} {puzzle.goal.rules}, metric {puzzle.metric}. "
        key += "Blue must reach the dashed place; orange has just moved."
    figure = _figure(
        "A shortest solution: " + ("1 move" if len(moves) == 1 else f"{len(moves)} moves"),
        key,
        (max(8.0, width * unit + 2 * _MARGIN), height * unit + 0.3),
    )
    axes = figure.add_subplot(xlim=(0, width), ylim=(height, 0), aspect="equal", anchor="NW")
    axes.set_axis_off()
    for step, board in enumerate(boards):
        row, column = divmod(step, across)
        left, top = column * wide, row * high + 0.8
        caption = f"{step}: {moves[step - 1]}" if step else "start"
        axes.text(left + 0.05, top - 0.15, caption, size=8.5, color=_INK)
        draw = _draw_tiles if has_tiles else _draw_pieces
        draw(axes, left, top, board, puzzle.goal, boards[max(step - 1, 0)])
    return figure


def _draw_tiles(
    axes: Axes, left: float, top: float, board: Board, goal: Board, before: Board
) -> None:
    labels = [word for words in words_of(board, empty="") for word in words]
    for cell, tile in enumerate(board.cells):
        x, y = left + cell % board.size.cols + 0.5, top + cell // board.size.cols + 0.5
        is_sign = isinstance(board, Picture) and tile in (WALL, ANY)
        if is_sign and tile == WALL:
            _draw_wall(axes, x, y)
            continue
        if not tile:
            continue
        if tile != before.cells[cell]:
            fill = _ORANGE
        elif tile == goal.cells[cell] and not is_sign:
            fill = _BLUE
        else:
            fill = _PALE
        _draw_tile(axes, x, y, "" if is_sign else labels[cell], fill)


def _draw_pieces(
    axes: Axes, left: float, top: float, board: Board, goal: Board, before: Board
) -> None:
    def outline(spots: Sequence[Spot], inset: float, **style: Any) -> None:
        patch = PathPatch(outline_path(spots, inset, left, top), joinstyle="round", **style)
        axes.add_artist(patch).set(in_layout=False, clip_on=False)

    tray = Rectangle((left, top), board.size.cols, board.size.rows, fc="#f7f8fa", ec=_PIECE, lw=0.6)
    axes.add_artist(tray).set(in_layout=False, clip_on=False)
    for row, col in walls_of(board):
        _draw_wall(axes, left + col + 0.5, top + row + 0.5)
    for shape in shapes_of(board, goal, before):
        edge = _BLUE if shape.is_in_goal else _PIECE
        if shape.has_moved:
            edge = _ORANGE
        fill = _BLUE if shape.is_in_goal else edge
        outline(shape.spots, 0.13, fc=fill, ec=edge, lw=2.2)
        down, right = shape.centre
        ink = _INK if fill == _PIECE else "white"
        mark = _write_mark(axes, left + right + 0.5, top + down + 0.5, shape.mark, ink)
        mark.set_bbox({"fc": fill, "lw": 0, "pad": 0.5})  # the goal's line may pass behind it
    for shape in shapes_of(goal, goal):
        outline(shape.spots, 0.01, fill=False, ec=_BLUE, lw=1.1, ls=(0, (2.5, 1.5)))


def outline_path(spots: Sequence[Spot], inset: float, left: float = 0, top: float = 0) -> Path:
    """Round a piece, on a board whose corner lies there."""
    loops = (Path(np.add(loop, (left, top)), closed=True) for loop in outlines(spots, inset))
    return Path.make_compound_path(*loops)


def _with_pieces(figure: Figure, puzzle: Puzzle) -> Figure:
    """A chart about blocks or cars gets a picture of them at its side."""
    if puzzle.goal.rules == "tiles" or puzzle.pieces is None:
        return figure
    width, height = figure.get_size_inches()
    layout = figure.get_layout_engine()
    assert isinstance(layout, ConstrainedLayoutEngine)
    top, share = layout.get()["rect"][3], _SIDE_PANEL / width
    layout.set(rect=(0, 0, 1 - share, top))
    place = 1 - share, 0.6 / height, share - _MARGIN / width, top - 0.9 / height
    axes = figure.add_axes(place, aspect="equal", anchor="N")
    axes.set(xlim=(0, puzzle.size.cols), ylim=(puzzle.size.rows, 0))
    axes.set_axis_off()
    axes.set_title("the pieces, and the goal", size=9, color=_GREY)
    _draw_pieces(axes, 0, 0, puzzle.pieces, puzzle.goal, puzzle.pieces)
    return figure


def _draw_wall(axes: Axes, x: float, y: float) -> None:
    shape = Rectangle((x - 0.5, y - 0.5), 1, 1, fc=_INK, ec=_GREY, hatch="////", lw=0)
    axes.add_artist(shape).set_in_layout(False)


def _draw_tile(axes: Axes, x: float, y: float, label: str, fill: str) -> None:
    shape = FancyBboxPatch((x - 0.34, y - 0.34), 0.68, 0.68, "round,pad=0.12", fc=fill, lw=0)
    axes.add_artist(shape).set_in_layout(False)
    _write_mark(axes, x, y, label, _INK if fill == _PALE else "white")


def _write_mark(axes: Axes, x: float, y: float, mark: str, ink: str) -> Text:
    text = axes.text(x, y, mark, size=8.5, color=ink, ha="center", va="center_baseline")
    text.set_in_layout(False)
    return text


def audit_figure(comparison: Comparison, verdict: str, puzzle: Puzzle) -> Figure:
    fixed = "" if comparison.fixed_blank is None else " with the blank in the same cell"
    figure = _figure(
        f"Verdict on the shuffle: {verdict.replace('_', ' ')}",
        f"{puzzle}. {comparison.count:,} solvable, unsolved boards against a uniform deal{fixed}.",
        (9, 3.7),
    )
    grid = figure.add_gridspec(1, 2, width_ratios=(2, 1))
    width, label = 1, "uniform"
    if comparison.distances:
        name, (dealt, shares) = "true distance", comparison.distances
        places = np.arange(len(dealt), dtype=float)
    elif isinstance(comparison, StateComparison):
        name = "the goal's cells, row by row: how often each is right"
        dealt, shares = comparison.as_in_goal
        places = np.arange(len(dealt), dtype=float) + 1
    else:
        assert isinstance(comparison, ClassicComparison)
        name, label = "Manhattan distance", "uniform (normal curve)"
        values = comparison.manhattans
        mean, variance = comparison.manhattan_moments
        spread = sqrt(variance)
        low = min(values.min(), int(mean - 4 * spread))
        high = max(values.max(), mean + 4 * spread)
        width = 2 * ceil((high - low) / 120)  # even, since a deal may keep to one parity
        dealt, edges = np.histogram(values, np.arange(low, high + width + 1, width) - 0.5)
        places = edges[:-1] + width / 2
        shares = np.exp(-((places - mean) ** 2) / (2 * variance))
        shares *= min(width / (spread * sqrt(2 * pi)), 1)
    axes = _axes(figure, name, "share of the boards", grid[0])
    axes.bar(places, dealt / comparison.count, 0.82 * width, color=_BLUE, label="dealt")
    axes.plot(places, shares, ".-", color=_ORANGE, label=label)
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    axes.margins(y=0.16)  # room for the legend
    axes.set_ylim(bottom=0)
    axes.legend(frameon=False, loc="upper left", ncols=2)
    _draw_blanks(figure.add_subplot(grid[1]), comparison)
    return _with_pieces(figure, puzzle)


def _draw_blanks(axes: Axes, comparison: Comparison) -> None:
    size = comparison.goal.size
    shares = comparison.blank_counts.reshape(size.rows, size.cols) / comparison.count
    uniform = comparison.blank_shares.reshape(shares.shape)
    ratios = np.divide(shares, uniform, out=np.ones_like(shares), where=uniform > 0)
    axes.imshow(ratios, cmap=_BALANCE, vmin=0, vmax=2)
    axes.set(xticks=[], yticks=[], frame_on=False)
    goal = comparison.goal
    what = "the blank's cell" if goal.rules == "tiles" else "empty cells"
    axes.set_xlabel(f"{what}: blue above a\nuniform deal's share, orange below")
    for (row, col), share in np.ndenumerate(shares):
        if isinstance(goal, Picture) and goal.cells[row * size.cols + col] == WALL:
            _draw_wall(axes, col, row)
        elif max(size.rows, size.cols) <= 6:
            ink = "white" if abs(ratios[row, col] - 1) > 0.7 else _INK
            axes.text(col, row, f"{share:.0%}", ha="center", va="center", size=9, color=ink)


def _figure(title: str, subtitle: str, inches: tuple[float, float] = (8, 3.9)) -> Figure:
    """An empty figure, with `inches` of room below its titles."""
    lines = textwrap.wrap(subtitle, int(inches[0] * 14))
    width, height = inches[0], inches[1] + 0.45 + 0.17 * len(lines)
    figure = NotebookFigure((width, height), dpi=120, facecolor="white")
    room = (0, 0, 1, inches[1] / height)
    figure.set_layout_engine("constrained", rect=room, w_pad=_MARGIN, h_pad=0.1)
    write = partial(figure.text, _MARGIN / width, va="top", parse_math=False)
    write(1 - 0.13 / height, title, size=13, color=_INK, weight="bold")
    write(1 - 0.42 / height, "\n".join(lines), size=9, color=_GREY, weight="normal")
    return figure


def _axes(figure: Figure, across: str, up: str, *place: object) -> Axes:
    axes: Axes = figure.add_subplot(*place, xlabel=across, ylabel=up, axisbelow=True)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(_GREY)
    axes.tick_params(which="both", length=0, colors=_GREY)
    axes.grid(axis="y", color=_PALE)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return axes


def _scope(table: Table) -> str:
    if table.depth_limit is None:
        return f"{table.puzzle}."
    within = f"the states within {table.depth_limit} moves of the goal"
    return f"{table.puzzle}. Only part of the puzzle: {within}."


def _mean_distance(table: Table) -> float:
    return float(np.average(range(len(table.layers)), weights=table.layers))
