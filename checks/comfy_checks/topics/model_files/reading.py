"""What this topic's problems share: the models that were examined, and the frames of code that reads one."""

from __future__ import annotations

from ...core.i18n import _
from ...core.skip import Blocked, Skip, need
from ...core.text import first_few
from ...evidence import required
from ...evidence.contents import Models
from ...evidence.snapshot import Snapshot
from ..examples import OUTER

# Searched in a traceback: a function that reads a model's file, and one that loads a model.
READING = r":(?:load_safetensors|load_torch_file|gguf_sd_loader)\n|gguf_reader\.py|torch/serialization\.py"
LOADING = r":load_?(?:model|clip|checkpoint|unet|vae|lora|diffusion|controlnet|style)"
# The models folder of the examples' machine.
MODELS = OUTER + r"\ComfyUI\models"


def examined_models(s: Snapshot) -> Models:
    required.install(s)
    required.not_quick(s)
    return need(s.models, _("The model folders were not examined."))


def require_all_read(s: Snapshot, models: Models) -> None:
    """Skip the check if some model folders or files could not be read."""
    if s.paths and any(problem.kind not in ("key", "misnamed") for problem in s.paths.problems):
        raise Blocked(_("Some model folders could not be examined; see models.paths."), "models.paths")
    if models.unread:
        raise Skip(
            _(
                "These are only in the cloud, and were not opened: {names}",
                names=", ".join(first_few(models.unread)),
            )
        )
