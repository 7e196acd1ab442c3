"""The next steps by number, for a reader who would rather not type commands.

Each step is one of this program's commands, so the menu can do nothing that the command line cannot.
"""

from __future__ import annotations

import argparse
import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...advice import shell
from ...core import pages
from ...core.articles import ARTICLES
from ...core.errors import InputError
from ...core.i18n import _
from ...core.status import ALARMS
from ...evidence.journal import History
from ...evidence.snapshot import Snapshot
from ...probes.install import locate
from ...topics.registry import all_repairs
from ..output import terminal
from . import explain, report
from .options import chosen_options
from .questions import ask, drop_early_keys, yes_or_no
from .result import Result
from .streams import complain
from .target import named

REPORT = "comfy-checks-report.txt"
_MOST_ARTICLES = 4
# The reader's options that each command is given again.
_INSTALL = ("comfyui", "python")
_DOCTOR = (*_INSTALL, "snapshot", "timeout", "args", "log")
_HANDED_ON = {
    "doctor": _DOCTOR,
    "report": _DOCTOR,
    "workflow": (*_INSTALL, "timeout", "args", "server"),
    "bisect": (*_INSTALL, "timeout", "args"),
    "fix": (*_INSTALL, "snapshot", "timeout"),
    "undo": _INSTALL,
    "explain": (),
}


@dataclass(frozen=True)
class Step:
    """`text` says what it does, before the reader chooses it."""

    text: str
    take: Callable[[], object]


def _repair_title(id: str) -> str:
    return _(all_repairs()[id].title) if id in all_repairs() else id


