"""The pieces that pages are put together from."""

from django import template
from django.http import HttpRequest
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from leaderboard.web.tables.markup import body

register = template.Library()
register.filter("table_body", body)


@register.simple_tag
def carried_parameters(request: HttpRequest, *replaced: str) -> SafeString:
    """Hidden fields that keep the other query parameters. A `replaced` name that ends in "_" is a prefix."""
    prefixes = tuple(name for name in replaced if name.endswith("_"))
    kept = (
        (name, value)
        for name, values in request.GET.lists()
        if name not in (*replaced, "page") and not name.startswith(prefixes)
        for value in values
        if value
    )
    return format_html_join("", '<input type="hidden" name="{}" value="{}">', kept)
