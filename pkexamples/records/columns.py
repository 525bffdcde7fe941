"""Which columns we read, and which would change a row's meaning if we passed them by."""

import re

from pkexamples.patient.frame import CLOCK, SINCE_DOSE
from pkexamples.records.table import Table, refusal
from pkexamples.units import same_unit

RESERVED = ("ID", "TIME", "AMT", "DV", "RATE", "DUR", "II", "ADDL", "SS", "EVID", "MDV", "CMT")
WORKED_OUT = (CLOCK.upper(), SINCE_DOSE.upper())
FLAGS = ("CENS", "CENSORED", "CENSORING", "BLQ", "BQL", "BLOQ")  # of a level below a limit
LIMITS = ("LLOQ", "LOQ")
UNITS = {"TIME": "h", "DUR": "h", "II": "h", "AMT": "mg", "RATE": "mg/h"}

# Other names for our columns. Taken for covariates, they would merge patients or lose doses.
_LOOKALIKES = {
    "ID": r".*\bID|(U?SUBJ(ECT)?|PAT(IENT)?|PT?)ID\b.*|(SUBJ|SUBJECT|PATIENT|MRN|NAME)\b.*",
    "AMT": r"(AMT|DOSE|AMOUNT)\b.*",
    "DV": r"(DV|CONC|CONCENTRATION|LEVEL|OBS|OBSERVATION|OUT|Y)\b.*",
    "RATE": r"(RATE|(INF|INFUSION|IV|DOSE|PUMP) ?RATE|R[12])\b.*",
    "DUR": r"(DUR|DURATION|T ?INF|INF|INFUSION|D[12]|(INF|INFUSION) ?(DUR|TIME|LEN)\w*)\b.*",
    "II": r"(II|INTERVAL|TAU)\b.*",
    "ADDL": r"ADDL\b.*",
    "SS": r"(SS|STEADY)\b.*",
    "CMT": r"(CMT|COMPARTMENT|ROUTE|INPUT)\b.*",
    "EVID": r"EVID\b.*",
    "MDV": r"MDV\b.*",
}

# Columns that other programs act on, with what to do instead. Zero or missing is harmless.
_UNSUPPORTED = {
    "LIMIT": "write a level below its limit as <0.5 in DV",
    "C IGNORE EXCLUDE": "delete the rows that are to be left out",
    "ADM ADMID": "give each dose's compartment in CMT",
    "DAT1 DAT2 DAT3": "pass columns={'DAT1': 'DATE'} or the like",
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


def check_units(table: Table, clock_times: bool) -> None:
    """Refuse stated units of time and dose that aren't ours. The model checks the others."""
    for name, wanted in UNITS.items():
        unit = table.units.get(name, wanted)
        if not (same_unit(unit, wanted) or unit == "-" or name == "TIME" and clock_times):
            raise ValueError(f"column {name} is in {unit}: convert it to {wanted}")


def _check_name(table: Table, name: str) -> None:
    if name.partition(".")[0] in RESERVED and re.fullmatch(r"\w+\.\d+", name):  # pandas renames so
        raise ValueError(f"column {name.partition('.')[0]}: two columns have this name; keep one")
    words = re.sub(r"[\W_]", " ", name)
    meant = next((ours for ours, like in _LOOKALIKES.items() if re.fullmatch(like, words)), None)
    if meant is None or meant in table.columns:
        return
    cells = set(table.columns[name]) - {None}
    if meant in ("ID", "CMT"):
        matters = len(cells) > 1
    elif meant in ("DUR", "RATE"):
        matters = _leaves_a_bolus(table, name)
    else:
        matters = meant == "SS" or any(re.match(r"[<\d.]", str(cell)) for cell in cells)
    if matters:
        raise ValueError(
            f"column {name}: if it stands for {meant}, name it {meant} or pass "
            f"columns={{{name!r}: {meant!r}}}, and check its unit, as none is converted. "
            f"Otherwise give it a different name, or pass columns={{{name!r}: None}}"
        )


def _leaves_a_bolus(table: Table, name: str) -> bool:
    """Say whether a column has a number for a dose that would otherwise be given at once."""
    amounts, *stated = (table.read(n, table.number_or_text, None) for n in ("AMT", "DUR", "RATE"))
    given = table.read(name, lambda cell: re.match(r"[0.,]*[1-9]", str(cell)), None)
    rows = zip(given, amounts, *stated, strict=True)
    return any(cell and amount and not (duration or rate) for cell, amount, duration, rate in rows)
