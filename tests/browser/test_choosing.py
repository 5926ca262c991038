"""Choosing a model among the shipped runs."""

import re
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.scripted import scripted_run
from tests.support.site import FIXTURES, Site

PHONE = {"width": 390, "height": 800}
DESKTOP = {"width": 1280, "height": 900}
AT_BOTH_WIDTHS = pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
MARKUP = "<b>x</b><img src=x onerror=alert(1)>"
BEST, SECOND = "HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"
PAIR = f"model={BEST}&model={SECOND}"
RECORDS = (
    *(f"quick/{name}" for name in ("SmolLM2-135M-Instruct", "gpt2", "pythia-70m", "flan-t5-small", "random")),
    *(f"core/{name}" for name in ("SmolLM2-135M-Instruct", "distilgpt2", "flan-t5-small", "random")),
    *(f"{suite}/{name}" for suite in ("dynamic", "prompts") for name in ("SmolLM2-135M-Instruct", "distilgpt2")),
)


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    for record in RECORDS:
        shutil.copytree(f"{FIXTURES}/{record}", folder / "records" / record)
    scripted_run(MARKUP, 0, wrong=MARKUP).save(folder / "records/markup")
    settings = {"SEXTANT_FIXTURES": str(folder / "records"), "SEXTANT_FRONT_SUITE": "quick"}
    with Site(folder, "--no-worker", **settings).with_head_start() as site:
        yield site


def names(page):
    return page.locator(".ranking tbody tr:not(.baseline) th a").all_inner_texts()


def wait_for_charts(page):
    expect(page.locator(".chart:not(:has(.main-svg))")).to_have_count(0)


def tab_to(page, target):
    for _ in range(200):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            assert target.evaluate("element => getComputedStyle(element).outlineStyle") != "none"
            return
    pytest.fail(f"The keyboard never reaches {target}")


def test_from_the_ranking_to_the_evidence_and_every_models_answer_in_three_clicks(open_page):
    page = open_page(viewport=DESKTOP)
    expect(page.locator(".ranking tbody tr").last).to_be_in_viewport()
    page.locator(".ranking tbody tr").first.locator("td > a[href*='dimension=robustness']").click()
    page.locator("#table-parts tr", has_text="Story tracking").get_by_role("link").click()
    expect(page.locator(".instance").first).to_contain_text("the probability of each option")
    page.get_by_role("link", name="Every model's answer").first.click()
    expect(page.locator("#table-answers tbody tr")).to_have_count(5)
    page.get_by_role("link", name="lowercase").click()
    expect(page.locator(".prompt mark").first).to_be_visible()


def test_the_explorer_finds_what_a_typo_flips(open_page):
    page = open_page()
    page.get_by_role("link", name=SECOND).click()
    page.get_by_role("link", name="Read its").click()
    page.get_by_label("Outcome").select_option("flipped")
    page.get_by_label("Has a copy with").select_option("typos")
    page.get_by_role("button", name="Show").click()
    expect(page).to_have_url(re.compile(r"/\?show=flipped&copy=typos#questions$"))
    first = page.locator(".instance").first
    expect(first.locator("mark").first).to_be_visible()
    verdicts = {first.locator(f"{heading} .badge").inner_text().split()[0] for heading in ("h3", "h4")}
    assert verdicts == {"right", "wrong"}


def test_sorting_reorders_the_table_and_the_chart_follows(open_page):
    page = open_page()
    expect(page.locator("#intervals .point:not(line)")).to_have_count(page.locator(".ranking tbody tr").count())
    page.locator("thead").get_by_role("link", name="Calibration").click()
    best_first = names(page)
    expect(page.locator("#intervals .chart")).to_contain_text("Calibration score")
    page.locator(".ranking thead").get_by_role("link", name="Calibration").click()
    expect(page).to_have_url(re.compile("sort=calibration"))
    assert names(page) == best_first[::-1]


def test_a_preset_reranks_core_in_a_link_that_can_be_shared(open_page):
    page = open_page("/boards/core/")
    page.get_by_text("What matters to you").click()
    page.get_by_role("link", name="Research").click()
    expect(page.locator("#weighting")).to_contain_text("accuracy 45%")
    page.get_by_text("What matters to you").click()
    page.get_by_role("slider", name="Privacy").fill("100")
    page.get_by_role("button", name="Rank with these weights").click()
    expect(page.locator("#weighting")).to_contain_text("privacy 50%")
    assert names(page) == names(open_page(page.url))
    address = page.url
    page.get_by_text("What matters to you").click()
    expect(page.get_by_role("slider", name="Privacy")).to_have_value("100")
    with page.expect_navigation():
        page.get_by_role("button", name="Rank with these weights").click()
    assert page.url == address