class Menu:
    def __init__(
        self, execute: Callable[[list[str]], Result], options: argparse.Namespace, first: Result
    ) -> None:
        self._execute = execute
        self._given = chosen_options(options)
        with contextlib.suppress(InputError):
            self._given |= named(options)
        # Examining again must run the checks that found the fault.
        self._scope = [f"--only={name}" for name in getattr(options, "only", ())]
        self._scope += ["--live"] if self._given.get("live") else []
        self._workflow = options.file if options.command == "workflow" else self._given.get("workflow")
        if options.command == "log" and options.file != "-":
            self._given["log"] = options.file
        self._snapshot: Snapshot | None = None
        # Whether the install was changed after it was last examined.
        self._changed = False
        self._linked: Sequence[str] = ()
        self._take_in(first)

    def _take_in(self, result: Result) -> None:
        self.status = result.status
        self._alarms = [finding for finding in result.findings if finding.status in ALARMS]
        if (s := result.snapshot) is None:
            return
        self._snapshot, self._changed = s, False
        if s.install and "snapshot" not in self._given:
            # Every later step is for the install that the reader was shown.
            self._given["comfyui"] = s.install.root
            if s.python and not s.python.embedded:
                self._given["python"] = s.python.path

    def _run(self, command: str, *words: str) -> Result:
        given = (f"--{name}={self._given[name]}" for name in _HANDED_ON[command] if name in self._given)
        return self._execute([command, *given, *words])

    def _examine(self, command: str, *words: str) -> None:
        self._take_in(self._run(command, *words))

    def _change(self, question: str, command: str, *words: str) -> None:
        drop_early_keys()
        if not yes_or_no(question):
            terminal.line(terminal.open_console(), _("Nothing was changed."))
            return
        terminal.open_console().print()
        result = self._run(command, *words)
        if result.outcome in ("applied", "undone", "partly-undone", "interrupted"):
            # The findings, and a log from before, no longer describe this install.
            self._take_in(result)
            self._given.pop("log", None)
            self._changed = True

    def _repair(self, *words: str) -> None:
        s = self._snapshot
        # Once ComfyUI is closed for the repair, nothing else shows the flags that it ran with.
        if s and not s.opened_from and (flags := shell.flags_to_repeat(s, "fix", *words)) is not None:
            words = (*words, shell.args_option(s, flags))
        if self._run("fix", *words).outcome == "planned" and "snapshot" not in self._given:
            terminal.open_console().print()
            self._change(_("Close ComfyUI if it is running. Apply this plan now?"), "fix", *words, "--apply")

    def _undo(self, title: str) -> None:
        self._change(_('Put back everything that the repair "{title}" changed?', title=title), "undo")

    def _read(self, name: str) -> None:
        self._linked = self._run("explain", name).linked

    def _report(self, path: Path) -> None:
        if self._snapshot and not self._changed:
            # This keeps what a trial start showed, without another one.
            report.save(self._snapshot, path)
        else:
            self._run("report", f"--output={path}")

    def _advised(self, command: str) -> list[tuple[str, ...]]:
        """Each way in which the findings tell the reader to run a command, as the words after its name."""
        steps = (step for finding in self._alarms for step in finding.steps)
        lines = dict.fromkeys(step.command.own_words for step in steps if step.command)
        return [words[1:] for words in lines if words[:1] == (command,)]

    def _repairs(self) -> Iterator[Step]:
        for id, *options in (words for words in self._advised("fix") if words and "--apply" not in words):
            about = ", ".join(option.partition("=")[2] for option in options)
            title = f"{_repair_title(id)} ({about})" if about else _repair_title(id)
            text = _(
                "Repair: {title}. You see the plan first, and are asked before anything changes.", title=title
            )
            yield Step(text, partial(self._repair, id, *options))

    def _examinations(self) -> Iterator[Step]:
        s = self._snapshot
        if self._workflow:
            text = _("Examine the workflow again. Unless ComfyUI is running, this starts it for a trial.")
            yield Step(text, partial(self._examine, "workflow", "--", self._workflow))
        again = s and not self._workflow
        text = (
            _("Examine the install again. This changes nothing.")
            if again
            else _("Examine the install. This changes nothing.")
        )
        plain = Step(text, partial(self._examine, "doctor", *self._scope))
        if s and not (s.install and s.python):
            yield plain
            return
        text = _("Start ComfyUI for a trial with your node packs, and see what fails. This runs their code.")
        trial = Step(text, partial(self._examine, "doctor", *self._scope, "--start"))
        # After a change, the examination that found the fault shows whether it helped. Otherwise the other is news.
        trial_first = s and again and (s.start_asked if self._changed else not s.start_asked)
        yield from (trial, plain) if trial_first else (plain, trial)

    def _further_trials(self) -> Iterator[Step]:
        for words in self._advised("doctor"):
            if any(word.startswith("--timeout=") for word in words):
                text = (
                    _("Start ComfyUI for another trial, and wait longer. This runs your node packs.")
                    if "--start" in words
                    else _("Examine the install again, and wait longer.")
                )
                yield Step(text, partial(self._examine, "doctor", *words))
        bisections = {"--ask" in words for words in self._advised("bisect")}
        if False in bisections:
            text = _(
                "Find the node pack at fault. This starts ComfyUI several times, and runs your node packs."
            )
            yield Step(text, partial(self._examine, "bisect"))
        if True in bisections:
            text = _(
                "Find the node pack at fault. This starts ComfyUI several times, and you say each time whether the fault shows."
            )
            yield Step(text, partial(self._examine, "bisect", "--ask"))

    def _undoing(self) -> Iterator[Step]:
        install = self._snapshot.install if self._snapshot else None
        if install is None and self._changed:
            # A log led straight to a repair.
            install = locate(self._given.get("comfyui"), self._given.get("python")).install
        if install and (last := History(install).last()):
            title = _repair_title(last.repair)
            yield Step(
                _("Undo the last repair: {title}. You are asked first.", title=title),
                partial(self._undo, title),
            )

    def _reading(self) -> Iterator[Step]:
        checks: dict[str, str] = {}
        for finding in self._alarms:
            if section := finding._section():
                text = _(
                    'Read about {check} in "{title}".',
                    check=finding.check,
                    title=_(ARTICLES[section.article].title),
                )
                checks.setdefault(pages.short_name(*section), text)
        for name, text in list(checks.items())[:_MOST_ARTICLES]:
            yield Step(text, partial(self._read, name))
        for name in self._linked:
            heading = pages.section(*explain.find(name))[0].text
            yield Step(_('Read on: "{title}" [{name}]', title=heading, name=name), partial(self._read, name))

    def steps(self) -> list[Step]:
        """The most useful first."""
        here = "snapshot" not in self._given
        path = Path(REPORT).absolute()
        text = _("Write a bug report to {path}, with private details removed. Nothing is sent.", path=path)
        return [
            *self._repairs(),
            *((*self._further_trials(), *self._examinations(), *self._undoing()) if here else ()),
            *self._reading(),
            Step(text, partial(self._report, path)),
        ]

    def _choose(self) -> Step | None:
        console, steps = terminal.open_console(), self.steps()
        numbered: dict[str, Step | None] = {str(number): step for number, step in enumerate(steps, 1)}
        console.print()
        terminal.line(console, _("What next?"), style="bold")
        for number, step in (*numbered.items(), ("0", None)):
            text = step.text if step else _("Leave this menu.")
            terminal.line(console, text, lead=f"{number:>3}", indent=5, lead_style="bold cyan")
        hint = _("That is none of these numbers. To paste a command, first leave the menu with 0.")
        return ask(_("Type a number, then Enter."), numbered | {"0": None}, hint)

    def offer(self) -> int:
        """Go on until the reader leaves. The exit status is that of the last examination or change."""
        with contextlib.suppress(EOFError):
            while step := self._choose():
                terminal.open_console().print()
                self._linked = ()
                try:
                    step.take()
                except InputError as error:
                    complain(str(error))
        return self.status
