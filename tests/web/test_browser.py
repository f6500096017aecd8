"""What people do on the served page and the exported one, in Chromium and in Firefox."""

import re
import shutil
from functools import cache

import pytest
from playwright.sync_api import expect, sync_playwright

import plain_blocks
import plain_tiles
import slidedb
from browsing import (
    deal_at,
    drag,
    hinted_ways,
    hold,
    is_at,
    is_on_screen,
    link,
    paste,
    piece,
    requests_to,
    says,
    swipe,
    touch,
    trail,
)
from servers import explorer

more = pytest.mark.more
DESKTOP, PHONE = {"width": 1120, "height": 700}, {"width": 390, "height": 720}
NEAR = "#board=1,2,3/4,5,6/0,7,8"
KLOTSKI = "BAAC/BAAC/DFFE/DGHE/I..J"
TRAFFIC = "AA...O/P..Q.O/PXXQ.O/P..Q../B...CC/B.RRR."
KINDS = {  # each with its distance
    "classic": ({"board": "4 1 3/0 2 6/7 5 8"}, 5),
    "runs": ({"board": "0 1 2/4 5 3/7 8 6", "metric": "multi"}, 2),
    "colours": ({"board": "0 1 1/1 2 2/3 3 2", "goal": "1 1 1/2 2 2/3 3 0"}, 4),
    "blanks": ({"board": "1 2 3/0 4 5/0 7 6", "goal": "1 2 3/4 5 6/7 0 0"}, 4),
    "wall": ({"board": "1 2 3/0 # 5/4 6 7"}, 3),
    "blocks": ({"board": "FFBC/GDBC/HDE./AAEI/AA.J", "rules": "blocks"}, 5),
    "bent": ({"board": "AAB./A.B./...#", "goal": "..../.AA./.A..", "rules": "blocks"}, 2),
    "cars": ({"board": TRAFFIC, "rules": "cars"}, 8),
}


@pytest.fixture(scope="module")
def driver():
    with sync_playwright() as started:
        yield started


@pytest.fixture(
    scope="module", params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)]
)
def browser(request, driver):
    name = request.param
    program = shutil.which(name) or shutil.which(f"{name}-esr")
    if not program:
        pytest.skip(f"{name} is not installed")
    channel = "moz-firefox" if name == "firefox" else None  # a stock build, not Playwright's own
    with getattr(driver, name).launch(executable_path=program, channel=channel) as launched:
        yield launched


@pytest.fixture(scope="module")
def served():
    with explorer() as address:
        yield f"{address}/"


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    @cache
    def export(*size, **puzzle):
        slidedb.export(path := tmp_path_factory.mktemp("export") / "play.html", *size, **puzzle)
        return path.as_uri()

    return export


@pytest.fixture(params=["served", pytest.param("exported", marks=more)])
def url(request, exported):
    return exported() if request.param == "exported" else request.getfixturevalue("served")


@pytest.fixture
def page(browser):
    """It must load nothing from elsewhere, and log no error but that of a failed request."""
    is_chromium = browser.browser_type.name == "chromium"
    motion = {"has_touch": True, "reduced_motion": "reduce"} if is_chromium else {}
    page, errors = browser.new_page(viewport=DESKTOP, **motion), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on(
        "console",
        lambda line: line.type != "error" or "to load" in line.text or errors.append(line.text),
    )
    local = re.compile("http://127.0.0.1:|file:|data:")
    page.on("request", lambda request: local.match(request.url) or errors.append(request.url))
    expect.set_options(timeout=60_000)
    yield page
    page.close()
    assert errors == []


@pytest.fixture
def touchscreen(page, browser):
    if browser.browser_type.name != "chromium":
        pytest.skip("only Chromium can be touched from outside")
    page.set_viewport_size(PHONE)


def play_by_hints(page, distance, means):
    for left in range(distance, 0, -1):
        is_at(page, left)
        page.keyboard.press("?") if means == "keys" else page.click("#hint")
        ways = hinted_ways(page)
        if means != "keys":
            {"mouse": drag, "finger": swipe}[means](page, page.locator(".piece.hinted"), *ways)
            continue
        is_run = "metric=multi" in page.url
        goal = page.locator(".piece.hinted").element_handle()
        start = goal.get_attribute("data-cell")
        for way in ways:
            page.keyboard.press(f"Arrow{way.title()}")
        while is_run and goal.get_attribute("data-cell") == start:
            page.keyboard.press(f"Arrow{ways[0].title()}")
    is_at(page, 0)
    says(page, f"You have made {distance} moves. Par is {distance}. You took", "#score")


