"""`comfy-checks fix`."""

from __future__ import annotations

import argparse
import contextlib
import sys
from collections.abc import Callable
from dataclasses import dataclass

from ...api import DEFAULT_TIMEOUT, Report, diagnose, judge
from ...core.errors import InputError
from ...core.files import reader_path
from ...core.i18n import _, current_language
from ...core.skip import Skip
from ...core.status import ALARMS
from ...diagnosis.gather import gather, parts_for
from ...evidence import required
from ...evidence.snapshot import Snapshot
from ...probes.engine.workflow_request import WorkflowRequest
from ...probes.install import Target
from ...probes.machine.host import this_system
from ...repairs.journal import Journal
from ...repairs.plan import Examination, Option, Repair
from ...repairs.run import RepairRun
from ...topics.registry import all_checks, all_repairs
from ..output import terminal
from ..output.outcome import show_steps
from ..output.progress import shown
from ..output.subject import snapshot_note
from .options import add_options
from .questions import drop_early_keys, yes_or_no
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
    add_options(parser.add_argument, "comfyui", "python", "args", "snapshot", "timeout")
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
        "--start",
        action="store_true",
        help=_("also load your node packs in each trial start; this runs their code"),
    )
    parser.add_argument(
        "--force",
        action="store_true",
        help=_("make the edit of kitchen-unlock without comparing the backends first"),
    )


def _examination(report: Report, target: Target | None) -> Examination:
    return Examination(report._snapshot, {finding.check: finding for finding in report.findings}, target)


@dataclass
class _Examiner:
    """Examines the install for `fix`. ComfyUI is started for a trial only where the result is needed."""

    where: dict[str, str]
    args: str | None
    workflow: str | None
    target: Target | None
    start: bool
    timeout: float
    progress: Callable[[str], None]

    def before(self, repair: Repair | None) -> Examination:
        """Gather what this repair's plan needs, or with no repair, all that the doctor does."""
        quick = repair is not None and repair.quick and not self.workflow
        no_trial = [id for id in all_checks() if "trial" not in parts_for([id], this_system())]
        report = diagnose(
            self.where.get("comfyui"),
            python=self.where.get("python"),
            snapshot=self.where.get("snapshot"),
            args=self.args,
            workflow=self.workflow,
            only=no_trial if repair and not quick else (),
            quick=quick,
            start=self.start and (repair is None or self.workflow is not None),
            timeout=self.timeout,
            lang=current_language(),
            progress=self.progress,
        )
        # Every check is judged, also one that would have started ComfyUI.
        return _examination(judge(report._snapshot), self.target)

    def after(self, target: Target, before: Snapshot) -> Examination:
        request = WorkflowRequest.read(reader_path(self.workflow), None, target) if self.workflow else None
        s = gather(target, "default", self.timeout, self.progress, workflow=request, start=self.start)
        # This repair is unfinished only because it is being checked.
        s.unfinished_repairs = before.unfinished_repairs
        return _examination(judge(s), target)


def _may_run_packs(options: argparse.Namespace, target: Target | None, *, needed: bool) -> bool:
    """Whether the reader allows the node packs to run: by --start, or at a terminal by a yes."""
    at_terminal = sys.stdin and sys.stdin.isatty() and sys.stderr.isatty() and not options.json
    if options.start or not (needed and at_terminal and target and not target.running):
        return bool(options.start)
    drop_early_keys()
    with contextlib.suppress(EOFError):
        return yes_or_no(_("Load your node packs in the trial start? This runs their code."))
    return False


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
        if finding.repair_call:
            called.setdefault(finding.repair_call.words, []).append(check)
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
        print_json(
            {"repairs": repairs, "last": latest, "unknown": unexamined, "snapshot": examined.s.opened_from}
        )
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
    left = [
        finding
        for finding in examined.findings.values()
        if finding.status in ALARMS and not finding.repair_id
    ]
    if manual := [finding.check for finding in left if finding.by_hand]:
        terminal.line(console, _("The doctor gives the manual steps for: {checks}", checks=", ".join(manual)))
    if rest := [finding.check for finding in left if not finding.by_hand]:
        terminal.line(console, _("The doctor also reports: {checks}", checks=", ".join(rest)))
    return status


def run(options: argparse.Namespace) -> Result:
    if (options.apply or options.force) and not options.repair:
        raise InputError(_("Name one repair: {ids}", ids=", ".join(all_repairs())))
    where, given, args = named(options), _given(options), options.comfy_args
    chosen = all_repairs().get(options.repair)
    # A snapshot holds its workflow already.
    workflow = given["workflow"][0] if "workflow" in given and "snapshot" not in where else None
    timeout = DEFAULT_TIMEOUT if options.comfy_timeout is None else options.comfy_timeout
    target = None
    if options.apply:
        target = install_to_change(where, args)
    elif "snapshot" not in where:
        target = find_install(where, args)
    start = _may_run_packs(
        options, target, needed=bool(workflow or (chosen and chosen.for_packs and options.apply))
    )
    with shown(quiet=options.json) as progress:
        examiner = _Examiner(where, args, workflow, target, start, timeout, progress)
        if chosen:
            vital = frozenset(
                id for id, check in all_checks().items() if check.stops_start and not check.transient
            )
            repair = RepairRun(
                chosen,
                lambda thorough: examiner.before(None if thorough else chosen),
                examiner.after,
                vital,
                timeout,
                progress,
                given,
                start,
            )
            outcome = repair.apply(target, force=options.force) if target and options.apply else repair.show()
        else:
            examined = examiner.before(None)
    snapshot = str(reader_path(where["snapshot"])) if "snapshot" in where else None
    if snapshot and not options.json:
        terminal.show_rows(terminal.open_console(), [(_("Snapshot"), snapshot_note(snapshot))])
    if not options.repair:
        return Result(_list(examined, as_json=options.json))
    if options.in_menu and outcome.kind == "planned":
        # The menu's question takes the place of the command that goes ahead.
        outcome.summary, outcome.next = _("That is the plan. Nothing has been changed yet."), []
    outcome.snapshot = snapshot
    return concluded(outcome, as_json=options.json)
