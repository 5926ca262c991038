import json
import re

import pytest

from evaluation.errors import DataError
from evaluation.published import BOARDS, helm, promptbench
from evaluation.published.sheets import Figure
from tests.support.published import FILES, markdown, record, result

PAGES = FILES["published_promptbench"]


def values(sheet):
    return {entry.name: {key: figure.value for key, figure in entry.figures.items()} for entry in sheet.entries}


def test_capabilities_has_scores_and_times_and_equal_figures_share_a_place():
    scores, times = helm.capabilities(FILES["published_helm_capabilities"])
    assert values(scores)["Owl-5"] == {"mean-score": 0.8, "riddles": 0.7, "mean-time-s": 30}
    assert values(times)["Owl-5"] == {"mean-time-s": 30, "riddles": 31}
    assert [place for place, _ in scores.best_first(scores.measures[0])] == [1, 2, 2, 4]
    assert times.best_first(times.measures[0])[-1][1].name == "Owl-5"


def test_classic_keeps_the_published_win_rates_and_leaves_out_what_is_missing():
    sheets = {sheet.key: sheet for sheet in helm.classic(FILES["published_helm_classic"])}
    dimensions = ["accuracy", "calibration", "robustness", "fairness", "bias", "toxicity", "efficiency"]
    assert list(sheets) == ["overview", *dimensions]
    assert values(sheets["overview"])["Ant 7B"] == dict.fromkeys(dimensions, 0.4) | {"accuracy": 0.8}
    assert values(sheets["accuracy"])["Ant 7B"] == {"mean-win-rate": 0.8}
    assert values(sheets["calibration"])["Ant 7B"] == {"mean-win-rate": 0.4, "quiz-closed": 0.3, "quiz-open": 0.5}
    assert [measure.lower_is_better for measure in sheets["calibration"].measures] == [False, True, True]
    assert [measure.title for measure in sheets["bias"].measures] == [
        "Mean win rate",
        "Quiz (open): Stereotypes (gender)",
    ]
    assert values(sheets["bias"])["Ant 7B"]["quiz-open-stereotypes-gender"] == 0


@pytest.mark.parametrize("text", ["", "[]", "{}", record("A", "a", result("Mean score", "Mean", "high"))])
def test_a_file_that_is_no_record_is_named(text):
    with pytest.raises(DataError, match=r"^odd\.json is not a record of a HELM board: "):
        helm.capabilities({"odd.json": text})


def test_attacks_keep_spreads_and_gaps_and_mend_spellings():
    by_data, by_attack, *_ = promptbench.adversarial_prompts(PAGES)
    assert [measure.title for measure in by_data.measures] == ["Average", "MRPC"]
    assert [(entry.name, entry.figures) for _, entry in by_data.best_first(by_data.measures[0])] == [
        ("Firm", {"average": Figure(-0.1, 0)}),
        ("Frail", {"average": Figure(0.4, 0.3), "mrpc": Figure(0.5, 0.2)}),
    ]
    [attack] = by_attack.measures
    assert (attack.title, [entry.name for _, entry in by_attack.best_first(attack)]) == (
        "TextFooler",
        ["Firm", "Frail"],
    )


def test_the_known_slip_is_marked_and_not_changed():
    doubted = [
        (sheet.key, entry.name, figure.value)
        for sheet in promptbench.dyval(PAGES)
        for entry in sheet.entries
        for figure in entry.figures.values()
        if figure.doubt
    ]
    assert doubted == [("complexity-1", "ChatGPT", 10.5)]