@pytest.mark.parametrize(
    ("means", "screen"),
    [
        ("mouse", DESKTOP),
        pytest.param("finger", PHONE, marks=more),
        pytest.param("keys", DESKTOP, marks=more),
        pytest.param("keys", PHONE, marks=pytest.mark.slow),
        pytest.param("mouse", PHONE, marks=pytest.mark.slow),
    ],
    ids=lambda value: value["width"] if isinstance(value, dict) else value,
)
def test_hints_lead_to_the_goal_in_the_distance_first_shown(request, page, served, means, screen):
    if means == "finger":
        request.getfixturevalue("touchscreen")
    page.set_viewport_size(screen)
    for puzzle, distance in KINDS.values():
        page.goto(served + link(**puzzle))
        play_by_hints(page, distance, means)


@more
def test_an_exported_page_opens_with_its_board_and_plays_it(page, exported):
    page.set_viewport_size(PHONE)
    for puzzle, distance in map(KINDS.get, ["runs", "blanks", "wall", "blocks", "cars"]):
        page.goto(exported(**puzzle))
        play_by_hints(page, distance, "keys")
        paste(page, puzzle["board"].replace("/", "\n"))
        is_at(page, distance)
        deal_at(page, 1)
        is_at(page, 1)


@more
def test_an_exported_4x4_never_calls_its_hints_optimal(page, exported):
    page.clock.install()
    page.goto(exported("4x4") + link(slidedb.shuffle("4x4", seed=1)))
    says(page, "not proven")
    page.click("#hint")
    says(page, "not proven best", "#message")
    expect(page.locator("#board .optimal")).to_have_count(0)
    page.click("#play")
    says(page, "Pause", "#play")
    page.clock.run_for(60_000)
    is_at(page, 0)
    assert "Par" not in page.inner_text("#score")
    page.click("#unreachable")
    says(page, "cannot be solved")


def test_the_pages_rules_are_those_of_the_twins(page, served):
    cases, expected = [], []
    for seed in range(40):
        board, _, cols, rules, metric = plain_blocks.random_puzzle(seed)
        cases.append([plain_blocks.printed(board, cols), rules, metric])
        around = plain_blocks.neighbours(board, cols, rules, metric)
        expected.append({name: plain_blocks.printed(to, cols) for name, to in around.items()})
        goal, cols, metric = plain_tiles.random_puzzle(seed)
        board = next(iter(plain_tiles.arrangements(goal)))
        cases.append([plain_tiles.printed(board, cols), "tiles", metric])
        around = plain_tiles.neighbours(board, cols, metric)
        expected.append({name: plain_tiles.printed(to, cols) for name, to in around.items()})
    page.goto(served + NEAR)
    script = """async (cases) => {
        const { Board } = await import(new URL("page/rules.js", location));
        const pairs = (moves) => moves.map(({ name, board }) => [name, String(board)]);
        return cases.map(([text, rules, metric]) => pairs(Board.parse(text, rules).moves(metric)));
    }"""
    assert list(map(dict, page.evaluate(script, cases))) == expected


def test_sliding_undo_and_the_address(page, url):
    page.goto(url + NEAR)
    is_at(page, 2)
    expect(piece(page, 7)).to_have_accessible_name(
        "Tile 7, row 3, column 2, slides left, leaves 1 to go, optimal"
    )
    expect(page.locator(".piece small:visible")).to_have_text(["3", "★ 1"])
    expect(page.locator("[data-here]")).to_have_attribute("data-here", "2")
    piece(page, 4).click()
    is_at(page, 3)
    page.click("#undo")
    piece(page, 7).click()
    is_at(page, 1)
    assert page.url.endswith("#board=1,2,3/4,5,6/7,0,8&goal=last&metric=single")
    page.reload()
    says(page, "You have made 1 move. Par is 2. None was wasted.", "#score")
    page.keyboard.press("ArrowLeft")
    is_at(page, 0)
    page.go_back()
    is_at(page, 1)


