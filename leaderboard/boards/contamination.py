"""The contamination probe's findings on one run."""

from evaluation.analysis.contamination import LEVEL, TITLES, outcomes
from evaluation.formats.schema import RunHeader
from leaderboard.web.tables import Cell, Column, Line, Table

_ASKS = {
    "item_order": "Does it know which item comes next in the published file?",
    "option_order": "Does it know the order in which the options were published?",
    "min_k": "Do test items surprise it less than like items from another split?",
}
_COLUMNS = (
    Column("benchmark", "Benchmark"),
    Column("test", "Test", css="prose"),
    Column("finding", "Found", css="prose"),
    Column(
        "p_value",
        "p",
        "How often a model that never saw the items would look like this, allowing for the number of tests.",
        "number",
        extras=("unadjusted_p_value",),
    ),
    Column("reading", "Reading", f"A signal is a p of at most {LEVEL}."),
)


def evidence_table(header: RunHeader) -> Table:
    lines = [
        Line(
            [
                Cell(one.benchmark),
                Cell(one.test, TITLES[one.test], _ASKS[one.test]),
                Cell(one.finding),
                Cell(one.adjusted_p, f"{one.adjusted_p:.2g}", extras=(one.result.p_value,))
                if one.result
                else Cell(extras=(None,)),
                Cell(one.reading),
            ],
            css="total" if one.is_signal else "",
        )
        for one in (outcomes(header.contamination) if header.contamination else ())
    ]
    why_none = (
        "This run took only some of the instances, and left the probe out."
        if header.limit
        else "The probe needs a decoder-only model with open weights, so it says nothing about this one."
    )
    return Table("contamination", "Has it seen the test questions?", _COLUMNS, lines, empty=why_none)
