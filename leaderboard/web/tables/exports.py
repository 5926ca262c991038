"""A table as a CSV or JSON file."""

from collections.abc import Iterator

from django.http import HttpResponse, JsonResponse
from django.utils.http import content_disposition_header

from evaluation.data.spreadsheets import to_csv
from evaluation.statistics.intervals import Estimate
from leaderboard.web.tables import Table


def csv_response(table: Table, name: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.csv")}
    return HttpResponse(to_csv(_csv_rows(table)), "text/csv; charset=utf-8", headers=headers)


def json_response(table: Table) -> JsonResponse:
    results = []
    for line in table.lines:
        fields: dict[str, object] = {}
        for column, cell in zip(table.columns, line.cells, strict=True):
            fields[column.key] = dict(cell.value) if isinstance(cell.value, Estimate) else cell.value
            fields |= zip(column.extras, cell.extras or [None] * len(column.extras), strict=True)
        results.append(fields)
    columns = [{name: getattr(column, name) for name in ("key", "title", "explanation")} for column in table.columns]
    return JsonResponse({"title": table.title, "columns": columns, "count": len(results), "results": results})


def _csv_rows(table: Table) -> Iterator[list[object]]:
    names: list[object] = []
    for column in table.columns:
        names += [column.key, *([f"{column.key}_low", f"{column.key}_high"] if column.kind == "score" else [])]
        names += column.extras
    yield names
    for line in table.lines:
        row: list[object] = []
        for column, cell in zip(table.columns, line.cells, strict=True):
            if isinstance(cell.value, Estimate):
                row += [cell.value.value, cell.value.low, cell.value.high]
            else:
                row += [cell.value, None, None] if column.kind == "score" else [cell.value]
            row += cell.extras or [None] * len(column.extras)
        yield row
