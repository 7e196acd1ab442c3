"""The evidence of --start: a trial start, or the answers of the ComfyUI that is already running."""

from __future__ import annotations

import ast
import contextlib
import io
import re

from ...core.errors import InputError
from ...core.i18n import _
from ...core.records import build
from ...evidence.install import Backend
from ...evidence.log import LogDigest
from ...evidence.redact import clean_flags
from ...evidence.trial import Answering, PackLoad, Trial
from ..probe import LogReader, Visit
from ..server import Server, ServerError, find_server
from . import Started, trial_start
from .workflow import WITHOUT_A_MODEL, run_workflow


def printed_log(started: Started, read: LogReader) -> LogDigest | None:
    with contextlib.suppress(InputError), started.record.output.open("rb") as stream:
        return read(stream)
    return None


def _backends(printed: str) -> dict[str, Backend]:
    backends = {}
    for name, text in re.findall(r"Found comfy_kitchen backend (\w+): (\{.*\})", printed):
        try:
            state = ast.literal_eval(text)
            state["reason"], state["operations"] = state["unavailable_reason"], state["capabilities"]
            backends[name] = build(Backend, state)
        except (ValueError, SyntaxError, KeyError, TypeError):
            return {}
    return dict(sorted(backends.items()))


def _ask(v: Visit, server: Server, read: LogReader) -> Trial:
    answers = Answering(server.port, server.pid or 0)
    trial, limit, stopped = Trial(running=answers), min(v.runner.timeout, 20), v.runner.stopped.is_set
    try:
        stats = server.get("/system_stats", limit, give_up=stopped)
        answers.args = clean_flags(list(map(str, stats["system"]["argv"][1:])))[0]
        answers.devices = [str(device["name"]) for device in stats["devices"]]
    except ServerError as error:
        answers.error, answers.status = str(error), error.status
        return trial
    except (KeyError, TypeError):
        answers.error = str(ServerError.not_comfyui(server))
        return trial
    with contextlib.suppress(ServerError, InputError, KeyError, TypeError):
        entries = server.get("/internal/logs/raw", limit, give_up=stopped)["entries"]
        printed = "".join(entry["m"] for entry in entries)
        trial.log, trial.backends = read(io.BytesIO(printed.encode(errors="replace"))), _backends(printed)
        failed = {hit.values.get("node_pack"): hit for hit in trial.log.hits[::-1] if hit.outcome == "node"}
        trial.packs = [PackLoad(name, "failed", lines=hit.lines) for name, hit in failed.items() if name]
    return trial


def _trial(v: Visit, read: LogReader) -> Trial:
    if server := find_server(v.target):
        v.progress(_("Asking the ComfyUI that is running"))
        return _ask(v, server, read)

    def on_pack(name: str) -> None:
        v.progress(_("Trial start: loading {name}", name=name))

    with trial_start(v.target, v.runner, on_pack=on_pack) as started:
        trial = started.trial
        trial.log, trial.backends = printed_log(started, read), _backends(started.record.printed(0, 65536))
        if started.server:
            with contextlib.suppress(ServerError):
                trial.run = run_workflow(started, WITHOUT_A_MODEL, v.runner.timeout)
    return trial


def probe(v: Visit) -> None:
    if v.start:
        v.s.trial = _trial(v, v.start)
