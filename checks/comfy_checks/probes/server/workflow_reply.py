"""Ask a server all that is needed to judge a workflow, so that a trial start can end before the judging."""

from __future__ import annotations

from dataclasses import dataclass

from ...evidence.workflow import InvalidInput
from ...workflows.flat import Flat
from ...workflows.flatten import flatten
from ...workflows.inputs import invalid_inputs
from ...workflows.origins import NodeOrigin, node_origins
from ...workflows.reader import WorkflowFile
from .answers import Answers
from .client import Server
from .scripts import registered_in


@dataclass
class WorkflowReply:
    answers: Answers
    flat: Flat
    # The types of node that neither the server nor a script of its page knows.
    unknown: dict[str, NodeOrigin]
    invalid: list[InvalidInput]
    # Input files of which the server did not say whether it has them.
    unseen_files: list[str]


def unknown_nodes(file: WorkflowFile, flat: Flat, answers: Answers) -> dict[str, NodeOrigin]:
    """Find the types of node that are missing. A page's script can supply one, but not in the API format."""
    left = node_origins(flat)
    for pack in answers.script_paths if file.graph else ():
        for kind in registered_in(answers.scripts(pack), left) if left else ():
            del left[kind]
    return left


def ask_about(file: WorkflowFile, server: Server, timeout: float, *, trial: bool = False) -> WorkflowReply:
    """Ask a server about a workflow. Raises ServerError unless it answers as ComfyUI."""
    answers = Answers(server, timeout)
    flat = flatten(file, answers.definitions)
    invalid = invalid_inputs(flat, answers.definitions)
    # A file that the server does not list is invalid only if the server says that it lacks it.
    lacks = {
        # A trial has output and temp folders of its own, so it cannot see a file that is marked as theirs.
        name: None if trial and name.endswith(("[output]", "[temp]")) else answers.lacks_file(name)
        for name in dict.fromkeys(one.value or "" for one in invalid if one.fault == "file")
    }
    return WorkflowReply(
        answers,
        flat,
        unknown_nodes(file, flat, answers),
        [one for one in invalid if one.fault != "file" or lacks[one.value or ""]],
        [name for name, answer in lacks.items() if answer is None],
    )
