"""`comfy-checks fix`."""

from __future__ import annotations

import argparse
from collections.abc import Callable

from ..api import DEFAULT_TIMEOUT, diagnose
from ..core.errors import InputError
from ..core.i18n import _, current_language
from ..core.skip import Skip
from ..core.status import ALARMS
from ..diagnosis.gather import parts_for
from ..diagnosis.run import run_checks
from ..evidence import required
from ..output import terminal
from ..output.outcome import show_steps
from ..output.progress import shown
from ..probes.host import this_system
from ..probes.install import Target
from ..repairs.journal import Journal
from ..repairs.plan import Examination, Option
from ..repairs.run import RepairRun
from ..topics.registry import all_checks, all_repairs
from .options import add_options
from .result import Result, concluded, print_json
from .target import find_install, install_to_change, named


def _options() -> dict[str, dict[str, Option]]:
    """For each option's name, the repairs that declare it."""
    found: dict[str, dict[str, Option]] = {}
    for repair in all_repairs().values():
        for option in repair.options:
            found.setdefault(option.name, {})[repair.id] = option
    return found


def _given(options: argparse.Namespace) -> dict[str, list[str]]:
    """The values of the chosen repair's own options."""
    given = {}
    for name, users in _options().items():
        values, declared = getattr(options, f"repair_{name}") or [], users.get(options.repair)
        if declared is None:
            if values:
                raise InputError(
                    _("--{name} belongs to these repairs: {ids}", name=name, ids=", ".join(users))
                )
        elif "" in values or (declared.required and not values):
            usage = f"--{name}={declared.placeholder}"
            raise InputError(_("The repair {repair} needs {option}.", repair=options.repair, option=usage))
        elif len(values) > 1 and not declared.repeated:
            raise InputError(_("Give --{name} only once.", name=name))
        elif values:
            given[name] = list(dict.fromkeys(values))
    return given


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "repair", nargs="?", metavar="ID", choices=list(all_repairs()), help=", ".join(all_repairs())
    )
    add_options(parser.add_argument, "comfyui", "python", "snapshot", "timeout")
    for name, users in _options().items():
        parser.add_argument(
            f"--{name}",
            dest=f"repair_{name}",
            action="append",
            metavar=next(iter(users.values())).placeholder,
            help="; ".join(f"{id}: {_(option.help)}" for id, option in users.items()),
        )
    parser.add_argument("--apply", action="store_true", help=_("make the change, and check that it worked"))
    parser.add_argument(
        "--force",
        action="store_true",
        help=_("make the edit of kitchen-unlock without comparing the backends first"),
    )


def _examine(
    where: dict[str, str],
    target: Target | None,
    timeout: float,
    progress: Callable[[str], None],
    quick: bool = False,
) -> Examination:
    found = diagnose(
        where.get("comfyui"),
        python=where.get("python"),
        snapshot=where.get("snapshot"),
        workflow=where.get("workflow"),
        quick=quick,
        timeout=timeout,
        lang=current_language(),
        progress=progress,
    )
    return Examination(found._snapshot, {finding.check: finding for finding in found.findings}, target)


def _unexamined(examined: Examination) -> str | None:
    """Why most checks could not look for something to repair, if they could not."""
    try:
        required.python(examined.s)
    except Skip as reason:
        return str(reason)
    return next((str(f) for f in examined.findings.values() if f.skip_reason == "error"), None)


def _list(examined: Examination, *, as_json: bool) -> int:
    # The checks that call for each repair, by the repair's id and options.
    called: dict[tuple[str, ...], list[str]] = {}
    for check, finding in examined.findings.items():
        if finding.repair_words:
            called.setdefault(finding.repair_words, []).append(check)
    last = Journal(examined.s.install).last() if examined.target and examined.s.install else None
    unexamined = _unexamined(examined)
    status = int(bool(unexamined) and not called)
    if as_json:
        repairs = [
            {
                "id": id,
                "title": _(all_repairs()[id].title),
                "checks": checks,
                "command": examined.command("fix", id, *words),
            }
            for (id, *words), checks in called.items()
        ]
        latest = {"repair": last.repair, "state": last.state} if last else None
        print_json({"repairs": repairs, "last": latest, "unknown": unexamined})
        return status
    console = terminal.open_console()
    if last and last.interrupted:
        show_steps(
            [
                _("The repair {repair} was interrupted. Run undo first.", repair=last.repair),
                examined.command("undo"),
            ]
        )
    for (id, *words), checks in called.items():
        terminal.line(console, f"{id}: {_(all_repairs()[id].title)}", style="bold")
        for check in checks:
            terminal.line(console, str(examined.findings[check]), indent=4)
        show_steps([examined.command("fix", id, *words)])
        console.print()
    if not called and unexamined:
        terminal.line(console, _("Whether a repair is needed is unknown."), style="bold")
        terminal.line(console, unexamined)
    elif not called:
        terminal.line(console, _("No finding calls for a repair."), style="bold")
    left = [id for id, f in examined.findings.items() if f.status in ALARMS and not f.repair_id]
    if left:
        terminal.line(console, _("The doctor gives the manual steps for: {checks}", checks=", ".join(left)))
    return status


def run(options: argparse.Namespace) -> Result:
    if (options.apply or options.force) and not options.repair:
        raise InputError(_("Name one repair: {ids}", ids=", ".join(all_repairs())))
    where, given = named(options), _given(options)
    # A snapshot holds its workflow already.
    if "workflow" in given and "snapshot" not in where:
        where["workflow"] = given["workflow"][0]
    timeout = DEFAULT_TIMEOUT if options.comfy_timeout is None else options.comfy_timeout
    target = None
    if options.apply:
        target = install_to_change(where)
    elif "snapshot" not in where:
        target = find_install(where)
    with shown(quiet=options.json) as progress:
        if options.repair:
            vital = frozenset(
                id for id, check in all_checks().items() if check.stops_start and not check.transient
            )
            repair = RepairRun(
                all_repairs()[options.repair],
                lambda quick: _examine(where, target, timeout, progress, quick),
                run_checks,
                vital,
                lambda ids: parts_for(ids, this_system()),
                timeout,
                progress,
                given,
            )
            outcome = repair.apply(target, force=options.force) if target and options.apply else repair.show()
        else:
            examined = _examine(where, target, timeout, progress)
    if not options.repair:
        return Result(_list(examined, as_json=options.json))
    if options.in_menu and outcome.kind == "planned":
        # The menu's question takes the place of the command that goes ahead.
        outcome.summary, outcome.next = _("That is the plan. Nothing has been changed yet."), []
    return concluded(outcome, as_json=options.json)