@more
def test_each_move_of_a_block_shows_its_distance_and_the_link_keeps_the_rules(page, served):
    page.goto(served)
    page.select_option("#puzzle", "Klotski")
    is_at(page, 81)
    labels = page.locator("#destinations button")
    shown = {
        label.get_attribute("data-move"): int(label.inner_text().split()[-1])
        for label in labels.all()
    }
    position = slidedb.explore(KLOTSKI, rules="blocks")
    assert shown == {move.move: move.distance for move in position.moves}
    says(page, "11,926", "#lost-count")
    piece(page, "G").click()
    expect(labels).to_have_count(2)
    page.click("[data-move='G:D']")
    is_at(page, 80)
    address = page.url
    page.goto("about:blank")
    page.goto(address)
    is_at(page, 80)
    deal_at(page, 3)
    is_at(page, 3)
    page.click("#play")
    is_at(page, 0)
    page.click("#unreachable")
    says(page, "cannot be solved")


@more
def test_every_puzzle_in_the_picker_can_be_won(page, served):
    page.goto(served + NEAR)
    for name in page.locator("#puzzle optgroup:not([label=Classic]) option").all_text_contents():
        page.select_option("#puzzle", name)
        says(page, "moves from the goal")
        expect(page.locator("#goal-board .piece").first).to_be_visible()
        expect(page.locator("#puzzle")).to_have_value(name)


@more
def test_a_pasted_board_has_its_rules_and_goal(page, served):
    page.goto(served + NEAR)
    is_at(page, 2)
    paste(page, KLOTSKI)
    says(page, "blocks", "#message")
    is_at(page, 2)
    paste(page, "^11^\nv11v\n^<>^\nv22v\n2..2", "blocks")
    is_at(page, 81)
    expect(page.locator("#board .piece")).to_have_count(10)
    paste(page, "AABB/AACC/DE../FGHH/FGII", "blocks", "..../..../..../AA../AA..")
    is_at(page, 59)
    paste(page, "60 IBBxooIooLDDJAALooJoKEEMFFKooMGGHHHM 2332", "cars")
    is_at(page, 60)
    expect(page.locator("#board .wall")).to_have_count(1)
    paste(page, "Start: 3 2 1/3 2 1/0 2 1\nGoal: 1 1 1/2 2 2/3 3 0", "tiles")
    is_at(page, 14)
    paste(page, "1 1 1/2 2 2/3 0 3")
    is_at(page, 1)
    says(page, "Goal: as shown. A move is one tile.", "#message")
    paste(page, "Goal: 012345678\nStart: 867254301")
    is_at(page, 27)


def test_a_designer_sees_the_par_change(page, served):
    def has_par_of(board):
        says(page, f"Par is {slidedb.solve(board, rules='cars').distance}")
        assert f"board={board.replace('#', '%23')}&" in page.url

    page.goto(served + link("..../XX.A/...A/....", rules="cars"))
    is_at(page, 2)
    page.click("#design")
    page.click("[data-shape='1x2']")
    has_par_of("BB../XX.A/...A/....")
    drag(page, piece(page, "B"), "down", "down", "down", "right", "right")
    has_par_of("..../XX.A/...A/..BB")
    page.click("[data-wall]")
    page.keyboard.press("ArrowDown")  # over X
    has_par_of("..../XX.A/#..A/..BB")
    page.click("[data-shape='1x3']")
    page.keyboard.press("ArrowRight")
    says(page, "Par is 3")
    drag(page, piece(page, "#"), "up", "right", "right")
    says(page, "No par")
    says(page, "wall keeps the target car", "#message")
    page.click("#undo")
    drag(page, piece(page, "#"), "down", "right")
    says(page, "cannot be won")
    drag(page, piece(page, "#"), "right")
    says(page, "does not fit", "#message")
    page.click("#undo")
    page.keyboard.press("x")
    page.click("#remove")
    says(page, "X must stay", "#message")
    page.keyboard.press("a")
    page.keyboard.press("Delete")
    has_par_of(".CCC/XX../#.../..BB")
    page.click("#design")
    piece(page, "X").click()
    page.click("[data-move='X:RR']")
    is_at(page, 0)