def test_prompt_engineering_has_a_sheet_of_methods_for_each_model():
    assert {sheet.model: values(sheet) for sheet in promptbench.prompt_engineering(PAGES)} == {
        "Lark": {"baseline": {"sums": 10, "dates": 30}, "CoT": {"sums": 20.5}},
        "Wren": {"baseline": {"sums": 40}, "CoT": {"sums": 50}},
    }


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "has no table under the heading 'All results'"),
        ("| Model | A |\n|-|-|\n| Lark | 1 | 2 |", "the row 'Lark' has 3 cells, not 2"),
        ("| Model | A |\n|-|-|\n| Lark | nan |", "the row 'Lark' has 'nan', which is not a figure"),
    ],
)
def test_a_broken_table_is_named(table, message):
    with pytest.raises(DataError, match=message):
        promptbench.dyval({"docs/leaderboard/dyval.md": markdown({"All results": table})})


@pytest.mark.parametrize(("name", "count"), [("helm-capabilities", 68), ("helm-classic", 67)])
def test_every_figure_of_helm_is_the_one_in_its_source_file(mirror, name, count):
    board = BOARDS[name]
    sheets = {sheet.title: values(sheet) for sheet in board.read()}
    assert {len(models) for models in sheets.values()} == {count}
    for path in board.source.files:
        source = json.loads((mirror / board.source.repo / path).read_text())
        model, results = source["model_info"]["name"], source["evaluation_results"]
        assert f"/{board.release}/" in results[0]["source_data"]["url"][0]
        listed = [("Accuracy", row["evaluation_name"], row["score_details"]["score"]) for row in results]
        for row in results:
            details = row["score_details"]["details"].items()
            listed += [(detail["tab"], title, detail["score"]) for title, detail in details if " - " in title]
        expected = {title: {} for title in sheets}
        for tab, title, score in listed:
            if tab not in sheets or score in (None, -1):
                continue
            key = re.sub(r"\W+", "-", title if tab == "Bias" else title.split(" - ")[0]).strip("-").lower()
            if title.startswith("Mean win rate"):
                expected["Overview"][tab.lower()] = expected[tab]["mean-win-rate"] = score
            elif title == "Mean score - Efficiency":
                expected["Accuracy"]["mean-time-s"] = expected[tab]["mean-time-s"] = score
            else:
                expected[tab][key] = score
        assert {title: models[model] for title, models in sheets.items()} == expected


@pytest.mark.parametrize("name", ["promptbench-attacks", "promptbench-dyval"])
def test_every_figure_of_promptbench_is_in_its_row_and_column_of_the_source(mirror, name):
    board = BOARDS[name]
    text = (mirror / board.source.repo / board.path).read_text()
    for old, new in ("MPRC", "MRPC"), ("TextFoller", "TextFooler"), ("Avg", "Average"), ("V2", "v2"):
        text = text.replace(old, new)
    expected = []
    for table in re.findall(r"(?:^\|.*\n?)+", text, re.MULTILINE):
        header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
        expected.append(
            {
                (row[0], title): tuple(map(float, cell.split("±")))
                for row in rows
                for title, cell in zip(header[1:], row[1:], strict=True)
                if cell != "-"
            }
        )
    figures = [
        {
            (entry.name, measure.title): (figure.value,) if figure.spread is None else (figure.value, figure.spread)
            for entry in sheet.entries
            for measure in sheet.measures
            if (figure := entry.figures.get(measure.key))
        }
        for sheet in board.read()
    ]
    assert figures == [expected[index] for index in ((0, 2, 1, 3) if name.endswith("attacks") else range(5))]


def test_every_figure_of_prompt_engineering_is_in_the_source(mirror):
    board = BOARDS["promptbench-prompting"]
    lines = (mirror / board.source.repo / board.path).read_text().splitlines()
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line.startswith("|"))
    assert {
        (sheet.model, measure.title, entry.name): entry.figures[measure.key].value
        for sheet in board.read()
        for entry in sheet.entries
        for measure in sheet.measures
        if measure.key in entry.figures
    } == {
        (row[0].replace(" ", ""), row[1], method): float(cell)
        for row in rows
        for method, cell in zip(header[2:], row[2:], strict=True)
        if cell
    }
