"""A program that was written against a release still works."""

import argparse
import copy
import json
from importlib import metadata

import pytest

from tests.compatibility.openapi import schema_facts
from tests.compatibility.record_release import RELEASES
from tests.compatibility.surface import breaks, call_facts, current_schema, current_surface, parser_facts

each_release = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda folder: folder.name)
FIRST = json.loads((RELEASES / "1.0.0/openapi.json").read_text())


def test_this_version_is_recorded():
    assert (RELEASES / metadata.version("sextant")).is_dir()


@each_release
def test_its_names_commands_settings_and_routes_still_hold(release):
    assert breaks((release / "surface.txt").read_text().splitlines(), current_surface()) == []


@each_release
def test_its_api_still_holds(release, db):
    assert (
        breaks(schema_facts(json.loads((release / "openapi.json").read_text())), schema_facts(current_schema())) == []
    )


@pytest.mark.parametrize(
    ("changed", "is_a_break"),
    [
        (lambda a, b=1, c=2: 0, False),
        (lambda a=0, b=1: 0, False),
        (lambda a: 0, True),
        (lambda x, b=1: 0, True),
        (lambda a, b=2: 0, True),
        (lambda a, c=2, b=1: 0, True),
        (lambda a, *, b=1: 0, True),
        (lambda a, b=1, *, c: 0, True),
    ],
)
def test_a_changed_signature_is_judged(changed, is_a_break):
    assert bool(breaks(call_facts("f", lambda a, b=1: 0), call_facts("f", changed))) == is_a_break


@pytest.mark.parametrize(
    ("flag", "options", "is_a_break"),
    [
        ("--size", {"choices": "abc"}, False),
        ("--size", {"choices": "a"}, True),
        ("--size", {"choices": "ab", "required": True}, True),
        ("--length", {"choices": "ab"}, True),
    ],
)
def test_a_changed_option_is_judged(flag, options, is_a_break):
    old, new = argparse.ArgumentParser(), argparse.ArgumentParser()
    old.add_argument("--size", choices="ab")
    new.add_argument(flag, **options)
    assert bool(breaks(parser_facts("c", old), parser_facts("c", new))) == is_a_break


@pytest.mark.parametrize(
    ("change", "is_a_break"),
    [
        (lambda parts, paths: parts["BoardRow"]["properties"].update(new={"type": ["string", "null"]}), False),
        (lambda parts, paths: parts["BoardRow"]["properties"]["rank"].update(type="integer"), False),
        (lambda parts, paths: parts["BoardRow"]["properties"].pop("model_id"), True),
        (lambda parts, paths: parts["BoardRow"]["properties"]["model"].update(type=["string", "null"]), True),
        (lambda parts, paths: parts["Score"]["properties"]["value"].update(type="string"), True),
        (lambda parts, paths: parts["Submit"]["required"].append("revision"), True),
        (lambda parts, paths: paths["/api/v1/runs/"]["get"]["parameters"].pop(), True),
        (lambda parts, paths: paths["/api/v1/submissions/"].pop("post"), True),
    ],
)
def test_a_changed_schema_is_judged(change, is_a_break):
    changed = copy.deepcopy(FIRST)
    change(changed["components"]["schemas"], changed["paths"])
    assert bool(breaks(schema_facts(FIRST), schema_facts(changed))) == is_a_break
