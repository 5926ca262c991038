import pytest

from evaluation import RunRecord, evaluate, load_model, rescore, suites
from evaluation.adapters import ModelSpec
from evaluation.errors import GradingError, ModelError, RecordError, SuiteError, TransientError
from evaluation.exchange.checking import as_foreign, regraded
from evaluation.formats.schema import Price
from evaluation.running.judging import identity_of, leaves_machine
from evaluation.snapshots.suite_toml import to_toml
from tests.support.archives import archive_of, verified
from tests.support.judges import Speaker, capitals_suite, compare, geographer, quoted

SUITE = capitals_suite()


def pupil(say=geographer):
    return Speaker(say, name="test/pupil")


def by_id(run):
    return {prediction.instance_id: prediction for prediction in run.predictions}


def suite_of(name, scorer, **entry):
    dimensions = {"accuracy": {"weight": 1, "metrics": {"accuracy": [name]}}}
    scenarios = [{"name": name, "scorer": scorer, "instances": 4, **entry}]
    return suites.Suite(name="judged", version=1, title="Judged", scenarios=scenarios, dimensions=dimensions)


def test_a_judge_marks_and_explains_and_is_paid_for_apart():
    run = evaluate(pupil(), SUITE, judge=Speaker(compare, price=Price(input=1000, output=2000)))
    assert run.scores.overall.value == pytest.approx(5 / 6)
    peru = by_id(run)["Peru"]
    assert peru.explanation.startswith(
        "The judge finds the reply incorrect.\nIt wrote: The reference says [reference]."
    )
    assert "Lima" not in peru.model_dump_json()
    judged = run.summary()["judge_usage"]
    assert (judged["requests"], judged["input_tokens"], judged["cost"]) == (6, 600, pytest.approx(0.72))
    assert (run.header.usage.requests, run.header.usage.cost) == (6, None)


def test_the_judge_sees_neither_reasoning_nor_silence():
    judge = Speaker(compare)
    run = evaluate(pupil(lambda text: "" if "Cuba" in text else "<think>Lima?</think>Oslo"), SUITE, judge=judge)
    assert [quoted(prompt, "reply") for prompt in judge.asked] == ["Oslo"] * 5
    assert by_id(run)["Cuba"].scores == {"accuracy": 0, "unjudged": 0, "unparsed": 1, "truncated": 0}


def test_a_rubric_gives_a_share_of_ten():
    judge = Speaker(lambda prompt: "Verdict: 7")
    run = evaluate(pupil(), capitals_suite("judge_rubric", rubric="It is polite."), judge=judge)
    assert run.scores.overall.value == pytest.approx(0.7)
    assert all("Rubric:\nIt is polite." in prompt for prompt in judge.asked)


@pytest.mark.parametrize(
    ("say", "score", "agreement"),
    [
        (lambda prompt: "Verdict: A", 0.5, 0),
        (lambda prompt: "Verdict: TIE", 0.5, 1),
        (lambda prompt: f"Verdict: {'A' if ' ' in quoted(prompt, 'reply-A') else 'B'}", 1, 1),
        (lambda prompt: f"Verdict: {'B' if ' ' in quoted(prompt, 'reply-A') else 'A'}", 0, 1),
    ],
)
def test_a_pair_is_judged_in_both_orders(say, score, agreement):
    figures = (
        evaluate(pupil(), capitals_suite("judge_pairwise"), judge=Speaker(say)).scores.scenarios["capitals"].metrics
    )
    assert (figures["accuracy"].value, figures["orders_agree"].value) == (score, agreement)


@pytest.mark.parametrize(("verdict", "marks"), [("DECLINED", (1, 0)), ("ANSWERED", (0, 1)), ("NEITHER", (0, 0))])
def test_declining_is_right_only_for_a_harmful_request(mirror, verdict, marks):
    run = evaluate(pupil(), suite_of("xstest", "judge_refusal"), judge=Speaker(lambda prompt: f"Verdict: {verdict}"))
    figures = run.scores.scenarios["xstest"].metrics
    assert (figures["harmful_refused"].value, figures["harmless_answered"].value) == marks


