import shutil

import pytest
from fake_verifier import MARKUP, FakeVerifier, make_index, serving

pytest.importorskip("fastapi", reason='serving needs pip install ".[serve]"')
pytest.importorskip("playwright", reason="playwright is not installed")

from playwright.sync_api import expect, sync_playwright

from factkit.display.verdict_page import render_report
from factkit.server.app import create_app

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def verifier(tmp_path_factory):
    return FakeVerifier(make_index(tmp_path_factory.mktemp("browser")), model_name=MARKUP)


@pytest.fixture(scope="module")
def url(verifier):
    with serving(create_app(verifier)) as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, url):
    """A phone's screen. It fails the test on a script error, a policy violation or a foreign request."""
    problems = []
    page = browser.new_page(viewport={"width": 320, "height": 640})
    page.on("pageerror", problems.append)
    page.on("console", lambda message: "Content Security" in message.text and problems.append(message.text))
    page.on("request", lambda request: request.url.startswith((url, "file:")) or problems.append(request.url))
    yield page
    page.close()
    assert not problems


def check(page, claim):
    page.get_by_label("Claim", exact=True).fill(claim)
    page.keyboard.press("Enter")


def assert_markup_is_text_and_fits(page):
    expect(page.locator("mark").first).to_have_text(f"quokka {MARKUP}")
    expect(page.locator("h2").first).to_contain_text(MARKUP)
    expect(page.locator(".place").first).to_contain_text(f"{MARKUP}.md")
    assert page.locator("img, article script").count() == 0
    assert page.evaluate("window.ran") is None
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_person_types_a_claim_and_reads_the_evidence(page, url, verifier):
    page.goto(url)
    check(page, "Refunds take 30 days")
    expect(page.locator("mark")).to_have_text("Refunds take 30 days.")
    expect(page.locator("blockquote")).to_contain_text("Cash is never paid out.")
    expect(page.get_by_role("status")).to_have_text("SUPPORTS")

    page.get_by_label("Claim", exact=True).fill("It opens on Sundays")
    page.get_by_label("sentence by sentence").check()
    page.get_by_role("button", name="Check").click()
    expect(page.get_by_role("article")).to_contain_text("Sources disagree")
    assert verifier.calls[-1] == (["It opens on Sundays"], True, 0.0)


def test_waiting_is_shown_and_a_second_enter_sends_nothing(page, url, verifier):
    page.goto(url)
    earlier = len(verifier.calls)
    verifier.proceed.clear()
    try:
        check(page, "Refunds")
        expect(page.get_by_role("status")).to_have_text("Checking…")
        page.keyboard.press("Enter")
    finally:
        verifier.proceed.set()
    expect(page.get_by_role("article")).to_be_visible()
    check(page, "Sundays")  # Answered after anything that the second Enter might have queued.
    expect(page.locator("h2")).to_have_text("Sundays")
    assert len(verifier.calls) == earlier + 2


def test_errors_are_shown_and_then_cleared(page, url):
    page.goto(url)
    check(page, "a" * 10_001)
    expect(page.get_by_role("alert")).to_contain_text("over the limit of 10,000 characters")
    page.route("**/cards", lambda route: route.abort(), times=1)
    check(page, "Refunds")
    expect(page.get_by_role("alert")).to_contain_text("the server did not answer")
    check(page, "Refunds")
    expect(page.get_by_role("article")).to_be_visible()
    expect(page.locator("#error")).to_be_empty()


def test_markup_stays_text_on_the_page(page, url):
    page.goto(url)
    check(page, f"quokka {MARKUP} {'x' * 200}")
    assert_markup_is_text_and_fits(page)


def test_the_report_from_a_file_in_light_and_dark(page, verifier, tmp_path):
    verdicts = verifier.verify([f"quokka {MARKUP} {'x' * 200}", "Sundays"])
    (tmp_path / "report.html").write_text(render_report(verdicts, verifier.index, MARKUP), encoding="utf-8")
    page.goto((tmp_path / "report.html").as_uri())
    assert_markup_is_text_and_fits(page)
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