@more
def test_a_second_large_block_does_not_unsettle_the_goal(page, served):
    page.goto(served + link(".AA./.AA./..../..../....", rules="blocks"))
    is_at(page, 1)
    page.click("#design")
    page.click("[data-shape='2x2']")
    says(page, "Par is 3")


def test_an_unaided_game_outlives_a_reload_and_is_scored_honestly(page, url):
    page.goto(url + NEAR)
    is_at(page, 2)
    page.check("#unaided")
    page.click("#hint")
    says(page, "Slide tile 7 left", "#message")
    page.reload()
    says(page, "unaided")
    expect(page.locator(".piece small:visible, [data-here]")).to_have_count(0)
    for key in ("Left", "Down", "Up", "Left"):
        page.keyboard.press(f"Arrow{key}")
    score = "You have made 4 moves. Par is 2. Move 2 was the first one wasted. You took 1 hint."
    says(page, score, "#score")
    paste(page, "123456078")
    says(page, "unaided")
    page.click("#play")
    is_at(page, 0)
    expect(page.locator("#score")).to_have_text(
        "You have made 0 moves, and the solver 2. Par is 2."
    )
    page.click("#restart")
    expect(page.locator("#board")).to_be_focused()
    page.go_back()
    page.go_back()  # to before the solver was asked
    says(page, "unaided")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    says(page, "You have made 2 moves. Par is 2. The solver showed you the way.", "#score")


@more
def test_dealing_and_a_solution_that_pauses_and_steps(page, url):
    page.goto(url)
    is_at(page, 8)
    deal_at(page, 6)
    is_at(page, 6)
    page.click("#step")
    is_at(page, 5)
    page.clock.install()
    page.clock.pause_at(2e9)
    page.click("#play")
    says(page, "Pause", "#play")
    page.click("#play")
    page.clock.run_for(5000)
    is_at(page, 4)
    page.click("#play")
    says(page, "Pause", "#play")
    page.clock.run_for(5000)
    is_at(page, 0)


@more
def test_the_two_islands_and_pasting(page, url):
    page.goto(url + NEAR)
    is_at(page, 2)
    page.click("#swap")
    piece(page, 7).click()
    piece(page, 8).click()
    says(page, "cannot be solved")
    expect(page.locator(".lost i")).to_be_visible()
    page.click("#fix")
    is_at(page, 2)
    page.click("#unreachable")
    says(page, "An inversion is a pair", "#why")
    says(page, "odd or even", "#why")
    paste(page, "<img src=x onerror=alert(1)>")
    expect(page.locator("#message")).not_to_be_empty()
    expect(page.locator("img")).to_have_count(0)


@more
def test_links_of_earlier_releases_and_other_goals(page, served):
    page.goto(served + NEAR + "&goal=last&metric=multi")
    is_at(page, 1)
    page.select_option("#goal", "spiral")
    says(page, "cannot be solved")
    page.goto(f"{served}?board=1,2,3,4,5,6,0,7&size=2x4")
    is_at(page, 1)
    paste(page, "1 2 3 4 5 0 6 7")  # a flat board takes the present size
    is_at(page, 2)


@more
def test_a_long_playback_makes_no_request_and_few_history_writes(page, served):
    page.goto(served + link(slidedb.shuffle("6x6", seed=1)))
    says(page, "not proven")
    page.clock.install()
    page.clock.pause_at(2e9)
    page.click("#play")
    says(page, "Pause", "#play")
    before = int(re.search(r"\d+", page.inner_text("#headline"))[0])
    page.evaluate("""() => {
        const write = history.replaceState.bind(history);
        window.writes = 0;
        history.replaceState = (...values) => write(...values, window.writes++);
    }""")
    asked = requests_to(page)
    page.clock.run_for(20_000)
    after = int(re.search(r"\d+", page.inner_text("#headline"))[0])
    assert (asked, before - after > 150, page.evaluate("writes") <= 70) == ([], True, True)
    page.click("#hint")
    says(page, "Slide tile", "#message")
    page.clock.run_for(500)
    score = page.inner_text("#score")
    page.reload()
    expect(page.locator("#score")).to_have_text(score)


