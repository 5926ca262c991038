"""Addresses for every URL pattern of the site, so that a test covers a new route without being told of it."""

import re
from itertools import product

from django.urls import URLResolver, get_resolver
from django.utils.regex_helper import normalize


def patterns(resolver=None, prefix=""):
    for one in (resolver or get_resolver()).url_patterns:
        regex = prefix + one.pattern.regex.pattern.removeprefix("^")
        yield from patterns(one, regex) if isinstance(one, URLResolver) else [regex]


def addresses(regex, known):
    """With each of the values that `known` has under a parameter's name. An unknown parameter gets all that fit."""
    everything = list(dict.fromkeys(value for values in known.values() for value in values))
    template, names = normalize(regex)[-1]
    choices = product(*(known.get(name, everything) for name in names))
    paths = (template % dict(zip(names, values, strict=True)) for values in choices)
    return [f"/{path}" for path in paths if re.match(regex, path)]
