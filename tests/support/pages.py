"""Read a page as a visitor would."""

import json
import re
from html import unescape
from urllib.parse import urlencode


def rows(client, url, **query):
    """The JSON twin of a table."""
    response = client.get(f"{url}{'&' if '?' in url else '?'}{urlencode({'format': 'json', **query}, doseq=True)}")
    assert response.status_code == 200, response.text
    return response.json()["results"]


def links(page):
    return [unescape(url) for url in re.findall(r'<a [^>]*?href="([^"]+)"', page)]


def figures(page):
    found = re.findall(r'<script id="figure-([^"]+)" type="application/json">(.*?)</script>', page)
    return {key: json.loads(text) for key, text in found}
