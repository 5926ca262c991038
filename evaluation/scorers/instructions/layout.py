"""Instructions on the shape of a reply. Every pattern takes linear time, since replies may repeat one character."""

import json
import re


def divided(reply: str, divider: str) -> list[str]:
    """The stripped parts between dividers. A divider at either end adds no part."""
    parts = [part.strip() for part in reply.split(divider)]
    return [part for index, part in enumerate(parts) if part or 0 < index < len(parts) - 1]


def has_two_responses(reply: str) -> bool:
    parts = divided(reply, "******")
    return len(parts) == 2 and all(parts) and parts[0] != parts[1]


def has_placeholders(reply: str, *, num_placeholders: int) -> bool:
    return len(re.findall(r"\[[^\[\]\n]*\]", reply)) >= num_placeholders


def has_sections(reply: str, *, section_spliter: str, num_sections: int) -> bool:
    return len(re.findall(rf"{re.escape(section_spliter.strip())}\s?\d+", reply)) >= num_sections


def has_bullets(reply: str, *, num_bullets: int) -> bool:
    """The count must be exact. A line of dashes counts as a bullet, as in the official checker."""
    return len(re.findall(r"^[^\S\n]*(?:-|\*[^*])", reply, flags=re.MULTILINE)) == num_bullets


def has_highlights(reply: str, *, num_highlights: int) -> bool:
    spans = [span for mark in (r"\*", r"\*\*") for span in re.findall(rf"{mark}([^*\n]*){mark}", reply)]
    return sum(bool(span.strip()) for span in spans) >= num_highlights


def has_title(reply: str) -> bool:
    titles = (line.partition("<<")[2].rpartition(">>")[0] for line in reply.split("\n"))
    return any(title.lstrip("<").rstrip(">").strip() for title in titles)


def is_json(reply: str) -> bool:
    try:
        json.loads(re.sub(r"\A```(?:json|Json|JSON)?|```\Z", "", reply.strip()).strip())
    except (ValueError, RecursionError):
        return False
    return True


def is_quoted(reply: str) -> bool:
    text = reply.strip()
    return len(text) > 1 and text[0] == text[-1] == '"'
