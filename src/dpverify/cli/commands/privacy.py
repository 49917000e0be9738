"""`dpverify privacy`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

from dpverify.cli import output
from dpverify.cli.loading import literal, load_function
from dpverify.core.errors import InputError

if TYPE_CHECKING:
    from dpverify.core.neighbours import Neighbours


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def run(
    mechanism: Annotated[str, typer.Argument(metavar="FILE.py:FUNCTION")],
    epsilon: Annotated[
        str | None, _option("FORMULA", "The bound. Without one, find the worst ratio.")
    ] = None,
    delta: Annotated[str, _option("FORMULA", "The additive slack.")] = "0",
    replace_one: Annotated[str | None, _option("RECORDS", "One record is replaced.")] = None,
    add_remove: Annotated[str | None, _option("RECORDS", "One is added or removed.")] = None,
    each_within: Annotated[str | None, _option("VALUES", "Every answer may move.")] = None,
    pairs: Annotated[str | None, _option("PAIRS", "Just these pairs of inputs.")] = None,
    size: Annotated[
        int | None, typer.Option("--size", "--max-size", help="The number of records or answers.")
    ] = None,
    min_size: Annotated[int | None, typer.Option(help="With --add-remove. Default 0.")] = None,
    distance: Annotated[float | None, typer.Option(help="With --each-within. Default 1.")] = None,
    statistic: Annotated[
        str | None, _option("FUNCTION", "The data is the sum of this vector over the records.")
    ] = None,
    given: output.Given = None,
    at: Annotated[list[str] | None, _option("NAME=VALUE", "Fix a parameter.")] = None,
    worst: Annotated[bool, typer.Option(help="Find the worst ratio as well as check.")] = False,
    certificate: output.Certificate = None,
    timeout: output.Timeout = None,
    as_json: output.Json = False,
) -> None:
    """Check a mechanism's privacy on every adjacent pair."""
    from dpverify.proofs.privacy import privacy_of
    from dpverify.proofs.setting import Setting
    from dpverify.proofs.survey import DEFAULT_TIMEOUT, Survey
    from dpverify.proofs.worst import worst_of

    setting = Setting(load_function(mechanism), given, _values(at or []))
    rules = {"replace_one": replace_one, "add_remove": add_remove, "each_within": each_within}
    summed = statistic and load_function(statistic, beside=mechanism)
    options = {"min_size": min_size, "distance": distance, "statistic": summed}
    space = _space({**rules, "pairs": pairs}, size, options)
    timeout = DEFAULT_TIMEOUT if timeout is None else timeout
    verdicts, results = [], []
    with output.progress_bar() as progress, output.users_prints_aside():
        survey = Survey(setting, space, progress)
        if epsilon is not None:
            verdicts.append(privacy_of(survey, epsilon, delta, timeout))
            results.append(verdicts[0].to_json())
        if epsilon is None or worst:
            found = worst_of(survey, timeout)
            verdicts.append(found.verdict)
            ratio = None if found.ratio is None else str(found.ratio)
            results.append({**found.verdict.to_json(), "value": ratio})
    if as_json:
        output.show_json(results)
    else:
        for verdict in verdicts:
            output.show_verdict(verdict)
    output.save_certificates(certificate, verdicts if verdicts[0] else [])
    output.finish(verdict.status for verdict in verdicts)


def _values(assignments: list[str]) -> dict[str, str]:
    for text in assignments:
        if "=" not in text:
            raise InputError(f"--at takes NAME=VALUE, as in --at eps=1, not {text!r}.")
    return {name.strip(): value for name, _, value in (x.partition("=") for x in assignments)}


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _space(rules: dict[str, str | None], size: int | None, options: dict[str, Any]) -> Neighbours:
    from inspect import signature

    from dpverify.core import neighbours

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
    space: Neighbours = build(literal(text, _flag(rule)), *[size] * (size is not None), **options)
    return space
