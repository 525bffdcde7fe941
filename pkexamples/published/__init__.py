"""Population models from the literature, in hours, mg and L.

Their figures come from public implementations and model fits, not from the papers in full. The
ranges that they allow are our choice, well outside those studied. They are for teaching and
research, not for clinical decisions.
"""

from collections.abc import Callable

import pandas as pd

from pkexamples.population import PopulationModel
from pkexamples.published.antibiotics import gentamicin, meropenem
from pkexamples.published.anticonvulsants import phenobarbital, phenobarbital_voller, phenytoin
from pkexamples.published.others import busulfan, theophylline
from pkexamples.published.renal import cockcroft_gault
from pkexamples.published.vancomycins import vancomycin, vancomycin_buelga, vancomycin_goti

__all__ = [
    "busulfan",
    "cockcroft_gault",
    "gentamicin",
    "meropenem",
    "models",
    "phenobarbital",
    "phenobarbital_voller",
    "phenytoin",
    "theophylline",
    "vancomycin",
    "vancomycin_buelga",
    "vancomycin_goti",
]

_ALL = [vancomycin, vancomycin_goti, vancomycin_buelga, gentamicin, meropenem, busulfan]
_ALL += [phenytoin, phenobarbital, phenobarbital_voller, theophylline]
BY_NAME: dict[str, Callable[[], PopulationModel]] = {make.__name__: make for make in _ALL}


def models() -> pd.DataFrame:
    """List the published models.

    Returns
    -------
    DataFrame
        Indexed by the function that makes each, with its ``Covariates`` and ``Description``.

    Examples
    --------
    >>> pk.published.models().loc["vancomycin", "Covariates"]
    'WT, CRCL'
    """
    rows = {}
    for name, make in BY_NAME.items():
        model = make()
        needed = [n for n, spec in model.covariates.items() if not spec.optional]
        rows[name] = ", ".join(needed), model.description
    return pd.DataFrame.from_dict(rows, "index", columns=["Covariates", "Description"]).rename_axis(
        "Model"
    )
