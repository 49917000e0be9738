"""`dpverify privacy`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dpverify.cli import output
from dpverify.cli.loading import literal, load_function
from dpverify.cli.options import (
    At,
    Certificate,
    Given,
    Jobs,
    Json,
    Plots,
    Scheduler,
    Timeout,
    assignments,
    text_option,
)
from dpverify.core.errors import InputError
from dpverify.core.files import write_atomically
from dpverify.core.workers import workers

if TYPE_CHECKING:
    from dpverify.core.neighbours import Neighbours


def run(
    command: typer.Context,
    mechanism: Annotated[str, typer.Argument(metavar="FILE.py:FUNCTION")],
    epsilon: Annotated[
        str | None, text_option("FORMULA", "The bound. Without one, find the worst ratio.")
    ] = None,
    delta: Annotated[str, text_option("FORMULA", "The additive slack.")] = "0",
    replace_one: Annotated[str | None, text_option("RECORDS", "One record is replaced.")] = None,
    add_remove: Annotated[str | None, text_option("RECORDS", "One is added or removed.")] = None,
    each_within: Annotated[str | None, text_option("VALUES", "Every answer may move.")] = None,
    pairs: Annotated[str | None, text_option("PAIRS", "Just these pairs of inputs.")] = None,
    size: Annotated[
        int | None, typer.Option("--size", "--max-size", help="The number of records or answers.")
    ] = None,
    min_size: Annotated[int | None, typer.Option(help="With --add-remove. Default 0.")] = None,
    distance: Annotated[float | None, typer.Option(help="With --each-within. Default 1.")] = None,
    statistic: Annotated[
        str | None, text_option("FUNCTION", "The data is the sum of this vector over the records.")
    ] = None,
    given: Given = None,
    at: At = None,
    worst: Annotated[bool, typer.Option(help="Find the worst ratio as well as check.")] = True,
    report: Annotated[
        Path | None, text_option("FILE", "Write a .html, .tex or .md report, whatever the verdict.")
    ] = None,
    plots: Plots = None,
    certificate: Certificate = None,
    timeout: Timeout = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Check a mechanism's privacy on every adjacent pair."""
    from dpverify.proofs.mechanisms.privacy import privacy_of
    from dpverify.proofs.mechanisms.setting import Setting
    from dpverify.proofs.mechanisms.survey import DEFAULT_TIMEOUT, Survey
    from dpverify.proofs.mechanisms.worst import worst_of

    if report or plots:
        from dpverify.reports import publishing
        from dpverify.reports.privacy import privacy_report

    kind = publishing.format_of(report) if report else ""
    command.with_resource(workers(jobs, scheduler=scheduler))
    setting = Setting(load_function(mechanism), given, assignments(at, "--at", "eps=1"))
    rules = {"replace_one": replace_one, "add_remove": add_remove, "each_within": each_within}
    summed = statistic and load_function(statistic, beside=mechanism)
    options = {"min_size": min_size, "distance": distance, "statistic": summed}
    space = _space({**rules, "pairs": pairs}, size, options)
    timeout = DEFAULT_TIMEOUT if timeout is None else timeout
    verdicts, results, claim = [], [], None
    with output.progress_bar() as progress, output.users_prints_aside():
        survey = Survey(setting, space, progress)
        if epsilon is not None:
            verdicts.append(privacy_of(survey, epsilon, delta, timeout))
            results.append(verdicts[0].to_json())
            bounds = setting.expression(epsilon, "epsilon"), setting.expression(delta, "delta")
            claim = *bounds, verdicts[0]
        asked = epsilon is None or worst and verdicts[0].status != "unknown"
        found = worst_of(survey, timeout) if asked or report or plots else None
        if found is not None and asked and (found.verdict or epsilon is None):
            verdicts.append(found.verdict)
            ratio = None if found.ratio is None else str(found.ratio)
            results.append({**found.verdict.to_json(), "value": ratio})
    if as_json:
        output.show_json(results)
    else:
        for verdict in verdicts:
            output.show_verdict(verdict)
    output.save_certificates(certificate, verdicts[:1])
    if found is not None and (report or plots):
        with output.users_prints_aside():
            pages = publishing.pages([privacy_report(survey, claim, found, timeout)])
        if report:
            write_atomically(report, publishing.written(pages, kind))
        saved = [*filter(None, [report]), *(publishing.save_plots(pages, plots) if plots else ())]
        typer.echo(f"Wrote {', '.join(map(str, saved)) or 'no plots: there are none'}.", err=True)
    output.finish([verdicts[0].status])


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _space(rules: dict[str, str | None], size: int | None, options: dict[str, Any]) -> Neighbours:
    from inspect import signature

    from dpverify.core import neighbours
    from dpverify.core.boxes import read_box

    chosen = {name: text for name, text in rules.items() if text is not None}
    if len(chosen) != 1:
        raise InputError(f"Give exactly one neighbour rule: {', '.join(map(_flag, rules))}.")
    ((rule, text),) = chosen.items()
    build = getattr(neighbours, rule)
    if (size is None) != (rule == "pairs"):
        raise InputError(f"{_flag(rule)} {'needs' if size is None else 'takes no'} --size.")
    options = {name: value for name, value in options.items() if value is not None}
    for name in sorted(options.keys() - signature(build).parameters.keys()):
        raise InputError(f"{_flag(name)} does not go with {_flag(rule)}.")
    items = read_box(text) or literal(text, _flag(rule))
    space: Neighbours = build(items, *[size] * (size is not None), **options)
    return space
