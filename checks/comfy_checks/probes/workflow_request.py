"""The workflow that the reader named, and the server to ask about it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..workflows.flatten import check_limits
from ..workflows.reader import WorkflowFile, read_workflow
from .asking.heard import Heard, hear
from .server import Server, ServerError


@dataclass
class WorkflowRequest:
    path: Path
    file: WorkflowFile
    server: Server | None = None
    # What the server of a trial start said, or why it said nothing.
    from_trial: Heard | ServerError | None = None

    def ask_trial(self, server: Server, timeout: float) -> None:
        """Fetch what the workflow's checks need from a trial start, while its server is up."""
        try:
            self.from_trial = hear(self.file, server, timeout, trial=True)
        except ServerError as error:
            self.from_trial = error

    @classmethod
    def read(cls, path: Path, url: str | None = None) -> WorkflowRequest:
        """Raises InputError for a file or an address that cannot be used, before anything is started."""
        file = read_workflow(path)
        check_limits(file)
        return cls(path.absolute(), file, None if url is None else Server.at(url))
