"""Which columns we read, and which would change a row's meaning if we passed them by."""

import re

from pkexamples.records.table import Table, refusal

RESERVED = ("ID", "TIME", "AMT", "DV", "RATE", "DUR", "II", "ADDL", "SS", "EVID", "MDV", "CMT")

# Other names for our columns. Taken for covariates, they would merge patients or lose doses.
_LOOKALIKES = {
    "ID": "SUBJECT SUBJ SUBJID USUBJID SUBJECTID PATIENT PATIENTID PATID PTID PID MRN NAME",
    "AMT": "DOSE AMOUNT",
    "DV": "CONC CONCENTRATION LEVEL OBS OBSERVATION Y",
    "DUR": "DURATION TINF INF INFUSION INFDUR",
    "II": "INTERVAL TAU",
    "SS": "STEADY",
    "CMT": "COMPARTMENT ROUTE",
}
_MEANT = {name: name for name in RESERVED} | {
    other: name for name, others in _LOOKALIKES.items() for other in others.split()
}

# Columns that other programs act on, with what to do instead. Zero or missing is harmless.
_UNSUPPORTED = {
    "CENS CENSORED CENSORING BLQ BQL BLOQ LIMIT": "write a level below its limit as <0.5 in DV",
    "C IGNORE EXCLUDE": "delete the rows that are to be left out",
    "ADM ADMID": "give each dose's compartment in CMT",
    "DAT1 DAT2 DAT3": "write each TIME in hours, or as 2025-03-14 08:30",
}


def check_columns(table: Table) -> None:
    """Refuse a column that looks like one of ours, or that asks for something we don't do."""
    for name in table.columns:
        if name not in RESERVED:
            _check_name(table, name)
    for names, advice in _UNSUPPORTED.items():
        for name in filter(table.columns.__contains__, names.split()):
            values = table.read(name, table.number_or_text, None)
            for row, value in zip(table.rows, values, strict=True):
                if value and str(value).upper() not in ("N", "NO"):
                    cause = f"{value!r} is not supported: {advice}, and remove this column"
                    raise refusal(row, name, cause)
    first = next(iter(table.columns))
    for row, cell in zip(table.rows, table.columns[first], strict=True):
        if isinstance(cell, str) and cell.startswith("#"):
            raise refusal(row, first, f"{cell!r} may be a comment: delete the row or the #")


def _check_name(table: Table, name: str) -> None:
    words = re.split(r"[\W_]", name)
    if words[0] in RESERVED and re.fullmatch(r"\w+\.\d+", name):  # as pandas renames it
        raise ValueError(f"column {words[0]}: two columns have this name; keep one")
    meant = "ID" if words[-1] == "ID" else _MEANT.get(words[0])
    if meant is None or meant in table.columns:
        return
    cells = set(table.columns[name]) - {None}
    if meant in ("ID", "CMT"):
        matters = len(cells) > 1
    else:
        matters = meant == "SS" or any(re.match(r"[<\d.]", str(cell)) for cell in cells)
    if matters:
        raise ValueError(
            f"column {name}: if it stands for {meant}, name it {meant} and write it as NONMEM "
            "would (units are never converted); otherwise give it a different name"
        )
