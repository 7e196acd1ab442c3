"""The workflow that the reader named, as this topic's checks and examples use it."""

from __future__ import annotations

from typing import TypeVar

from ...core.i18n import _
from ...core.sizes import GIB
from ...core.skip import Blocked, LeftOut, Skip, need
from ...core.text import first_few
from ...evidence.models import Identity, ModelKind, Pairing, UsedModel
from ...evidence.snapshot import Snapshot
from ...evidence.workflow import Workflow
from ..examples import OUTER
from ..trial import held_back

T = TypeVar("T")
# The most lines of evidence in one finding, so that its advice is not buried. `subjects` stays whole.
MOST_LINES = 100


def workflow(s: Snapshot) -> Workflow:
    return need(s.workflow, _("No workflow was given. Name one with --workflow."), LeftOut)


def untried_types(s: Snapshot) -> list[str]:
    """List the types of node that may come from a pack which was not loaded."""
    return [node.type for node in workflow(s).missing_nodes or () if node.untried]


def not_judged(s: Snapshot, names: list[str]) -> str:
    """Tell the reader that these were not judged, because node packs were not loaded."""
    if packs := workflow(s).held_back:
        return held_back(packs)
    return _(
        "The node packs were not loaded, so these were not judged: {names}. "
        "For the full answer, start ComfyUI first, or add --start to run the packs in a trial.",
        names=", ".join(first_few(names)),
    )


def require_packs(s: Snapshot) -> None:
    """Raise Skip if some of the workflow's nodes are unknown because their packs were not loaded."""
    if types := untried_types(s):
        raise Skip(not_judged(s, types))


def answered(s: Snapshot, part: T | None) -> T:
    """Return evidence that only ComfyUI itself can give, or skip the check if it could not be asked."""
    if workflow(s).does_not_start:
        raise Blocked(_("ComfyUI did not start."), "workflow.nodes")
    why = held_back(packs) if (packs := workflow(s).held_back) else " ".join(workflow(s).unasked)
    return need(part, _("ComfyUI could not be asked which nodes it has. {why}", why=why).strip())


# The models folder of the examples' machine.
MODELS = OUTER + r"\ComfyUI\models"


def _used(name: str, loader: str, folder: str, size: float, kind: ModelKind, identity: Identity) -> UsedModel:
    return UsedModel(
        name, loader, folder, rf"{MODELS}\{folder}\{name}", int(size * GIB), "fp8", kind, identity
    )


def with_workflow(s: Snapshot) -> None:
    flux, t5 = Identity("Flux", [16, 2]), Identity(encoder="T5_XXL")
    s.workflow = Workflow(r"D:\Downloads\workflow.json", 12, comfyui="0.31.0", needs={})
    s.workflow.missing_nodes, s.workflow.missing_models, s.workflow.invalid = [], [], []
    s.workflow.models = [
        _used("example-flux.safetensors", "UNETLoader", "diffusion_models", 11.1, "diffusion-model", flux),
        _used("example-t5.safetensors", "DualCLIPLoader", "text_encoders", 4.6, "text-encoder", t5),
    ]
    s.workflow.pairings = [Pairing("text-encoder", 1, 0)]
