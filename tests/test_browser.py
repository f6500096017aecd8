"""What people do on the served page and the exported one, in Chromium."""

import base64
import re
import shutil

import pytest

import slidedb
from servers import explorer

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")

NEAR = "#board=1,2,3/4,5,6/0,7,8"


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def served():
    with explorer() as address:
        yield f"{address}/"


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    slidedb.export(path := tmp_path_factory.mktemp("export") / "play.html")
    return path.as_uri()


@pytest.fixture(params=["served", "exported"])
def url(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def page(browser):
    """It must load nothing from elsewhere, and log no error but the status of a refused board."""
    page, errors = browser.new_page(has_touch=True), []
    page.on("pageerror", errors.append)
    page.on(
        "console",
        lambda m: errors.append(m.text) if m.type == "error" and "400" not in m.text else None,
    )
    local = re.compile("http://127.0.0.1:|file:|data:")
    page.on("request", lambda request: local.match(request.url) or errors.append(request.url))
    expect.set_options(timeout=60_000)
    yield page
    page.close()
    assert errors == []


def tile(page, number):
    return page.locator(f"[data-tile='{number}']")


def says(page, text, where="#headline"):
    expect(page.locator(where)).to_contain_text(text)


def test_sliding_undo_and_the_address(page, url):
    page.goto(url + NEAR)
    says(page, "2 moves from")
    expect(tile(page, 7)).to_have_accessible_name(
        "Tile 7, row 3, column 2, slides left, leaves 1 to go, optimal"
    )
    expect(page.locator(".tile small:visible")).to_have_text(["3", "★ 1"])
    expect(page.locator("[data-here]")).to_have_attribute("data-here", "2")
    tile(page, 4).tap()
    says(page, "3 moves from")
    page.click("#undo")
    tile(page, 7).click()
    says(page, "1 move from")
    page.reload()
    says(page, "You have made 1 move", "#score")
    page.keyboard.press("ArrowLeft")
    says(page, "Solved")
    page.go_back()
    says(page, "1 move from")


def test_playing_unaided_and_then_seeing_par(page, url):
    page.goto(url + NEAR)
    page.check("#unaided")
    says(page, "unaided")
    expect(page.locator(".tile small:visible")).to_have_count(0)
    page.click("#hint")
    says(page, "Slide tile 7 left", "#message")
    for key in ("Left", "Down", "Up", "Left"):
        page.keyboard.press(f"Arrow{key}")
    says(page, "You have made 4 moves. Par is 2. Move 2 was the first one wasted.", "#score")


def test_dealing_and_a_solution_that_pauses_and_steps(page, url):
    page.goto(url)
    says(page, "8 moves from")
    page.fill("#distance", "6")
    page.get_by_text("Deal at distance").click()
    says(page, "6 moves from")
    page.click("#step")
    says(page, "5 moves from")
    page.clock.install()
    page.clock.pause_at(2e9)
    page.click("#play")
    says(page, "Pause", "#play")
    page.click("#play")
    page.clock.run_for(5000)
    says(page, "4 moves from")
    page.click("#play")
    says(page, "Pause", "#play")
    page.clock.run_for(5000)
    says(page, "Solved")


def test_the_two_islands_and_pasting(page, url):
    page.goto(url + NEAR)
    says(page, "2 moves from")
    page.click("#swap")
    tile(page, 7).click()
    tile(page, 8).click()
    says(page, "cannot be solved")
    expect(page.locator(".lost i")).to_be_visible()
    page.click("#fix")
    says(page, "2 moves from")
    page.click("#unreachable")
    says(page, "odd or even", "#detail")
    for text, result in (
        ("[[8,6,7],[2,5,4],[3,0,1]]", "31 moves"),
        ("Start:\n1 2 3\n4 5 6\n7 _ 8", "1 move"),
    ):
        page.fill("#pasted", text)
        page.get_by_text("Load").click()
        says(page, result)
    page.fill("#pasted", "<img src=x onerror=alert(1)>")
    page.get_by_text("Load").click()
    expect(page.locator("#message")).not_to_be_empty()
    expect(page.locator("img")).to_have_count(0)


def test_other_sizes_goals_and_metrics(page, served):
    page.goto(served + NEAR)
    says(page, "2 moves from")
    page.select_option("#metric", "multi")
    says(page, "1 move from")
    tile(page, 8).click()
    says(page, "Solved")
    page.select_option("#goal", "spiral")
    says(page, "cannot be solved")
    page.goto(f"{served}?board=1,2,3,4/5,6,7,8/9,10,0,11/13,14,15,12")
    says(page, "2 moves from")
    expect(page.locator("#histogram")).to_be_hidden()
    page.select_option("#size", "6x6")
    says(page, "not proven")


@pytest.mark.parametrize(
    ("goal", "cols"),
    [
        ("123456780", 3),
        pytest.param("213804765", 3, marks=pytest.mark.more),
        ("12345670", 4),
        ("73051624", 2),
    ],
)
def test_the_module_agrees_with_the_table_on_every_state(page, goal, cols, tmp_path):
    slidedb.export(tmp_path / "hints.mjs", (len(goal) // cols, cols), goal=goal)
    module = (
        "data:text/javascript;base64,"
        + base64.b64encode((tmp_path / "hints.mjs").read_bytes()).decode()
    )
    rows = (
        slidedb.build((len(goal) // cols, cols), goal=goal, data=tmp_path)
        .sql("FROM states")
        .to_pydict()
    )
    script = """async ([module, keys]) => {
        const { distance, hint, solve, deal, layers } = await import(module);
        const boards = keys.split(" ").map((key) => [...key].map(Number));
        const lost = boards[0].map((tile) => ({ 1: 2, 2: 1 })[tile] ?? tile);
        return [
            boards.map((cells) => `${distance(cells)}${hint(cells) ?? ""}`).join(" "),
            [distance(lost), hint(lost), solve(lost)],
            layers.map((_, moves) => distance(deal(moves)) - moves),
            distance(deal()),
        ];
    }"""
    answers, lost, misses, dealt = page.evaluate(script, [module, " ".join(rows["board"])])
    assert answers.split() == [
        f"{d}{m or ''}" for d, m in zip(rows["distance"], rows["parent_move"], strict=True)
    ]
    assert (lost, set(misses), dealt > 0) == ([None] * 3, {0}, True)
