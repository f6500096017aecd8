import sys
from collections import Counter

import pytest

import plain
import published
import slidedb
from shell import files, run
from slidedb.analysis import whole_space
from slidedb.dataset.read.memory import memory_table
from slidedb.notation.settings import Settings

pytest.importorskip("matplotlib")


def curves(figure):
    """The walk without undoing, and the walk with it."""
    return [list(line.get_ydata()) for line in figure.axes[0].lines[-2:]]


def words(figure):
    return " ".join(text.get_text().replace("\n", " ") for text in figure.texts)


def plain_means(goal, cols, metric, steps, undoing):
    truth, chances, means = plain.search(goal, cols, metric), {(None, goal): 1.0}, [0.0]
    for _ in range(steps):
        onward = Counter()
        for (before, cells), chance in chances.items():
            around = plain.neighbours(cells, cols, metric).values()
            choices = [other for other in around if undoing or other != before]
            onward.update({(cells, other): chance / len(choices) for other in choices})
        chances = onward
        means.append(sum(chance * truth[cells] for (_, cells), chance in chances.items()))
    return means


def test_the_histogram_shows_the_published_counts():
    bars = slidedb.plot("histogram").axes[0].patches
    assert [bar.get_height() for bar in bars] == published.layers("3x3")


def test_walks_reach_the_known_means():
    figure = slidedb.plot("walk", steps=100)
    assert [round(curves(figure)[1][steps], 1) for steps in (20, 50, 100)] == [6.6, 12.6, 18.2]
    assert figure.axes[0].lines[0].get_ydata()[0] == pytest.approx(21.9724, abs=1e-4)


@pytest.mark.parametrize("metric", ["single", "multi"])
def test_walks_match_their_twin_whether_exact_or_sampled(metric, monkeypatch):
    table = memory_table(Settings.of(None, "2 0 1/3 4 5", metric).puzzle())
    for undoing in (False, True):
        expected = plain_means((2, 0, 1, 3, 4, 5), 3, metric, 15, undoing)
        assert list(whole_space.reach(table, 15, undoing).means) == pytest.approx(expected)
        with monkeypatch.context() as patch:
            patch.setattr(whole_space, "fits_in_memory", lambda puzzle: False)
            sampled = whole_space.reach(table, 15, undoing)
        assert sampled.sampled
        assert list(sampled.means) == pytest.approx(expected, abs=0.3)


def test_a_depth_limit_is_stated_and_never_passed(built):
    dataset = built("4x4", max_depth=6)
    assert "Only part of the puzzle" in words(slidedb.plot("histogram", dataset=dataset))
    figure = slidedb.plot("walk", dataset=dataset)
    assert "Only part of the puzzle" in words(figure)
    assert len(figure.axes[0].lines) == 2  # the uniform mean is unknown
    assert curves(figure)[0] == pytest.approx(range(7), abs=0.1)


def test_overestimates_are_drawn_apart():
    report = slidedb.heuristic("manhattan", size="2x3", metric="multi")
    over, under = slidedb.plot("heuristic", report).axes[0].collections
    assert over.get_array().sum() == report.overestimates > 0
    assert under.get_array().sum() == 360 - report.overestimates


def test_a_path_shows_every_board():
    texts = [text.get_text() for text in slidedb.plot("path", "0 1/3 2").axes[0].texts]
    assert " ".join(texts) == "start 1 3 2 1: R 1 3 2 2: D 1 2 3"


@pytest.mark.parametrize("size", ["2x2", "4x4", "9x9"])
def test_an_audit_draws_every_board_and_needs_no_pyplot(size):
    result = slidedb.audit(slidedb.shuffle(size, seed=seed) for seed in range(50))
    figure = slidedb.plot("audit", result)
    assert sum(bar.get_height() for bar in figure.axes[0].patches) == pytest.approx(1)
    assert figure.canvas.manager is None


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["pie"], {}, "choose from histogram"),
        (["path"], {}, "needs a board"),
        (["histogram", "3x4"], {}, "takes no subject"),
        (["histogram"], {"output": "a.gif"}, r"\.png or \.svg"),
        (["histogram"], {"output": "absent/a.png"}, "cannot write"),
        (["walk"], {"steps": 0}, "1 or more"),
        (["audit"], {}, "result of `slidedb.audit"),
    ],
)
def test_bad_arguments(arguments, options, message):
    with pytest.raises(slidedb.InputError, match=message):
        slidedb.plot(*arguments, **options)


def test_without_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(slidedb.MissingExtraError, match="pip install matplotlib"):
        slidedb.plot("histogram")


def test_command(tmp_path):
    assert run("plot", "histogram", "--size", "2x3", cwd=tmp_path).stdout == "histogram.png\n"
    run("plot", "path", "1 2/0 3", "--moves", "tile", "--output", "path.svg", cwd=tmp_path)
    assert "no moves lead" in run("plot", "path", "2 1/3 0", cwd=tmp_path, status=2).stderr
    written = files(tmp_path)
    assert written.keys() == {"histogram.png", "path.svg"}
    assert written["histogram.png"].startswith(b"\x89PNG")
    assert b"1: L" in written["path.svg"]
