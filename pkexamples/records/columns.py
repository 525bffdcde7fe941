"""Which columns we read, and which would change a row's meaning if we passed them by."""

import re

from pkexamples.records.table import Table, refusal

RESERVED = ("ID", "TIME", "AMT", "DV", "RATE", "DUR", "II", "ADDL", "SS", "EVID", "MDV", "CMT")

# Other names for our columns. Taken for covariates, they would merge patients or lose doses.
_LOOKALIKES = {
    "ID": "SUBJECT SUBJ SUBJID USUBJID SUBJECTID PATIENT PATIENTID PATID PTID PID MRN",
    "AMT": "DOSE AMOUNT",
    "DV": "CONC CONCENTRATION LEVEL OBS OBSERVATION Y",
    "DUR": "DURATION TINF INF INFUSION INFDUR",
    "II": "INTERVAL TAU",
    "SS": "STEADY",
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
    present = set(table.columns)
    if "RATE" in present:
        present.add("DUR")  # either one describes an infusion
    for name in table.columns:
        if name in RESERVED:
            continue
        first_word = re.split(r"[\W_]", name)[0]
        if first_word in RESERVED and re.fullmatch(r"\w+\.\d+", name):  # as pandas renames it
            raise ValueError(f"column {first_word}: two columns have this name; keep one")
        if (meant := _MEANT.get(first_word)) and meant not in present:
            raise ValueError(
                f"column {name}: name it {meant} if that is what it holds (units are never "
                "converted); otherwise give it a different name"
            )
    for names, advice in _UNSUPPORTED.items():
        for name in filter(present.__contains__, names.split()):
            values = table.read(name, table.number_or_text, 0.0)
            for row, value in zip(table.rows, values, strict=True):
                if value and str(value).upper() not in ("N", "NO"):
                    cause = f"{value!r} is not supported: {advice}, and remove this column"
                    raise refusal(row, name, cause)
    first = next(iter(table.columns))
    for row, cell in zip(table.rows, table.columns[first], strict=True):
        if isinstance(cell, str) and cell.startswith("#"):
            raise refusal(row, first, f"{cell!r} may be a comment: delete the row or the #")