@pytest.mark.slow
def test_a_long_playback_in_real_time_ends_at_the_address_of_the_goal(page, served):
    page.goto(served + link(slidedb.shuffle("6x6", seed=1)))
    page.click("#play")
    expect(page).to_have_url(re.compile("board=1,2,3,4,5,6/.*,35,0&"), timeout=180_000)
    is_at(page, 0)


def test_a_new_game_gives_up_old_questions_and_shows_none_of_their_numbers(page, served):
    page.goto(served + NEAR)
    says(page, "to 31", "#bars-caption")
    held = hold(page, "/api/(sample|shuffle.*5x5)")
    page.select_option("#puzzle", "5x5")
    says(page, "Dealing")
    expect(
        page.locator("#histogram, #goal-board, .piece small").filter(visible=True)
    ).to_have_count(0)
    page.select_option("#puzzle", "2x3")
    says(page, "to 21", "#bars-caption")
    deal_at(page, 20)
    says(page, "Dealing")
    page.select_option("#puzzle", "Three colours")
    page.keyboard.press("ArrowLeft")
    says(page, "You have made 1 move", "#score")
    address = page.url
    for route in held:
        route.continue_()
    page.click("#hint")
    says(page, "Slide the marked tile", "#message")
    assert (len(held), page.url) == (2, address)


def test_with_the_server_gone_no_old_number_stays(page, served):
    page.goto(served + NEAR)
    is_at(page, 2)
    page.route(re.compile("/api/"), lambda route: route.abort())
    page.keyboard.press("ArrowDown")
    is_at(page, 3)  # the last reply had this one
    page.keyboard.press("ArrowDown")
    says(page, "No answer")
    says(page, "does not answer", "#message")
    expect(page.locator(".piece small:visible, [data-here]")).to_have_count(0)
    page.select_option("#puzzle", "5x5")
    expect(page.locator("#puzzle")).to_have_value("3x3")
    says(page, "does not answer", "#message")
    page.unroute_all()
    page.click("#hint")
    is_at(page, 4)


@more
def test_a_new_game_starts_clean_and_the_arrows_play_it(page, served):
    page.goto(served + link("1 2/0 3", goal="1 2/3 0"))
    says(page, "to 6", "#bars-caption")
    page.click("#swap")
    page.focus("#puzzle")
    page.select_option("#puzzle", "4x4")
    expect(page.locator("#board .piece")).to_have_count(15)
    expect(page.locator("#swap")).to_have_attribute("aria-pressed", "false")
    deal_at(page, 12)
    is_at(page, 12)
    paste(page, "1 2 3/4 5 6/0 8 7", "tiles", "1 2 3/4 5 6/8 7 0")
    is_at(page, 2)
    page.focus("#puzzle")
    page.keyboard.press("ArrowLeft")
    is_at(page, 1)
    paste(page, "8 6 7/2 5 4/3 0 1")
    is_at(page, 31)


@more
def test_a_run_is_one_move_by_any_means_and_has_stars(page, served):
    for push in (
        lambda: [page.keyboard.press("ArrowLeft") for _ in range(2)],
        lambda: [piece(page, tile).click() for tile in (7, 8)],
        lambda: piece(page, 8).click(),
        lambda: drag(page, piece(page, 8), "left"),
    ):
        page.goto(served + NEAR + "&metric=multi")
        is_at(page, 1)
        push()
        says(page, "You have made 1 move. Par is 1. None was wasted.", "#score")
    page.goto(served + link("1 2 3 4/5 6 7 8/0 9 10 11/13 14 15 12", metric="multi"))
    is_at(page, 2)
    expect(page.locator(".piece.optimal")).to_have_text(["11★ 1"])


@more
def test_a_pinch_or_a_scroll_moves_nothing(page, touchscreen, url):
    page.goto(url + link("1 2 3/4 0 5/7 8 6"))
    is_at(page, 2)
    for tile in (7, 4, 2):  # it cannot move, or not along the finger's way
        x, y = trail(page, piece(page, tile), [])[0]
        page.evaluate("scrollTo(0, 0)")
        touch(page, [(x, y - 15 * step) for step in range(7)])
        page.wait_for_function("() => scrollY > 0")
        page.reload()
        page.evaluate("scrollTo(0, 0)")
    touch(page, trail(page, piece(page, 2), ["down"] * 3))  # far past where the tile can go
    touch(page, trail(page, piece(page, 4), ["right"]), trail(page, piece(page, 3), ["left"]))
    swipe(page, piece(page, 5), "left")
    says(page, "You have made 1 move. Par is 2. None", "#score")


