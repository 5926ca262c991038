from tests.support.site import FIXTURES, sextant


def test_a_report_draws_its_charts_from_disk_with_no_request(browser, tmp_path):
    file = tmp_path / "report.html"
    made = sextant("report", f"{FIXTURES}/quick/gpt2", f"{FIXTURES}/quick/flan-t5-small", "--out", file)
    assert made.returncode == 0, made.stderr
    page, problems = browser.new_page(viewport={"width": 1280, "height": 4000}), []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda sent: sent.url.startswith((file.as_uri(), "data:")) or problems.append(sent.url))
    page.goto(file.as_uri())
    page.wait_for_function("() => document.querySelectorAll('.js-plotly-plot').length >= 5")
    assert problems == []
