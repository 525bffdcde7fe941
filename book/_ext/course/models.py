"""Write the page of published models from the models themselves."""

import inspect
import math
import re
from dataclasses import fields

from pkexamples import published
from pkexamples.decisions.targets import name_of
from pkexamples.display.numbers import significant
from pkexamples.display.output import escape_markdown

PAGE = "book/back-matter/models"
RULES = {
    "linear": "a straight line",
    "forward": "the earlier value",
    "backward": "the later value",
}


def append_models(app, docname, source):
    if docname == PAGE:
        names = published.models().index
        source[0] += "\n" + "\n\n".join(part for name in names for part in _section(name)) + "\n"


def _section(name):
    make = getattr(published, name)
    model = make()
    summary, _, notes = re.split(r"\n\n\w+\n-+\n", inspect.getdoc(make))[0].partition("\n\n")
    yield f"## {name}"
    yield escape_markdown(model.description)
    yield summary.replace("Return", f"`pk.published.{name}()` returns", 1)
    yield notes
    yield "**Covariates.**" if model.covariates else "**Covariates.** None."
    yield "\n".join(_covariate(model, covariate) for covariate in model.covariates)
    yield "**Variances** of the random effects, on the log scale."
    yield _variances(model)
    for (one, other), covariance in model.covariances.items():
        yield f"The covariance of {one} and {other} is {significant(covariance)}."
    if isinstance(model.occasions, str):
        yield f"The column `{model.occasions}` labels the occasions."
    elif model.occasions:
        yield f"An occasion lasts {model.occasions:g} h."
    yield f"**Residual error,** for levels in {model.concentration_unit}: {_error(model.error)}."
    if model.practice:
        yield from _practice(model.practice, model.concentration_unit)


def _covariate(model, name):
    covariate = model.covariates[name]
    needed = "optional" if covariate.optional else "required"
    needed = needed if covariate.charted else "worked out by the model"
    if covariate.derive:
        needed += ", unless the chart has what it is calculated from"
    facts = [f"{escape_markdown(str(covariate))}."]
    for label, ends in [("Studied", covariate.studied), ("Allowed", covariate.allowed)]:
        if ends:
            facts.append(f"{label}: {_range(ends, covariate.unit)}.")
    if rule := model.rule_for(name):
        facts.append(f"Between measurements: {RULES[rule]}.")
    return f"- `{name}` ({'; '.join(filter(None, [covariate.unit, needed]))}): {' '.join(facts)}"


def _variances(model):
    columns = {"Between patients": model.variances, "Between occasions": model.occasion_variances}
    columns = {heading: column for heading, column in columns.items() if column}
    rows = [["Parameter", *columns], ["---"] * (len(columns) + 1)]
    for name in {**model.variances, **model.occasion_variances}:
        rows.append([name, *(significant(c.get(name, math.nan)) for c in columns.values())])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _error(error):
    values = {field.name: getattr(error, field.name) for field in fields(error)}
    settings = [
        f"`{name}={value!r}`" if isinstance(value, str) else f"`{name}={value:.4g}`"
        for name, value in values.items()
    ]
    return f"`pk.{type(error).__name__}` with {', '.join(settings)}"


def _practice(practice, unit):
    auc_unit = unit.replace("/", "·h/")
    targets = [
        f"{name_of(key)} {_range(ends, auc_unit if key == 'auc' else unit)}"
        for key, ends in practice.target.items()
    ]
    intervals = " or ".join(f"{hours:g}" for hours in practice.intervals)
    yield (
        f"**Target,** at steady state: {'; '.join(targets)}. "
        f"Source: {escape_markdown(practice.source)}."
    )
    yield (
        f"**Doses tried:** {_range(practice.limits, 'mg')} in steps of {practice.step:g} mg, "
        f"every {intervals} h."
    )


def _range(ends, unit):
    low, high = ends
    return (
        f"at least {low:g} {unit}" if math.isinf(high) else f"{low:g} to {high:g} {unit}"
    ).strip()