@more
@pytest.mark.parametrize("screen", [(390, 720), (667, 375), (320, 568)], ids=str)
def test_the_board_its_status_and_a_message_are_seen_together(page, served, screen):
    def is_all_seen():
        parts = ["#board", "[role=status]", "#message", "#goal-board", "header"]
        assert [part for part in parts if not is_on_screen(page, part)] == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.set_viewport_size(dict(zip(["width", "height"], screen, strict=True)))
    page.goto(served + NEAR)
    is_at(page, 2)
    place = page.locator("#board").bounding_box()
    page.click("#hint")
    for key in ("Down", "Up"):
        page.keyboard.press(f"Arrow{key}")
    says(page, "first one wasted", "#score")
    is_all_seen()
    deal_at(page, 99)
    says(page, "31", "#message")
    is_all_seen()
    page.click("#unreachable")
    says(page, "cannot be solved")
    is_all_seen()
    assert page.locator("#board").bounding_box() == place
    paste(page, str(slidedb.shuffle("10x10", seed=1)))
    says(page, "not proven")
    page.click("#hint")
    says(page, "Slide tile", "#message")
    is_all_seen()
    page.click("#enlarge-goal")
    assert is_on_screen(page, "dialog .goal")


@more
def test_the_exported_page_reads_the_served_board_or_refuses(page, exported):
    page.goto(exported() + NEAR)
    is_at(page, 2)
    for text in (
        "8-6-7-2-5-4-3-0-1",
        "[[8,6,7],[2,5,4],[3,0,1]]",
        "Start:\n1 2 3\n4 5 6\n7 _ 8",
        "board = np.array([[1, 2, 3], [4, -1, 6], [7, 5, 8]])",
        "123 456 078",
        "1 2 3 4 9 5 7 8 6",
        "413/026/758",
        "s0 = {{1,2,3},{4,5,6},{0,7,8}}",
        "+---+---+---+\n| 1 | 2 | 3 |\n| 4 | e | 6 |\n| 7 | 5 | 8 |\n+---+---+---+",
        "# near the goal\n1 2 3/4 5 0/7 8 6  # 1 move: D",
    ):
        paste(page, text)
        expect(page).to_have_url(re.compile(re.escape(link(slidedb.parse_board(text))[:24])))
    paste(page, "Start: 1 2 3/4 5 6/7 0 8\nGoal: 1 2 3/4 5 6/7 8 0")
    is_at(page, 1)
    for text, cause in (
        ("Start: 1 2 3/4 5 6/0 7 8\nGoal: 0 1 2/3 4 5/6 7 8", "only to the goal that it shows"),
        ("1 2 3 4/5 6 7/8 0", "3 rows of 3"),
        ("1 2 3/4 5 6/7 8 8", "8"),
        ("1 2 3/4 5 6/7 0 q", "neither a tile"),
        ("123456780\n123456708", "3 rows of 3"),
    ):
        paste(page, text)
        says(page, cause, "#message")
        is_at(page, 1)
    page.goto(exported() + link("1 0 2/3 4 5/6 7 8", goal="first"))
    says(page, "not to first", "#message")
    page.goto(exported("2x3"))
    for text in ("1,2;3,4;0,5", "1 2, 3 4, 0 5"):  # the service reads these as 3x2
        paste(page, "1,2,3;4,0,5")
        says(page, "Goal: blank last", "#message")
        paste(page, text)
        says(page, "2 rows of 3", "#message")


@more
def test_errors_give_advice_that_a_player_can_take(page, served):
    page.goto(served + link("1 2 3 4/5 6 7 8/9 10 11 12/13 14 0 15"))
    is_at(page, 1)
    for attempt in (
        lambda: deal_at(page, 81),
        lambda: paste(page, "1 2 3 4 5 0"),
        lambda: paste(page, "AB/..", "blocks"),
    ):
        attempt()
        expect(page.locator("#message.error")).not_to_be_empty()
        assert not re.search("=|`|--|slidedb", page.inner_text("#message"))
