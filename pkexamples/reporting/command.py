"""The command line: ``python -m pkexamples``."""

import argparse
import math
import re
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pkexamples import worked_examples
from pkexamples.decisions import LevelAt, TimeAbove
from pkexamples.patient import Patient
from pkexamples.population import PopulationModel
from pkexamples.published import BY_NAME, models
from pkexamples.records import read_patients
from pkexamples.reporting.blank import blank_chart
from pkexamples.reporting.page import NOT_CLINICAL, write_whole
from pkexamples.reporting.sections import report

MODEL_HELP = f"{', '.join(BY_NAME)}; or a .py file of yours that sets `model` to a PopulationModel"
EXAMPLES = """\
A chart has a row for each dose or level, and the columns TIME (hours, or dates and times),
AMT (mg), DUR (h of infusion), DV (the level) and the model's covariates. The command `blank`
writes an empty one, and `models` lists each model's covariates.

examples:
  python -m pkexamples report chart.xlsx --model vancomycin --output report.html
  python -m pkexamples report ward.csv --id 17 --model gentamicin --output 17.html \\
      --target peak=16:25 --target trough=:1 --step 20 --limits 200 600 --intervals 24 48
"""
# The package's messages name its keywords, and here the reader needs the options instead.
_AS_OPTIONS = {
    r"dates='(\w+) first'": r"--dates \1-first",
    r"columns=\{'([^']+)': '(\w+)'\}": r'--column "\1=\2"',
    r"columns=\{'([^']+)': None\}": r'--column "\1="',
    r"dv_on_dose_rows='trough'": "--dv-on-dose-rows trough",
    r"\. To go ahead regardless, pass allow_conflict=True": "",
    r", or pass pandas\.read_excel\(.*\)": "",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    options = _parser().parse_args(arguments)
    for stream in (sys.stdout, sys.stderr):  # a console may lack µ or ·
        getattr(stream, "reconfigure", dict)(errors="replace")
    try:
        print(options.run(options))
    except Exception as error:  # a user's own model can fail in any way
        message = (
            str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
        )
        if isinstance(error, OSError) and error.strerror:
            message = f"{error.filename2 or error.filename}: {error.strerror}"
        for keyword, option in _AS_OPTIONS.items():
            message = re.sub(keyword, option, message)
        print(f"error: {message}", file=sys.stderr)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    about = "Bayesian forecasts for one patient. With no command, print the worked examples. "
    about += NOT_CLINICAL
    parser = argparse.ArgumentParser("python -m pkexamples", description=about)
    parser.set_defaults(run=lambda options: worked_examples.report())
    commands = parser.add_subparsers(title="commands")

    about = "write one patient's report, as an HTML page"
    layout: Any = {"epilog": EXAMPLES, "formatter_class": argparse.RawDescriptionHelpFormatter}
    command = commands.add_parser(
        "report", help=about, description=f"{about.capitalize()}.\n{NOT_CLINICAL}", **layout
    )
    command.set_defaults(run=_report)
    add = command.add_argument
    add("chart", type=Path, metavar="CHART", help="a CSV or xlsx file")
    add("--model", required=True, metavar="NAME", help=MODEL_HELP)
    add("--output", required=True, type=Path, metavar="FILE", help="the .html file to write")
    add("--id", help="which patient, if the file has several")
    add(
        "--target",
        action="append",
        metavar="MEASURE=LOW:HIGH",
        help="at steady state: auc (over 24 h), peak, trough, level@HOURS after the dose, or "
        "above@THRESHOLD (a fraction of the time). Leave out an end that is open, and repeat the "
        "option for several. Default: the model's",
    )
    add(
        "--step", type=float, metavar="MG", help="doses are multiples of this. Default: the model's"
    )
    add("--limits", type=float, nargs=2, metavar=("LOW", "HIGH"), help="the doses allowed, in mg")
    add("--intervals", type=float, nargs="+", metavar="HOURS", help="the intervals allowed")
    add(
        "--dates",
        choices=["day-first", "month-first", "day first", "month first"],
        metavar="{day-first,month-first}",
        help="how to read 03/04/2025",
    )
    add(
        "--column",
        action="append",
        default=[],
        metavar="YOURS=OURS",
        help="rename a column, as in CONC=DV; with nothing after =, leave it out",
    )
    add("--dv-on-dose-rows", choices=["trough", "ignore"], help="what a level on a dose's row is")

    about = "write an empty chart to fill in, as xlsx"
    command = commands.add_parser("blank", help=about, description=f"{about.capitalize()}.")
    command.set_defaults(run=_blank)
    command.add_argument("file", type=Path, metavar="FILE", help="the .xlsx file to write")
    command.add_argument(
        "--model", metavar="NAME", help=f"add columns for its covariates: {MODEL_HELP}"
    )
    commands.add_parser("models", help="list the published models").set_defaults(run=_models)
    return parser


def _report(options: argparse.Namespace) -> str:
    if options.output.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"--output must end in .html, unlike {options.output.name}")
    model, target = _model(options.model), dict(map(_target, options.target or [])) or None
    if not all("=" in pair for pair in options.column):
        raise ValueError("--column must be like CONC=DV")
    patients = read_patients(
        options.chart,
        dates=options.dates and options.dates.replace("-", " "),
        columns={
            theirs: ours or None for theirs, _, ours in (x.rpartition("=") for x in options.column)
        },
        dv_on_dose_rows=options.dv_on_dose_rows,
    )
    key = _chosen(patients, options.id)
    who = "" if list(patients) == ["1"] else f"ID {key} in "
    written = report(
        model,
        patients[key],
        target=target,
        step=options.step,
        limits=options.limits,
        intervals=options.intervals,
        title=f"Forecast for {who}{options.chart.name}",
    )
    written.save(options.output)
    concerns = [f"Caution: {text}" for text in written.concerns]
    return "\n".join([*concerns, *written.summary, NOT_CLINICAL, f"Wrote {options.output}"])