def test_a_cell_of_the_heat_map_leads_to_its_predictions(open_page):
    page = open_page()
    page.locator("#scenarios .nsewdrag").click(position={"x": 20, "y": 12})
    expect(page).to_have_url(re.compile(r"/predictions/\?scenario=grammar"))


@pytest.mark.parametrize("url", ["/boards/small/", "/boards/core/?q=distil"])
def test_a_heat_map_of_one_model_cuts_off_no_label(open_page, url):
    chart = open_page(url, viewport=DESKTOP).locator("#scenarios .chart")
    expect(chart.locator(".ytick")).to_have_count(1)
    frame = chart.bounding_box()
    for label in (tick.bounding_box() for tick in chart.locator(".xtick, .ytick").all()):
        for start, size in ("x", "width"), ("y", "height"):
            assert frame[start] <= label[start] <= label[start] + label[size] <= frame[start] + frame[size]


def test_the_keyboard_alone_filters_compares_and_reaches_a_disagreement(open_page):
    page = open_page()
    tab_to(page, page.locator("summary", has_text="Filters"))
    for key in "Enter", "Escape", "Enter":
        page.keyboard.press(key)
    tab_to(page, page.get_by_label("At least"))
    page.keyboard.type("100M\n")
    expect(page).to_have_url(re.compile(r"/\?min_size=100M$"))
    assert names(page) == [BEST, SECOND]
    for name in BEST, SECOND:
        tab_to(page, page.get_by_label(f"Compare {name}"))
        page.keyboard.press("Space")
    for target in (
        page.get_by_role("button", name="Compare the ticked"),
        page.get_by_role("link", name="on which they disagree"),
        page.locator("#table-disagreements tbody th a").first,
    ):
        tab_to(page, target)
        with page.expect_navigation():
            page.keyboard.press("Enter")
    expect(page.locator("#table-answers tbody tr")).to_have_count(2)


def test_the_board_works_without_javascript(open_page):
    page = open_page(java_script_enabled=False)
    page.locator(".ranking thead").get_by_role("link", name="Model").click()
    assert names(page) == sorted(names(page), key=str.casefold)
    page.get_by_text("Filters").click()
    page.get_by_label("Kind").select_option("chat")
    page.get_by_role("button", name="Filter", exact=True).click()
    assert names(page) == [BEST]
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV: Quick board").click()
    assert len(download.value.path().read_text().splitlines()) == 2


@AT_BOTH_WIDTHS
def test_the_verdict_is_in_view_and_the_weights_follow_to_compare_and_a_model(open_page, viewport):
    page = open_page("/boards/core/?preset=safety", viewport=viewport)
    leader, score = names(page)[0], page.locator(".ranking td.overall").first.inner_text().split()[0]
    expect(page.locator("#verdict")).to_contain_text(f"Under your weights: {leader} leads with {score}")
    expect(page.locator(".ranking tbody tr").first).to_be_in_viewport()
    for name in names(page)[:2]:
        page.get_by_label(f"Compare {name}").check()
    page.get_by_role("button", name="Compare the ticked").click()
    expect(page.locator(".verdicts")).to_contain_text("under your weights")
    page.get_by_role("link", name="Scenarios", exact=True).click()
    page.get_by_role("link", name="Ranking", exact=True).click()
    page.locator(".ranking").get_by_role("link", name=leader).click()
    expect(page.locator("#table-profile .total")).to_contain_text(score)
    box = page.locator("#dimension-accuracy .prose a").first.bounding_box()
    assert 0 <= box["x"] < box["x"] + box["width"] <= viewport["width"]


@AT_BOTH_WIDTHS
def test_the_header_leads_to_the_boards_and_finds_a_model_that_has_run_only_on_quick(open_page, viewport):
    page = open_page("/models/", viewport=viewport)
    page.get_by_role("link", name="Boards", exact=True).click()
    expect(page.locator("#table-boards tbody th a")).to_have_text(["Quick", "Core", "Dynamic", "Prompts", "Small"])
    page.get_by_label("Search every board").fill("Pythia_70M")
    page.keyboard.press("Enter")
    page.locator("#table-models").get_by_role("link", name="pythia-70m").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("EleutherAI/pythia-70m")
    expect(page.get_by_role("link", name="Quick board")).to_be_visible()


