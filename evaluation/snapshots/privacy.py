"""Take out of a record what could identify whoever ran it. Raw outputs are never touched."""

import re
from typing import Any

from evaluation.formats.schema import RunHeader

_CUT = "…"
_PLACES = re.compile(
    r"(?P<scheme>\b(?!file:)[a-z]{2,10}://)(?:[^\s/]*@)?(?P<address>[^\s?#]*)(?:[?#]\S*)?"
    # A home folder may have a space in its name.
    r"|(?:file://|(?<![\w./…-])~?|\b[A-Za-z]:)(?:[/\\](?:home|Users)[/\\](?:[^/\\\s]+ [^/\\\s]+(?=[/\\])|[^/\\\s]+)"
    r"|[/\\]+[^/\\\s]+(?=[/\\]))(?:(?:[/\\]+[^/\\\s]+)*(?P<last>[/\\][^/\\\s]+))?"
)
_EMAIL = re.compile(r"\b[\w.+-]{1,64}@(?:[\w-]+\.)+[A-Za-z]{2,}\b")
_LONGEST_NAME = 190


def without_personal_data(header: RunHeader) -> RunHeader:
    """Most records come back unchanged. A server may name its model by a path, and an error message may quote one."""
    fields = header.model_dump(mode="json")
    fields |= {key: _cleaned(value) for key, value in fields.items() if key not in ("suite", "scores")}
    cleaned = RunHeader.model_validate(fields)
    if cleaned.model_id == header.model_id:
        return cleaned
    # Two models may have differed only in what was taken out.
    name = f"{cleaned.model.name[:_LONGEST_NAME]} ({header.model_id[:6]})"
    return cleaned.model_copy(update={"model": cleaned.model.model_copy(update={"name": name})})


def cleaned_text(text: str) -> str:
    """A URL loses its user, password and query, a path all but its last part, and an email address everything."""
    return _EMAIL.sub(_CUT, _PLACES.sub(_shortened, text))


def _shortened(found: re.Match[str]) -> str:
    return found["scheme"] + found["address"] if found["scheme"] else _CUT + (found["last"] or "")


def _cleaned(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _cleaned(one) for key, one in value.items()}
    if isinstance(value, list):
        return list(map(_cleaned, value))
    return cleaned_text(value) if isinstance(value, str) else value
