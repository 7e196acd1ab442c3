"""A workflow as this install would take it. No prompt is kept, and a saved copy holds only harmless values."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Literal

from ..core.secrets import REMOVED
from .contents import BadModel
from .models import MissingModel, Pairing, UsedModel

# Of the pack that should provide a node. "unloaded" means that it is on disk and gave no node, for no known reason,
# "flagged" that a launch flag hides it, and "untried" that the doctor's start left it out, so the node may be there.
PackState = Literal["absent", "disabled", "flagged", "failed", "unloaded", "loaded", "unknown", "untried"]
NO_PACKS_FLAG, NODE_LIST_FLAG = "--disable-all-custom-nodes", "--disabled-nodes-config"
# A number, or the name of a sampler or scheduler that a pack or a later ComfyUI adds.
_HARMLESS = re.compile(
    r"-?[\d.]{1,30}(?:e[-+]?\d+)?|beta57|bong_tangent|kl_optimal|linear_quadratic|er_sde"
    r"|(?:euler|heun|dpm|dpmpp|res|deis|rk|lcm|uni_pc|sa_solver|seeds)(?:_(?:\d[a-z]?|sde|ode|gpu|cfg|pp|ancestral|multistep))*"
)
InputFault = Literal[
    "unlinked", "choice", "empty", "range", "number", "file", "link-type", "loop", "no-output"
]


@dataclass
class MissingNode:
    type: str
    state: PackState = "absent"
    # The pack's folder if it is on disk, else its name in the registry or its repository.
    pack: str | None = None
    address: str | None = None
    # The workflow says that it is one of ComfyUI's own.
    core: bool = False
    # The version of the pack, or of ComfyUI, with which the node was saved.
    saved_with: str | None = None
    # Why the pack failed to import.
    error: str | None = None
    # The node that the page offers to put in its place.
    replacement: str | None = None
    # Whether a launch flag hides it, and which.
    turned_off: Literal["no", "perhaps", "yes"] = "no"
    flag: str = "--disable-api-nodes"

    @property
    def untried(self) -> bool:
        """Whether this missing node may come from a node pack that the trial did not load."""
        return self.state == "untried" and self.turned_off != "yes"


@dataclass
class InvalidInput:
    fault: InputFault
    node: str = ""
    node_type: str = ""
    input: str = ""
    # Left out if it looks like a prompt. `Workflow.to_share` leaves out more.
    value: str | None = None
    # The limits of a number, or the type that a link must have.
    expected: str | None = None
    # A pack's node may check its inputs in its own way.
    certain: bool = True


@dataclass
class Workflow:
    """What was found out about a workflow. A field is None if ComfyUI could not be asked, and `unasked` says why."""

    file: str
    # Those that are neither muted nor bypassed.
    node_count: int = 0
    unasked: list[str] = field(default_factory=list)
    # The trial start ended or stalled before ComfyUI answered.
    does_not_start: bool = False
    # The version that answered, and whether it was the examined install and not some other server.
    comfyui: str | None = None
    this_install: bool = True
    # There are node packs that the trial start did not load, since the reader did not ask for that.
    packs_left_out: bool = False
    # The node packs that failed after the trial had kept them from changing packages.
    held_back: list[str] = field(default_factory=list)
    missing_nodes: list[MissingNode] | None = None
    missing_models: list[MissingModel] | None = None
    invalid: list[InvalidInput] | None = None
    # Input files of which ComfyUI did not say whether it has them.
    unseen_files: list[str] = field(default_factory=list)
    # The types of the nodes that need "triton", "sageattention" or the CUDA "toolkit".
    needs: dict[str, list[str]] | None = None
    models: list[UsedModel] | None = None
    pairings: list[Pairing] = field(default_factory=list)
    # Its model files that are there, but not whole.
    bad_models: list[BadModel] = field(default_factory=list)

    def to_share(self) -> Workflow:
        """Give a copy for a saved snapshot or a report, with only those input values that are known to be harmless.

        Saved values shift when a node gains a widget, so any input may hold a prompt or a picture's name.
        """
        invalid = self.invalid and [
            one
            if one.fault == "link-type" or _HARMLESS.fullmatch(one.value or "")
            else replace(one, value=None)
            for one in self.invalid
        ]
        return replace(self, invalid=invalid, unseen_files=[REMOVED] * len(self.unseen_files))
