"""BibTeX entries."""

import re

_TEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


def bibtex(sha256: str, *, title: str, year: int, note: str, url: str) -> str:
    fields = {"title": _tex(title), "author": "{Sextant}", "year": year, "note": _tex(note), "url": url}
    body = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    return f"@misc{{sextant-{sha256[:12]},\n{body}}}"


def _tex(text: str) -> str:
    return re.sub(r"[\\~^&%$#_{}]", lambda match: _TEX.get(match[0], f"\\{match[0]}"), text)
