"""The reports in headless Chromium. Run them with `pytest -m browser`."""

import shutil

import pytest

from tests.present.marked_up import NAME, NOTE, TAGS

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "These tests need chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic", "--disable-gpu"])


@pytest.fixture(scope="module")
def reports(explanation, comparison, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    explanation.to_html(folder / "explanation.html")
    comparison.to_html(folder / "comparison.html")
    return folder


@pytest.fixture(params=["explanation", "comparison"])
def address(reports, request):
    return (reports / f"{request.param}.html").as_uri()


@pytest.fixture
def tab(browser):
    # Without the page's own policy, which would hide a fetch by blocking it.
    with browser.new_context(offline=True, bypass_csp=True) as context:
        yield context.new_page()


@pytest.fixture
def page(tab, address):
    tab.goto(address)
    return tab


def test_nothing_is_fetched(tab, address):
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    tab.goto(address, wait_until="networkidle")
    assert [url for url in asked if not url.startswith("data:")] == [address]


def test_pictures_decode_under_the_pages_policy_and_are_not_blank(browser, address):
    with browser.new_context(offline=True) as context:
        page, complaints = context.new_page(), []
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(address)
        assert complaints == []
        coloured = page.locator("figure img").evaluate_all("""all => Promise.all(all.map(async image => {
            await image.decode();
            const canvas = new OffscreenCanvas(400, 300).getContext("2d");
            canvas.drawImage(image, 0, 0, 400, 300);
            const bytes = canvas.getImageData(0, 0, 400, 300).data;
            return bytes.filter((red, i) => i % 4 == 0 && Math.abs(red - bytes[i + 2]) > 40).length;
        }))""")
    assert len(coloured) >= 3 and min(coloured) > 20


def test_fractions_are_stacked(page):
    fraction = page.locator("mfrac").first
    top, bottom = (fraction.locator("> *").nth(place).bounding_box() for place in (0, 1))
    assert top["height"] > 0 and top["y"] + top["height"] <= bottom["y"]
    assert top["x"] + top["width"] / 2 == pytest.approx(bottom["x"] + bottom["width"] / 2, abs=1)


def test_markup_shows_as_text(tab, reports, comparison):
    for name, texts in {
        "explanation": [NOTE.replace("`", ""), "<u>Us</u>"],
        "comparison": [NAME, comparison.disagreements[0].query, '"<s>one</s>"'],
    }.items():
        tab.goto((reports / f"{name}.html").as_uri())
        assert [text for text in texts if text not in tab.inner_text("body")] == []
        assert tab.locator(TAGS).count() == 0


def test_a_phone_shows_what_follows_first_and_does_not_scroll_sideways(page):
    page.set_viewport_size({"width": 320, "height": 640})
    page.locator("details").evaluate_all("all => all.forEach(item => item.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.get_by_role("heading", name="What follows").bounding_box()["y"] < 400


@pytest.mark.parametrize(
    ("media", "scheme", "is_dark"),
    [("screen", "light", False), ("screen", "dark", True), ("print", "dark", False)],
)
def test_text_stands_out(page, media, scheme, is_dark):
    def luminance(selector, part):
        colour = page.locator(selector).first.evaluate(f"item => getComputedStyle(item).{part}")
        shares = [(int(item) / 255) ** 2.2 for item in colour.strip("rgb()").split(",")]
        return 0.05 + 0.2126 * shares[0] + 0.7152 * shares[1] + 0.0722 * shares[2]

    page.emulate_media(media=media, color_scheme=scheme)
    for paper in (luminance(item, "backgroundColor") for item in ("body", ".lead")):
        assert (paper < 0.5) is is_dark
        for ink in (luminance(item, "color") for item in ("li", "math", "figcaption", ".badge")):
            assert max(ink / paper, paper / ink) >= 4.5


def test_arguments_open_on_a_click_and_in_print(page):
    def shown():
        return page.locator("details ol").evaluate_all("all => all.map(item => item.checkVisibility())")

    assert not any(shown())
    page.locator("summary").first.click()
    assert shown()[0] and not any(shown()[1:])
    page.emulate_media(media="print")
    assert all(shown())
