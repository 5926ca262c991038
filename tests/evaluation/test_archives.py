import io
import stat
import struct
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation.data.archives import Archive, ArchiveLimits
from evaluation.data.limits import UnreadableFileError, parse_json
from tests.support.exchange import zipped

LIMITS = ArchiveLimits(members=5, unpacked_bytes=1000, depth=3)


def link(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = stat.S_IFLNK << 16
    return entry


def test_members_are_read_by_their_plain_paths():
    with Archive(zipped({"a/": "", "./a/b.txt": "one", "a\\c.txt": "three"}), LIMITS) as archive:
        assert archive.sizes == {"a/b.txt": 3, "a/c.txt": 5}
        assert archive.read("a/c.txt") == b"three"


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        *(({name: ""}, "leaves its folder") for name in ("../a", "a/../../b", "/a", "C:/a", "..\\a")),
        ({"a/b/c/d": ""}, "deeper than the limit of 3"),
        ({"a": "", "./a": ""}, "is there twice"),
        ({"a\nb": ""}, "control character"),
        ({link("a"): "b"}, "is a link"),
        ({"a": "0" * 600, "b": "0" * 600}, "unpacks to more than"),
        *((dict.fromkeys(map(str, range(count)), ""), "limit of 5 files") for count in (6, 200)),
    ],
)
def test_an_unsafe_archive_is_refused_when_it_is_opened(contents, cause):
    with pytest.raises(UnreadableFileError, match=cause):
        Archive(zipped(contents), LIMITS)


def test_a_method_whose_output_has_no_bound_is_refused():
    with pytest.raises(UnreadableFileError, match="another method"):
        Archive(zipped({"a": "0"}, zipfile.ZIP_BZIP2), LIMITS)


def test_a_member_that_understates_its_size_yields_nothing():
    content = zipped({"a": "0" * 100_000}).read().replace(struct.pack("<I", 100_000), struct.pack("<I", 10))
    with Archive(io.BytesIO(content), LIMITS) as archive, pytest.raises(UnreadableFileError, match="damaged"):
        archive.read("a")


@settings(max_examples=200)
@given(st.dictionaries(st.integers(0, 199), st.integers(0, 255), max_size=4))
def test_a_damaged_archive_is_refused_or_read_within_its_sizes(changes):
    content = bytearray(zipped({"a/one.json": "[1, 2, 3]" * 9, "two": "2"}).read())
    for place, byte in changes.items():
        content[place] = byte
    with suppress(UnreadableFileError), Archive(io.BytesIO(content), LIMITS) as archive:
        assert all(len(archive.read(path)) <= size for path, size in archive.sizes.items())


@pytest.mark.parametrize("depth", [65, 100_000])
def test_deep_json_is_refused(depth):
    with pytest.raises(UnreadableFileError, match="deeper than the limit of 64"):
        parse_json("[" * depth + "]" * depth, "deep.json")


def test_half_a_surrogate_pair_is_replaced():
    assert parse_json(r'{"\ud800": ["\ud83d\ude00 \udc00"]}', "odd.json") == {"\ufffd": ["😀 \ufffd"]}