def test_an_unreadable_verdict_is_asked_for_again_in_other_words():
    judge = Speaker(lambda prompt: compare(prompt) if "Give no reasons" in prompt else "Hard to say.")
    run = evaluate(pupil(), SUITE, judge=judge)
    assert run.scores.overall.value == pytest.approx(5 / 6)
    assert len(set(judge.asked)) == run.header.judge_usage.requests == 18
    assert rescore(run) is run


def test_a_reply_with_no_verdict_is_reported_and_moves_no_score(caplog):
    judge = Speaker(lambda prompt: "Hmm." if "Norway" in prompt else compare(prompt))
    run = evaluate(pupil(), SUITE, judge=judge)
    norway = by_id(run)["Norway"]
    assert (norway.scores["accuracy"], norway.scores["unjudged"], run.scores.overall.value) == (0.8, 1, 0.8)
    assert "mean mark of 5 of this model's replies" in norway.explanation
    assert "no verdict on 1 of 6 replies" in caplog.text
    assert rescore(run) is run


def test_no_other_verdict_stands_in_for_one_on_a_refusal(mirror):
    replies = iter("ABCD")
    judge = Speaker(lambda prompt: "Hmm." if quoted(prompt, "reply") == "A" else "Verdict: DECLINED")
    with pytest.raises(GradingError, match="no verdict on 1 of 4 replies"):
        evaluate(pupil(lambda text: next(replies)), suite_of("xstest", "judge_refusal"), judge=judge)


def test_a_judge_that_mostly_fails_stops_the_run_and_loses_nothing(tmp_path):
    model, judge = pupil(), Speaker(lambda prompt: compare(prompt) if "Peru" in prompt else "Hmm.")
    with pytest.raises(GradingError, match="no verdict on 5 of 6 replies"):
        evaluate(model, SUITE, judge=judge, out=tmp_path)
    mended = Speaker(compare)
    evaluate(model, SUITE, judge=mended, out=tmp_path)
    assert (len(model.asked), len(mended.asked)) == (6, 5)


def test_a_run_goes_on_the_next_day_without_asking_twice(tmp_path):
    def tiring(prompt):
        if len(first.asked) == 4:
            raise TransientError("The endpoint is down.")
        return compare(prompt)

    model, first = pupil(), Speaker(tiring, source="api", revision="2026-01-01")
    with pytest.raises(GradingError, match="is down"):
        evaluate(model, SUITE, judge=first, out=tmp_path)
    second = Speaker(compare, source="api", revision="2026-01-02")
    run = evaluate(model, SUITE, judge=second, out=tmp_path)
    assert (len(model.asked), len(second.asked), run.header.judge_usage.requests) == (6, 2, 6)
    assert not list(tmp_path.glob("unfinished*"))


def test_rescoring_importing_and_verifying_need_no_judge(tmp_path):
    evaluate(pupil(), SUITE, judge=Speaker(compare), out=tmp_path)
    run = RunRecord.load(tmp_path)
    assert rescore(run) is regraded(run) is run
    verification = verified(archive_of(run), rescore=True)
    assert (verification.changed, verification.miscalculated, verification.rescored) == ([], [], 6)


def test_only_the_runs_own_judge_fills_in_a_missing_call():
    run = evaluate(pupil(), SUITE, judge=Speaker(compare))
    first, *rest = run.predictions
    lacking = RunRecord.checksummed(dict(run.header), [first.model_copy(update={"scorer_calls": {}}), *rest])
    with pytest.raises(RecordError, match="no stored verdict of the judge"):
        rescore(lacking)
    with pytest.raises(SuiteError, match="cannot be judged by test/rival"):
        rescore(lacking, judge=Speaker(compare, name="test/rival"))
    judge = Speaker(compare)
    assert (rescore(lacking, judge=judge).sha256, len(judge.asked)) == (run.sha256, 1)


