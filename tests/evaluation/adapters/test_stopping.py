import json
import shutil

import pytest

import evaluation
from evaluation.adapters.local.encoding import Encoder
from evaluation.adapters.local.stopping import StopRule
from tests.support.tiny_models import byte_tokenizer

TOKENIZER = byte_tokenizer()


def written_until_stopped(text, stop, opened=False):
    """What a model that wants to write `text`, a byte at a time, ends up with."""
    rule = StopRule(Encoder(TOKENIZER, wrap_strings=False), [0], stop, frozenset([1]), opened)
    tokens = TOKENIZER(text, add_special_tokens=False)["input_ids"]
    end = next((count for count in range(1, len(tokens)) if rule(tokens[:count])), len(tokens))
    return rule.generation(tokens[:end], [])


@pytest.mark.parametrize(
    ("text", "stop", "answer", "raw", "reason"),
    [
        ("4\n\nQ: next", ["\n\n"], "4", "4\n\n", "stop"),
        ("one; two. three", [".", ";"], "one", "one;", "stop"),
        ("北京。上海", ["。"], "北京", "北京。", "stop"),
        ("done</s>more", ["\n"], "done", "done", "stop"),
        ("never ends", ["\n"], "never ends", "never ends", "length"),
        ("<think>3?\n\nno</think>5", ["\n\n"], "5", "<think>3?\n\nno</think>5", "length"),
        ("<think>a</think>\n\n5\n\nQ", ["\n\n"], "5", "<think>a</think>\n\n5\n\n", "stop"),
        ("<think>3?\n\nno", ["\n\n"], "", "<think>3?\n\nno", "length"),
    ],
)
def test_a_reply_is_cut_at_the_earliest_stop_outside_its_reasoning(text, stop, answer, raw, reason):
    reply = written_until_stopped(text, stop)
    assert (reply.text, reply.raw_text, reply.finish_reason) == (answer, raw, reason)


def test_the_opening_tag_may_be_in_the_prompt():
    assert written_until_stopped("3?\n\nno</think>5\n\nQ", ["\n\n"], opened=True).text == "5"
    assert written_until_stopped("3?\n\nno", ["\n\n"], opened=True).text == ""


def test_a_stop_string_in_the_prompt_does_not_stop_the_reply_and_rows_stop_apart(distilgpt2):
    prompts = ["Monday, Tuesday, Wednesday, Thursday,", "The meaning of life is"]
    whole = [reply.text for reply in distilgpt2.generate(prompts, max_tokens=10)]
    stopped = distilgpt2.generate(prompts, max_tokens=10, stop=[","])
    assert [reply.text for reply in stopped] == [text.partition(",")[0] for text in whole]
    assert stopped[0].text == " Friday"
    assert stopped[0].output_tokens == 2 < stopped[1].output_tokens


@pytest.mark.parametrize("engine", ["fast", "plain"])
def test_shipped_sampling_is_ignored_and_every_shipped_end_token_is_kept(tiny_llama, tmp_path, engine):
    [usual] = evaluation.load_model(tiny_llama, engine=engine).generate(["Hello"], max_tokens=30)
    folder = shutil.copytree(tiny_llama, tmp_path / "sampling")
    shipped = {"do_sample": True, "temperature": 5.0, "repetition_penalty": 9.0, "no_repeat_ngram_size": 1}
    (folder / "generation_config.json").write_text(json.dumps(shipped | {"eos_token_id": 1}))
    assert evaluation.load_model(folder, engine=engine).generate(["Hello"], max_tokens=30) == [usual]
    (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": list(range(1, 260))}))
    [ended] = evaluation.load_model(folder, engine=engine).generate(["Hello"], max_tokens=30)
    assert (ended.text, ended.finish_reason) == ("", "stop")
