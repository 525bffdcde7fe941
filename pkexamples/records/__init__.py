"""Tables in the NONMEM layout, read as patients.

`sources` opens a file, a `workbook` or a DataFrame, and `layout` finds the `table` of cells in it.
`columns` checks its header, `clock` reads its times, and `events` turns rows into doses and
levels. `patients` gathers them by ID, and `chart_checks` looks over each patient's rows together.
"""

from pkexamples.records.patients import read_patients

__all__ = ["read_patients"]