def _blank(options: argparse.Namespace) -> str:
    if options.file.suffix.lower() != ".xlsx":
        raise ValueError(f"the file must end in .xlsx, unlike {options.file.name}")
    if options.file.exists():
        raise ValueError(
            f"{options.file} is there already, and may hold a chart: choose another name"
        )
    write_whole(options.file, blank_chart(_model(options.model) if options.model else None))
    return f"Wrote {options.file}"


def _models(options: argparse.Namespace) -> str:
    rows = models().itertuples()
    return "\n".join(
        f"{name} ({needs or 'no covariates'})\n    {text}" for name, needs, text in rows
    )


def _model(name: str) -> PopulationModel:
    if name.lower() in BY_NAME:
        return BY_NAME[name.lower()]()
    if not name.endswith(".py"):
        raise ValueError(f"there is no model {name!r}. Choose from {MODEL_HELP}")
    try:
        model = runpy.run_path(name).get("model")
    except (OSError, KeyboardInterrupt):
        raise
    except BaseException as error:
        raise ValueError(f"{name} failed with {type(error).__name__}: {error}") from error
    if not isinstance(model, PopulationModel):
        raise ValueError(f"{name} must set the name `model` to a pkexamples.PopulationModel")
    return model


def _chosen(patients: dict[str, Patient], key: str | None) -> str:
    if key in patients or (key is None and len(patients) == 1):
        return key or next(iter(patients))
    problem = "has several patients" if key is None else f"has no ID {key}"
    listed = ", ".join(list(patients)[:100]) + (", and more" if len(patients) > 100 else "")
    raise ValueError(f"the file {problem}. Choose one with --id: {listed}")


def _target(text: str) -> tuple[Any, tuple[float, float]]:
    number = r"(\d+\.?\d*|\.\d+)"
    form = rf"(?:(?:(auc|peak|trough)|(level|above)@{number})=)?{number}?[:-]{number}?"
    if not (match := re.fullmatch(form, text.lower().replace(" ", ""))) or not (
        match[4] or match[5]
    ):
        raise ValueError(
            f"--target must be like auc=400:600, trough=:1 or above@2=0.4:, not {text!r}"
        )
    key = (
        {"level": LevelAt, "above": TimeAbove}[match[2]](float(match[3])) if match[2] else match[1]
    )
    return key or "auc", (float(match[4] or 0), float(match[5] or math.inf))
