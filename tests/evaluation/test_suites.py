from pathlib import Path

import pytest

from evaluation import suites
from evaluation.errors import SuiteError
from evaluation.hashing import digest
from evaluation.running.planning import plan
from evaluation.running.runner import PROTOCOLS
from tests.support.items import request_for
from tests.support.marks import slow_cases

# Scores are comparable only while these hold. A change to a suite's content needs a new version.
PINNED = {
    ("core", 1): ("d1a6af22cb9ac1d9", "5948e8d8bf6a5e46"),
    ("dynamic", 1): ("07c1981cc4fab485", "6c32a392e66dbcff"),
    ("dynamic_large", 1): ("46b3bfffe4d2e7cb", "dea9fdffdfdf08d0"),
    ("prompts", 1): ("486695d29c27b5cb", "a4a463942aac1a21"),
    ("prompts_large", 1): ("9bb9d2f66346d79e", "b350bff6280aaafd"),
    ("full", 1): ("9418dfe56ce15a81", "a516bfa62ee3540c"),
    ("quick", 1): ("10aa3e8d2e315075", "77eb4cfd6af61349"),
}
QUICK = (Path(suites.__file__).parent / "quick.toml").read_text()


@pytest.mark.parametrize("name", ["quick", *slow_cases(*sorted(set(suites.names()) - {"quick"}))])
def test_a_suite_has_not_changed_without_its_version(request, name):
    suite = suites.get(name)
    assert suites.content_hash(suite)[:16] == PINNED[name, suite.version][0]
    if suites.sources(suite):
        request.getfixturevalue("mirror")
    # The rest of a large suite's instances come from the same code and the same pinned files.
    shards = plan(suite, limit=10 if name == "full" or name.endswith("_large") else None)
    gold = [(item.instance.gold_texts, item.instance.facts, item.chance) for shard in shards for item in shard]
    asked = [
        request_for(item, protocol, chat=chat).turn(chat=chat, finish_reason="stop").request_hash
        for shard in shards
        for item in shard
        for protocol in PROTOCOLS
        for chat in (False, True)
    ]
    assert digest(gold, asked)[:16] == PINNED[name, suite.version][1]


def test_an_unknown_suite_lists_the_known_ones():
    with pytest.raises(SuiteError, match=r"no suite named 'everything'\. Choose from: .*quick"):
        suites.get("everything")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("weight = 0.36", "weight = 0.46", "the weights add up to 1.1, not 1"),
        ("seed = 1", "sede = 1", "sede: Extra inputs"),
        ("seed = 1", "seed = ", "Invalid value"),
        ("instances = 200", "instances = 0", "greater than 0"),
        ('"typos"', '"typoes"', "Did you mean 'typos'"),
        ('"grammar"', '"gramar"', "Did you mean 'grammar'"),
        ('name = "brackets"', 'name = "mmlu"', "uses brackets, which is not among the scenarios"),
        ("brier_skill", "brier_skil", "Did you mean 'brier_skill'"),
        ('"grammar"', '"mmlu"', "gender could change the answers of mmlu"),
        (', "gender", "names"', "", "needs a fairness perturbation on grammar"),
    ],
)
def test_a_faulty_suite_file_is_refused_with_the_cause(tmp_path, old, new, message):
    (tmp_path / "mine.toml").write_text(QUICK.replace(old, new))
    with pytest.raises(SuiteError, match=message):
        suites.load(tmp_path / "mine.toml")
