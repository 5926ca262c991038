"""The operator's name, logo, sentence and front board."""

import pytest
from django.core.management import CommandError

from tests.support.lab import sextant

LOGO = b'<svg xmlns="http://www.w3.org/2000/svg"/>'


def test_the_site_takes_the_labs_name_logo_and_sentence(questions, client, settings, tmp_path):
    assert client.get("/logo").status_code == 404
    (logo := tmp_path / "logo.SVG").write_bytes(LOGO)
    settings.SEXTANT_SITE_NAME, settings.SEXTANT_SITE_SENTENCE = "R&D <Lab>", "Our models, <weekly>."
    settings.SEXTANT_SITE_LOGO = str(logo)
    page = client.get("/").text
    assert "· R&amp;D &lt;Lab&gt;</title>" in page
    assert "<p>Our models, &lt;weekly&gt;.</p>" in page
    assert 'src="/logo?v=' in client.get("/no-such-page/").text
    served = client.get("/logo")
    assert (served.content, served["Content-Type"]) == (LOGO, "image/svg+xml")
    assert "sandbox" in served["Content-Security-Policy"]


def test_a_private_front_board_is_for_staff_and_others_get_a_public_one(questions, client, admin_client, settings):
    sextant("add_suite", questions)
    settings.SEXTANT_FRONT_SUITE = "capitals"
    assert "<h1>Capitals board" in admin_client.get("/").text
    page = client.get("/")
    assert (page.status_code, "capitals" in page.text.lower()) == (200, False)


@pytest.mark.parametrize(("name", "cause"), [("missing.png", "cannot be read"), ("logo.html", "ends in one of")])
def test_a_logo_that_cannot_be_served_stops_the_start(settings, tmp_path, name, cause):
    settings.SEXTANT_SITE_LOGO = str(tmp_path / name)
    with pytest.raises(CommandError, match=cause):
        sextant("up", "--no-worker", "--port", "0")
