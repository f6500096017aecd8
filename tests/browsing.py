"""What a player sees and does on the explorer's page, for the tests in a browser."""

import re

from playwright.sync_api import expect

WAYS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}


def link(board, goal="last", metric="", rules=""):
    address = f"board={board}&goal={goal}&metric={metric}&rules={rules}"
    return "#" + address.replace(" ", ",").replace("#", "%23")


def piece(page, mark):
    return page.locator(f"#board [data-tile='{mark}']")


def says(page, text, where="#headline"):
    expect(page.locator(where)).to_contain_text(text)


def is_at(page, distance):
    text = f"{distance} move{'s' * (distance > 1)} from the goal" if distance else "Solved"
    expect(page.locator("#headline")).to_have_text(text)


def paste(page, text, rules=None, goal=""):
    if rules:
        page.select_option("#rules", rules)
        page.fill("#pasted-goal", goal)
    page.fill("#pasted", text)
    page.press("#pasted", "Enter")


def deal_at(page, distance):
    page.press("#distance", "ControlOrMeta+a")  # in Firefox, `fill` adds to what a number box has
    page.keyboard.type(str(distance))
    page.keyboard.press("Enter")


def hinted_ways(page):
    """From words such as "Slide block G down 2, then left.", a way for each cell."""
    says(page, "Slide", "#message")
    runs = re.findall(r"\b(up|down|left|right)\b ?(\d*)", page.inner_text("#message"))
    return [way for way, count in runs for _ in range(int(count or 1))]


def trail(page, element, ways):
    """The points on the screen that take a piece along these ways, from its first cell."""
    x, y, cell = element.evaluate(
        """(piece) => {
            const board = piece.parentNode;
            const cols = Number(board.style.getPropertyValue("--cols"));
            const [cell, box] = [board.clientWidth / cols, board.getBoundingClientRect()];
            const [row, col] = [Math.floor(piece.dataset.cell / cols), piece.dataset.cell % cols];
            const inside = (start, at) => start + board.clientLeft + (at + 0.5) * cell;
            return [inside(box.x, col), inside(box.y, row), cell];
        }"""
    )
    points = [(x, y)]
    for right, down in map(WAYS.get, ways):
        points.append((points[-1][0] + right * cell, points[-1][1] + down * cell))
    return points


def drag(page, element, *ways):
    first, *rest = trail(page, element, ways)
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point)
    page.mouse.up()


def touch(page, *fingers):
    """Each finger is a list of points. Only Chromium takes these events."""
    screen = page.context.new_cdp_session(page)
    for at, points in enumerate(zip(*fingers, strict=True)):
        held = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(points)]
        kind = "touchMove" if at else "touchStart"
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": held})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def swipe(page, element, *ways):
    touch(page, trail(page, element, ways))


def is_on_screen(page, selector):
    """All of it, with none of its text cut off."""
    return page.locator(selector).evaluate(
        """(element) => {
            const { top, left, bottom, right } = element.getBoundingClientRect();
            const isWhole = element.scrollHeight <= element.clientHeight + 4;
            return isWhole && top >= 0 && left >= 0 && bottom <= innerHeight && right <= innerWidth;
        }"""
    )


def hold(page, pattern):
    """Such requests wait in the list that is returned, until the test lets them go on."""
    held = []
    page.route(re.compile(pattern), lambda route: held.append(route))
    return held


def requests_to(page, pattern="/api/"):
    made = []
    page.on("request", lambda request: pattern in request.url and made.append(request))
    return made
