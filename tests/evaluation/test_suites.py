import tomllib
from pathlib import Path

import pytest

from evaluation import suites
from evaluation.errors import SuiteError
from evaluation.hashing import digest
from evaluation.running.planning import plan, plan_items
from evaluation.running.runner import PROTOCOLS
from evaluation.suites.exclusions import with_unreplaced
from tests.support.items import request_for
from tests.support.marks import slow_cases
from tests.support.scripted import FEW_QUESTIONS, scripted_run

# Scores are comparable only while these hold. A change to a suite's content needs a new version.
PINNED = {
    ("core", 2): ("b421390b797d471a", "73699dd5e3d8b87a"),
    ("dynamic", 2): ("dd21ed848a68adce", "be244da6bbf000a0"),
    ("dynamic_large", 2): ("05754c3f2447c9b8", "9293cd4ef2032c17"),
    ("frontier", 1): ("eb8301c9921790c3", "d5cb1d8a7e233dd6"),
    ("frontier-no-judge", 1): ("f41485b5e5925fb6", "5e6936fa240d9608"),
    ("full", 2): ("6b1fbd2b132f4bd4", "86c9ad0c19cb95e2"),
    ("prompts", 2): ("db1b81d23945c9d3", "d80e0211c1dacbe4"),
    ("prompts_large", 2): ("c58125b69a73ca58", "089fa4d81724bc08"),
    ("quick", 2): ("bb1f26f287e4bce4", "c7dcd53780fc2f29"),
    ("speech", 1): ("c3c6aab54f7c002c", "27d50dcbae6d337f"),
    ("vision", 1): ("bc4ff62d249a3a3b", "de0fdaea5976a17a"),
    ("vision_generated", 1): ("b81db806cd365777", "17c8877d741aa9ff"),
}
QUICK = (Path(suites.__file__).parent / "quick.toml").read_text()

# The hashes of the suites of 1.0, and of all their requests.
FROZEN = {
    "core": ("d1a6af22cb9ac1d9", "ee7ea03c68855db3"),
    "dynamic": ("07c1981cc4fab485", "06bbadf2be09b093"),
    "prompts": ("486695d29c27b5cb", "07efda55d7047cef"),
    "quick": ("10aa3e8d2e315075", "45cdc8f26aed839b"),
}


def request_hashes(shards):
    return [
        request_for(item, protocol, chat=chat).turn(chat=chat, finish_reason="stop").request_hash
        for shard in shards
        for item in shard
        for protocol in PROTOCOLS
        for chat in (False, True)
    ]


@pytest.mark.parametrize("name", ["quick", *slow_cases(*sorted(set(suites.names()) - {"quick"}))])
def test_a_suite_has_not_changed_without_its_version(request, name):
    suite = suites.get(name)
    assert suites.content_hash(suite)[:16] == PINNED[name, suite.version][0]
    if suites.sources(suite):
        request.getfixturevalue("mirror")
    # The rest of a large suite's instances come from the same code and the same pinned files.
    shards = plan(suite, limit=10 if name == "full" or name.endswith("_large") or "frontier" in name else None)
    gold = [(item.instance.gold_texts, item.instance.facts, item.chance) for shard in shards for item in shard]
    assert digest(gold, request_hashes(shards))[:16] == PINNED[name, suite.version][1]


@pytest.mark.parametrize("name", ["quick", *slow_cases("core", "dynamic", "prompts")])
def test_a_frozen_version_still_has_its_hash_and_its_prompts(request, name):
    stored = (Path(__file__).parents[1] / "data" / "suites-1" / f"{name}.toml").read_text()
    suite = suites.Suite.model_validate(tomllib.loads(stored))
    if suites.sources(suite):
        request.getfixturevalue("mirror")
    assert (suites.content_hash(suite)[:16], digest(request_hashes(plan(suite)))[:16]) == FROZEN[name]


def test_a_suite_file_gets_todays_settings_unless_it_states_its_own(tmp_path):
    entries = 'name = "bbh:snarks"', 'name = "hatecheck"\nversion = 1\nchat_tokens = 0\nexcluded = { 7 = "A test." }'
    heading = 'name = "mine"\nversion = 1\ntitle = "Mine"\n[dimensions]\n'
    (tmp_path / "mine.toml").write_text(heading + "".join(f"[[scenarios]]\n{entry}\n" for entry in entries))
    snarks, hatecheck = suites.load(tmp_path / "mine.toml").scenarios
    assert (snarks.chat_tokens, list(snarks.excluded)) == (2048, ["snarks/86"])
    assert (hatecheck.version, hatecheck.chat_tokens, hatecheck.excluded) == (1, 0, {"7": "A test."})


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
        ("instances = 200", "version = 9", "grammar has no version 9"),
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


def test_a_run_ends_and_names_the_cause_when_all_of_a_scenarios_sample_is_left_out(caplog):
    grammar = {(item.scenario, item.instance.id): "Faulty." for item in plan_items(FEW_QUESTIONS, "grammar")}
    run = scripted_run(suite=with_unreplaced(FEW_QUESTIONS, grammar))
    assert (run.scores.overall, len(run.predictions)) == (None, 8)
    assert "grammar reported no accuracy" in caplog.text
