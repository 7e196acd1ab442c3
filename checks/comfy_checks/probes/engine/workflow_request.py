"""The workflow that the reader named, and the server to ask about it."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import InputError
from ...core.i18n import _
from ...workflows.flatten import check_limits
from ...workflows.reader import SIZE_LIMIT, Media, WorkflowFile, read_workflow
from ..install import Target
from ..server.client import Server, ServerError
from ..server.workflow_reply import WorkflowReply, ask_about
from .comfy_jobs import child_for
from .runner import open_runner

_JOB = "media_probe.texts"
_TIME_LIMIT = 90.0


def _read_media(target: Target, path: Path, kind: Media) -> list[bytes]:
    """Have ComfyUI's Python read a file's tags, since it has the libraries that wrote them."""
    with open_runner(target.env, _TIME_LIMIT) as runner:
        request = {"path": str(path.absolute()), "kind": kind, "limit": SIZE_LIMIT}
        answers = child_for(target, runner).ask([(_JOB, [])], request)
    if failure := answers.failures.get(_JOB):
        raise InputError(
            _(
                "{path} could not be read with {library} in ComfyUI's Python ({reason}). "
                "Name the install with --comfyui, or open the file in ComfyUI's page and export its workflow.",
                path=path,
                library="Pillow" if kind == "photo" else "PyAV",
                reason="".join(failure.lines[-1:]) or failure.kind,
            )
        )
    if (texts := answers.results.get(_JOB)) is None:
        raise EOFError
    return [text.encode("utf-8", "replace") for text in texts]


@dataclass
class WorkflowRequest:
    path: Path
    file: WorkflowFile
    server: Server | None = None
    # What the server of a trial start said, or why it said nothing.
    from_trial: WorkflowReply | ServerError | None = None

    def ask_trial(self, server: Server, timeout: float) -> None:
        """Fetch what the workflow's checks need from a trial start, while its server is up."""
        try:
            self.from_trial = ask_about(self.file, server, timeout, trial=True)
        except ServerError as error:
            self.from_trial = error

    @classmethod
    def read(cls, path: Path, url: str | None, target: Target) -> WorkflowRequest:
        """Read the workflow and the address, before anything is started. Raises InputError if either is bad."""
        file = read_workflow(path, functools.partial(_read_media, target))
        check_limits(file)
        return cls(path.absolute(), file, None if url is None else Server.at(url))
