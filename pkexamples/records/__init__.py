"""Tables in the NONMEM layout, read as patients.

`sources` opens a file or DataFrame as a `table` of cells, `columns` checks its header, `clock`
reads its times, `events` turns rows into doses and levels, and `patients` gathers them by ID.
"""

from pkexamples.records.patients import read_patients

__all__ = ["read_patients"]
