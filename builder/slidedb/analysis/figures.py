"""The pictures. Each is a figure of its own, so pyplot and its global state stay out of it."""

import textwrap
from collections.abc import Sequence
from io import BytesIO
from math import ceil, pi, sqrt

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, Patch
from matplotlib.ticker import EngFormatter, MaxNLocator

from slidedb.analysis.audit.fairness import Comparison
from slidedb.analysis.heuristic.report import HeuristicReport
from slidedb.analysis.walks import reach
from slidedb.dataset.read.lookup import DistanceTable
from slidedb.puzzle.board import Board
from slidedb.puzzle.definition import Puzzle

_BLUE, _ORANGE, _INK, _GREY, _PALE = "#2a6fb0", "#d9661f", "#22272e", "#69727d", "#e6e9ed"
_BLUES = LinearSegmentedColormap.from_list("blues", ["#dbe9f6", _BLUE, "#0b2c4d"])
_ORANGES = LinearSegmentedColormap.from_list("oranges", ["#f6b489", _ORANGE, "#7a2f05"])
_BALANCE = LinearSegmentedColormap.from_list("balance", [_ORANGE, "#f4f5f7", _BLUE])
_MARGIN = 0.15  # inches


class _Picture(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a plain figure only once pyplot has been imported."""
        self.savefig(picture := BytesIO(), format="png")
        return picture.getvalue()


def histogram_figure(table: DistanceTable) -> Figure:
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
        axes.annotate(f"{layers[-1]:,}", (top, layers[-1]), (0, 3), textcoords="offset points",
                      ha="center", color=_INK)  # fmt: skip
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
        axes.legend(frameon=False, loc="upper left")
    return figure


def heuristic_figure(report: HeuristicReport) -> Figure:
    over = f"{report.overestimates:,} of {report.states:,} states"
    name = textwrap.shorten(report.heuristic, 36, placeholder="...")
    title = f"{name} " + ("never overestimates" if report.admissible else f"overestimates {over}")
    label = str(Puzzle(report.goal, report.metric))
    figure = _figure(title, f"{label}. Mean error: {report.mean_error:.4g} moves.")
    counts = np.array(report.counts).T
    top = counts.shape[1] - 1
    highest = max(top, int(np.flatnonzero(counts.any(axis=1))[-1]))
    capped = f" ({highest} stands for any higher)" * (highest == len(counts) - 1)
    axes = _axes(figure, "true distance", f"estimate{capped}")
    edges = np.arange(top + 2) - 0.5, np.arange(len(counts) + 1) - 0.5
    scale = LogNorm(1, max(10, counts.max()))
    for part, colours in ((np.tril(counts, -1), _ORANGES), (np.triu(counts), _BLUES)):
        mesh = axes.pcolormesh(*edges, np.ma.masked_equal(part, 0), cmap=colours, norm=scale)
    figure.colorbar(mesh, label="states", pad=0.02).ax.set_frame_on(False)
    perfect = axes.plot([0, top], [0, top], "--", color=_INK, lw=1, label="a perfect estimate")
    keys = [*perfect, *[Patch(color=_ORANGE, label="overestimates")] * (not report.admissible)]
    axes.legend(handles=keys, frameon=False, loc="upper left")
    axes.set_ylim(-0.5, highest + 0.5)
    axes.yaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    return figure


def walk_figure(table: DistanceTable, steps: int) -> Figure:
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
    return figure


def path_figure(boards: Sequence[Board], moves: Sequence[str], puzzle: Puzzle, way: str) -> Figure:
    """The boards along a solution, with `moves` written in the convention `way`."""
    rows, cols = puzzle.size.rows, puzzle.size.cols
    across = min(len(boards), max(2, round(32 / (cols + 0.8))))
    wide, high, unit = cols + 0.8, rows + 1.2, 0.26  # a frame in tiles, and a tile in inches
    width, height = across * wide, ceil(len(boards) / across) * high
    figure = _figure(
        f"A shortest solution: {len(moves)} move{'s' * (len(moves) != 1)}",
        f"{puzzle}, moves {way}. Orange tiles have just moved; blue ones are home.",
        (max(8.0, width * unit + 2 * _MARGIN), height * unit + 0.3),
    )
    axes = figure.add_subplot(xlim=(0, width), ylim=(height, 0), aspect="equal", anchor="NW")
    axes.set_axis_off()
    for step, board in enumerate(boards):
        left, top = step % across * wide, step // across * high + 0.8
        caption = f"{step}: {moves[step - 1]}" if step else "start"
        axes.text(left + 0.05, top - 0.15, caption, size=8.5, color=_INK)
        for cell, tile in enumerate(board.cells):
            if not tile:
                continue
            moved = tile != boards[max(step - 1, 0)].cells[cell]
            fill = _ORANGE if moved else _BLUE if tile == puzzle.goal.cells[cell] else _PALE
            x, y = left + cell % cols + 0.5, top + cell // cols + 0.5
            corner = x - 0.34, y - 0.34
            shape = FancyBboxPatch(corner, 0.68, 0.68, "round,pad=0.12", fc=fill, lw=0)
            axes.add_artist(shape).set_in_layout(False)
            axes.text(x, y, str(tile), size=8.5, color=_INK if fill == _PALE else "white",
                      ha="center", va="center_baseline", in_layout=False)  # fmt: skip
    return figure


def audit_figure(comparison: Comparison, verdict: str, puzzle: Puzzle) -> Figure:
    fixed = " with the blank in the same cell" * (comparison.fixed_blank is not None)
    figure = _figure(
        f"Verdict on the shuffle: {verdict.replace('_', ' ')}",
        f"{puzzle}. {comparison.count:,} solvable, unsolved boards against a uniform deal{fixed}.",
        (9, 3.7),
    )
    grid = figure.add_gridspec(1, 2, width_ratios=(2, 1))
    name = "true distance" if comparison.distances else "Manhattan distance"
    axes = _axes(figure, name, "share of the boards", grid[0])
    if comparison.distances:
        (dealt, shares), label = comparison.distances, "uniform"
        width, places = 1, np.arange(len(dealt), dtype=float)
    else:
        (mean, variance), values = comparison.manhattan_moments, comparison.manhattans
        spread, label = sqrt(variance), "uniform (normal curve)"
        low, high = min(values.min(), int(mean - 4 * spread)), max(values.max(), mean + 4 * spread)
        width = 2 * ceil((high - low) / 120)  # even, since a deal may keep to one parity
        dealt, edges = np.histogram(values, np.arange(low, high + width + 1, width) - 0.5)
        places = edges[:-1] + width / 2
        shares = np.exp(-((places - mean) ** 2) / (2 * variance))
        shares *= min(width / (spread * sqrt(2 * pi)), 1)
    axes.bar(places, dealt / comparison.count, 0.82 * width, color=_BLUE, label="dealt")
    axes.plot(places, shares, ".-", color=_ORANGE, label=label)
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    axes.margins(y=0.16)  # room for the legend
    axes.set_ylim(bottom=0)
    axes.legend(frameon=False, loc="upper left", ncols=2)
    _draw_blanks(figure.add_subplot(grid[1]), comparison)
    return figure


def _draw_blanks(axes: Axes, comparison: Comparison) -> None:
    size = comparison.goal.size
    shares = comparison.blank_counts.reshape(size.rows, size.cols) / comparison.count
    axes.imshow(shares * size.cells, cmap=_BALANCE, vmin=0, vmax=2)
    axes.set(xticks=[], yticks=[], frame_on=False)
    axes.set_xlabel(f"the blank's cell: blue above the even\n{100 / size.cells:.3g}%, orange below")
    if max(size.rows, size.cols) <= 6:
        for (row, col), share in np.ndenumerate(shares):
            ink = "white" if abs(share * size.cells - 1) > 0.7 else _INK
            axes.text(col, row, f"{share:.0%}", ha="center", va="center", size=9, color=ink)


def _figure(title: str, subtitle: str, inches: tuple[float, float] = (8, 3.9)) -> Figure:
    """An empty figure, with `inches` of room below its titles."""
    lines = textwrap.wrap(subtitle, int(inches[0] * 14))
    width, height = inches[0], inches[1] + 0.45 + 0.17 * len(lines)
    figure = _Picture((width, height), dpi=120, facecolor="white")
    room = (0, 0, 1, inches[1] / height)
    figure.set_layout_engine("constrained", rect=room, w_pad=_MARGIN, h_pad=0.1)
    for text, down, size, colour in ((title, 0.13, 13, _INK), ("\n".join(lines), 0.42, 9, _GREY)):
        figure.text(_MARGIN / width, 1 - down / height, text, size=size, color=colour, va="top",
                    weight="bold" if text is title else "normal", parse_math=False)  # fmt: skip
    return figure


def _axes(figure: Figure, across: str, up: str, *place: object) -> Axes:
    axes: Axes = figure.add_subplot(*place, xlabel=across, ylabel=up, axisbelow=True)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(_GREY)
    axes.tick_params(which="both", length=0, colors=_GREY)
    axes.grid(axis="y", color=_PALE)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return axes


def _scope(table: DistanceTable) -> str:
    partial = f" Only part of the puzzle: the states within {table.depth_limit} moves of the goal."
    return f"{table.puzzle}." + partial * (table.depth_limit is not None)


def _mean_distance(table: DistanceTable) -> float:
    return float(np.average(range(len(table.layers)), weights=table.layers))