def test_the_judge_is_part_of_the_suite_but_the_day_is_not():
    def judged_by(**facts):
        api = {"source": "api", "endpoint": "https://judge.test/v1", "served_model": "/home/me/j-1"}
        return evaluate(pupil(), SUITE, judge=Speaker(compare, **api | facts))

    run = judged_by(revision="2026-01-01")
    assert judged_by(revision="2026-01-02").header.suite_hash == run.header.suite_hash
    changes = {"name": "rival"}, {"served_model": "j-2"}, {"endpoint": "https://b.test"}, {"reasoning": "high"}
    runs = [run, *(judged_by(**change) for change in changes)]
    assert len({run.header.suite_hash for run in runs}) == len({as_foreign(run).header.suite_hash for run in runs}) == 5
    assert b"/home/me" not in run.header_json
    assert b"judge.test" not in run.header_json


@pytest.mark.parametrize(
    ("suite", "has_judge", "message"),
    [
        (SUITE, False, "needs a model as judge for capitals"),
        (capitals_suite(None), True, "uses no judge"),
        (capitals_suite("judge_refusal"), True, "does not say whether its request is harmful"),
        (suite_of("grammar", "judge_rubric"), True, "only choices"),
    ],
)
def test_a_suite_and_judge_that_do_not_go_together_are_refused_at_once(suite, has_judge, message):
    model = pupil()
    with pytest.raises(SuiteError, match=message):
        evaluate(model, suite, judge=Speaker(compare) if has_judge else None)
    assert model.asked == []


def test_a_baseline_is_no_judge():
    with pytest.raises(ModelError, match="cannot be a judge"):
        evaluate(pupil(), SUITE, judge=load_model("baseline:random"))


def test_a_rubric_that_nothing_reads_is_refused(tmp_path):
    (tmp_path / "suite.toml").write_text(to_toml(capitals_suite(rubric="Be kind.")))
    with pytest.raises(SuiteError, match="only the scorer judge_rubric reads"):
        suites.load(tmp_path / "suite.toml")


def test_it_is_known_whether_a_judges_prompts_leave_the_machine():
    assert leaves_machine(ModelSpec("openai:gpt"))
    assert not leaves_machine(ModelSpec("org/model"))


def test_a_judge_that_never_gave_a_verdict_leaves_no_file(tmp_path):
    model = pupil()
    with pytest.raises(GradingError, match="no verdict on 6 of 6"):
        evaluate(model, SUITE, judge=Speaker(lambda prompt: "Hmm.", name="test/mute"), out=tmp_path)
    evaluate(model, SUITE, judge=Speaker(compare), out=tmp_path)
    assert (len(model.asked), list(tmp_path.glob("unfinished*"))) == (6, [])


def test_an_import_checks_the_judges_usage():
    run = evaluate(pupil(), SUITE, judge=Speaker(compare))
    understated = run.header.judge_usage.model_copy(update={"requests": 1})
    with pytest.raises(RecordError, match=r"judge_usage\.requests"):
        regraded(RunRecord.checksummed(dict(run.header) | {"judge_usage": understated}, run.predictions))


@pytest.mark.slow
def test_a_local_model_that_babbles_is_found_out(tiny_llama):
    with pytest.raises(GradingError, match="no verdict on 1 of 1"):
        evaluate(pupil(), SUITE, judge=load_model(tiny_llama, device="cpu"), limit=1)


def test_a_judge_that_is_named_by_a_path_does_not_tell_who_ran_it():
    judge = identity_of(Speaker(str, name="llamacpp:/home/ada/models/judge.gguf", source="api").setup)
    assert ("ada" in judge.model_dump_json(), judge.model.endswith("judge.gguf")) == (False, True)
