"""Regimens: their names, the one on a chart, and the exposure that each of many would give."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from pkexamples.decisions.sizes import Doses, Window, by_size, resized
from pkexamples.patient import Dose, Patient
from pkexamples.patient.chart import in_order
from pkexamples.posterior import Exposure, PlugIn, Posterior
from pkexamples.validation import instance

Regimen = Dose | Sequence[Dose]
USUAL_INTERVALS = np.array([4, 6, 8, 12, 18, 24, 36, 48, 72])  # h
LATE = 0.15  # of an interval: doses this far off a usual one were still meant to keep to it


def charted_regimen(patient: Patient) -> Dose:
    """Return the regimen that carries on as the chart leaves off.

    Parameters
    ----------
    patient : Patient
        With at least one dose.

    Returns
    -------
    Dose
        Like the last dose, at the time when the next is due, or at the last level if that is
        later. Its `interval` is the charted one, or the usual one nearest to the latest gaps.
        After a single dose it has none.

    Examples
    --------
    >>> doses = [pk.Dose(time, 500, duration=1) for time in (0, 8.2, 15.9)]
    >>> regimen = pk.charted_regimen(pk.Patient(doses))
    >>> regimen.time, regimen.amount, regimen.interval
    (23.9, 500.0, 8.0)
    """
    instance("patient", patient, Patient)
    given = [dose for spell in patient.dosing.spells for dose in spell.doses if dose.run.amount]
    if not given:
        raise ValueError("patient has no dose to carry on from")
    # Tablets of two strengths, taken together, are one dose.
    dosings = [list(group) for _, group in groupby(given, key=lambda dose: dose.moment.time)]
    time, last = (
        dosings[-1][0].moment.time,
        max((x.run for x in dosings[-1]), key=lambda run: run.duration),
    )
    amount = sum(x.run.amount for x in dosings[-1] if x.run.duration == last.duration)
    interval = last.interval if last.steady_state or (last.count or 1) > 1 else None
    if interval is None and len(dosings) > 1:
        gaps = np.diff([group[0].moment.time for group in dosings[-4:]])
        # The last gap may be a late dose or a new interval, and the ones before tell which.
        gap = gaps[-1] if len(gaps) < 3 or abs(gaps[-1] / gaps[-2] - 1) < LATE else np.median(gaps)
        usual = USUAL_INTERVALS[np.abs(USUAL_INTERVALS / gap - 1).argmin()]
        interval = float(usual if abs(usual / gap - 1) <= LATE else round(gap) or gap)
    if last.duration >= (interval or USUAL_INTERVALS[3]):  # an infusion that runs on
        interval = last.interval if interval == last.interval and interval else last.duration
    due = max([time + (interval or last.duration), *(level.time for level in patient.levels[-1:])])
    open_ended = {"interval": interval, "count": None, "steady_state": False, "row": None}
    return replace(last, time=round(due, 8), amount=amount, **open_ended)  # type: ignore[arg-type]


def describe(regimen: Regimen) -> str:
    """Name a regimen in full, such as "1000 mg over 2 h every 12 h"."""
    doses = in_order("regimens", regimen, Dose)
    return ", then ".join(
        _describe(dose) + (f" from {dose.time:.4g} h" if number else "")
        for number, dose in enumerate(doses)
    )


def listed(regimens: Regimen | Iterable[Regimen]) -> list[Doses]:
    """Return each regimen as its doses in order."""
    found = []
    for regimen in regimens if isinstance(regimens, Iterable) else [regimens]:
        doses = in_order("regimens", regimen, Dose)
        if not doses or isinstance(regimen, Dose) and regimen.interval is None:
            raise ValueError(
                f"regimens must hold Dose objects with an interval, or lists of doses: {regimen!r}"
            )
        found.append(doses)
    if not found:
        raise ValueError("regimens must hold at least one Dose")
    return found


def exposures(
    posterior: Posterior | PlugIn, regimens: Sequence[Doses], window: Window
) -> Iterator[Exposure]:
    """Yield each regimen's exposure. Those that differ only in size share their work."""
    if not isinstance(posterior, Posterior | PlugIn):
        raise ValueError(f"posterior must come from fit or find_map: {type(posterior).__name__}")
    shapes, sizes = [], defaultdict(list)
    for doses in regimens:
        size = max(dose.amount for dose in doses)
        shapes.append(resized(doses, 1 / (size or 1)))
        sizes[shapes[-1]].append(size)
    waiting = {shape: by_size(posterior, shape, own, window) for shape, own in sizes.items()}
    return (next(waiting[shape]) for shape in shapes)


def _describe(dose: Dose) -> str:
    if not dose.amount:
        return "no drug"
    if dose.duration and dose.duration == dose.interval and dose.count is None:
        return f"{24 * dose.amount / dose.duration:.5g} mg a day by continuous infusion"
    text = f"{dose.amount:.6g} mg" + (f" over {dose.duration:.3g} h" if dose.duration else "")
    text += f" into compartment {dose.compartment}" if dose.compartment in ("central", 2) else ""
    if dose.interval and (dose.count != 1 or dose.steady_state):
        text += f" every {dose.interval:g} h" + (f" for {dose.count} doses" if dose.count else "")
    return text
