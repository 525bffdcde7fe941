"""An empty chart, as a workbook whose dates a spreadsheet won't rewrite."""

import io

from pkexamples.population import PopulationModel

ROWS = 500
COLUMNS = {
    "TIME": "the date and time, such as 2025-03-14 08:30",
    "AMT": "the dose, in mg",
    "DUR": "the length of an infusion, in h; blank for a bolus or a tablet",
    "DV": "the level, in {unit}; below the assay's limit, write it like <0.5",
    "II": "the interval, in h, for a dose that repeats",
    "ADDL": "how many further doses followed at that interval",
    "SS": "1 if this dose has been given at that interval for a long time already",
}


def blank_chart(model: PopulationModel | None) -> bytes:
    """Return an xlsx file with a column for each of the model's covariates, and some notes."""
    from openpyxl import Workbook  # type: ignore[import-untyped]
    from openpyxl.styles import Font  # type: ignore[import-untyped]

    unit = model.concentration_unit if model else "the model's unit"
    columns = {name: text.format(unit=unit) for name, text in COLUMNS.items()}
    specs = {n: spec for n, spec in (model.covariates if model else {}).items() if spec.charted}
    meanings = {n: f"{spec}. Unit: {spec.unit}" if spec.unit else spec for n, spec in specs.items()}
    columns |= {name: str(meanings[name]) for name, spec in specs.items() if not spec.only}
    book = Workbook()
    chart, notes = book.active, book.create_sheet("Notes")
    chart.title, chart.freeze_panes = "Chart", "A2"
    chart.append([*columns, "NOTE"])
    for cell in chart[1]:
        cell.font, cell.data_type = Font(bold=True), "s"
    chart.column_dimensions["A"].width = 18
    for row in range(2, ROWS + 2):
        chart.cell(row, 1).number_format = "yyyy-mm-dd hh:mm"
    lines = ["Each row is one dose or one level. List a trough above the dose that follows it."]
    lines += ["Give each covariate on the first row, and again whenever it is measured."]
    lines += ["Leave out names and hospital numbers."]
    lines += [f"Column {name}: {text}." for name, text in columns.items()]
    lines += [f"You may add {name}: {meanings[name]}." for name in specs if name not in columns]
    for line in lines:
        notes.append([line])
    book.save(file := io.BytesIO())
    return file.getvalue()
