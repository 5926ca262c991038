from django.http import HttpRequest, HttpResponse

from leaderboard.boards.caching import cached
from leaderboard.boards.evidence_links import predictions_url
from leaderboard.explorer import mistake_tables
from leaderboard.explorer.access import run_with_pages, sealed_page
from leaderboard.web.pages import exports, respond

LONE_FAILURES_SHOWN = 10


@cached
def mistakes_page(request: HttpRequest, run_id: str) -> HttpResponse:
    subject = run_with_pages(request, run_id)
    if not subject.viewed.shows_text:
        return sealed_page(request, subject.viewed)
    failures = mistake_tables.lone_failures(subject)
    shown = failures if exports(request, "alone", is_first=False) else failures[:LONE_FAILURES_SHOWN]
    context = {
        "viewed": subject.viewed,
        "run": subject.run,
        "questions": subject.questions,
        "kinds": mistake_tables.kinds_table(subject, list(subject.run.header.scores.scenarios)),
        "shortfalls": mistake_tables.shortfalls_table(subject),
        "alone": mistake_tables.lone_failures_table(subject, shown),
        "alone_count": len(failures),
        "alone_url": predictions_url(subject.run.pk, mistake="alone"),
    }
    return respond(request, "explorer/mistakes.html", context)