def test_the_default_columns_fit_a_laptop(open_page):
    frame = open_page("/boards/core/", viewport=DESKTOP).locator(".ranking")
    assert frame.evaluate("frame => frame.scrollWidth - frame.clientWidth") == 0
    assert max(row.bounding_box()["height"] for row in frame.locator("tbody tr").all()) < 52


def test_on_a_phone_every_column_can_be_reached_beside_its_model(open_page):
    page = open_page("/boards/core/", viewport=PHONE)
    page.locator("summary", has_text="Columns").first.click()
    page.get_by_role("checkbox", name="Licence").check()
    page.get_by_role("button", name="Show these").click()
    expect(page.locator(".ranking thead").get_by_role("link", name="Licence")).to_be_in_viewport()
    for url in "dimensions/safety/", "scenarios/mmlu/", "dimensions/efficiency/":
        page.goto(f"/boards/core/{url}")
        expect(page.locator(".ranking thead th:not(:visible)")).to_have_count(0)
        expect(page.get_by_text("Scroll sideways").first).to_be_visible()
        last = page.locator(".ranking tbody tr").first.locator("td").last
        last.scroll_into_view_if_needed()
        expect(last).to_be_in_viewport(ratio=0.9)
        expect(page.locator(".ranking tbody th").first).to_be_in_viewport(ratio=0.9)


def test_markup_stays_text_in_tables_charts_and_outputs_and_the_policy_stops_scripts(open_page):
    page = open_page("/boards/small/", viewport=DESKTOP)
    wait_for_charts(page)
    for chart in page.locator(".chart").all():
        expect(chart).to_contain_text("<img src=x onerror=alert(1)>")
    page.locator("#scenarios .nsewdrag").hover()
    expect(page.locator(".hovertext")).to_contain_text(MARKUP)
    page.get_by_role("link", name=MARKUP).click()
    page.get_by_role("link", name="Open continuation").first.click()
    expect(page.locator(".reply").first).to_have_text(MARKUP)
    with page.expect_console_message(lambda message: "Content Security Policy" in message.text):
        page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'alert(1)'}))")
    assert len(open_page.problems) == 1
    open_page.problems.clear()


@pytest.mark.parametrize(("viewport", "scheme"), [(DESKTOP, "dark"), (PHONE, "light")], ids=["desktop", "phone"])
def test_no_page_overflows_or_has_a_serious_accessibility_fault(open_page, site, viewport, scheme):
    best = site.board()[BEST]
    page = open_page(viewport=viewport, color_scheme=scheme)
    faults = []
    for url in (
        "/?preset=support&kind=base",
        "/boards/core/?view=categories&scale=raw",
        *(f"/boards/core/dimensions/{name}/" for name in ("calibration", "safety", "efficiency")),
        "/boards/core/methodology/",
        *("/boards/", "/models/", "/search/?q=gpt", "/boards/full/", "/published/", "/snapshots/", "/queue/"),
        *("/boards/core/dimensions/", "/boards/core/scenarios/"),
        "/boards/dynamic/dimensions/accuracy/",
        *(f"/boards/prompts/dimensions/{name}/" for name in ("wordings", "attacks", "methods")),
        "/boards/quick/scenarios/lookup/",
        f"/boards/quick/compare/?{PAIR}",
        f"/boards/quick/compare/disagreements/?{PAIR}",
        f"/models/{best['model_id']}/?run={best['run_id']}",
        f"/runs/{best['run_id']}/predictions/?scenario=tracking&show=flipped&copy=names",
        f"/runs/{best['run_id']}/predictions/?figure=dimension&dimension=robustness",
        f"/runs/{best['run_id']}/mistakes/",
        *("/accounts/login/", "/api/docs/"),
        "/submissions/",
    ):
        page.goto(url)
        wait_for_charts(page)
        page.evaluate("document.querySelector('details')?.setAttribute('open', '')")
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"], url
        violations = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
        faults += [
            (url, one["id"], one["nodes"][0]["html"]) for one in violations if one["impact"] in ("serious", "critical")
        ]
    assert not faults
