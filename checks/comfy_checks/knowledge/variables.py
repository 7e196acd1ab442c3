"""Environment variables: advice about them, and the verdicts that rest on them."""

from __future__ import annotations

import re

from ..core.i18n import _
from ..core.skip import Skip
from ..core.status import Status
from ..evidence.snapshot import Snapshot
from . import shell

# Patterns of checks' ids, each with a pattern of the variables that decide those checks.
DECIDED_BY = {
    "downloads.proxy": "(HTTPS?|ALL)_PROXY",
    "downloads.mirror": "(HF|GITHUB)_ENDPOINT|HF_HUB_DISABLE_XET",
    "downloads.certificates": "(REQUESTS|CURL)_CA_BUNDLE|SSL_CERT_FILE",
    "downloads.token": "HF_TOKEN(_PATH)?|HUGGING_FACE_HUB_TOKEN|HF_HOME",
    "downloads.offline": "(HF_HUB|TRANSFORMERS)_OFFLINE",
    "downloads.cache": "HF_HOME|(HF|HUGGINGFACE)_HUB_CACHE|XDG_CACHE_HOME",
    "tools.git": "GIT_PYTHON_GIT_EXECUTABLE",
    "speed.debugging": "CUDA_LAUNCH_BLOCKING|PYTORCH_NO_CUDA_MEMORY_CACHING",
    "backend.override": "HSA_OVERRIDE_GFX_VERSION",
    "torch.sees-gpu": "CUDA_VISIBLE_DEVICES",
    "triton.(ptxas-.*|override|assembles)": "TRITON_(PTXAS.*_PATH|OVERRIDE_ARCH)",
    "triton.c-compiler": "CC",
    "toolkit.(complete|shadowing|environment|matches-torch|supports-gpu|compiles)": "CUDA_(HOME|PATH)",
    "toolkit.supports-gpu": "TORCH_CUDA_ARCH_LIST",
    "toolkit.(host-compiler|compiles)": "CXX",
    "toolkit.temp-folder": "TEMP|TMP|TMPDIR",
    "toolkit.caches": "TRITON_(CACHE_DIR|HOME)|TORCHINDUCTOR_CACHE_DIR|TORCH_EXTENSIONS_DIR",
}
# These look for a program on PATH. A folder that is not known may hold the one that they missed.
SEARCH_PATH = "tools.(git|ffmpeg)|triton.c-compiler|toolkit.(complete|host-compiler|ninja|environment)"


def insist_known(s: Snapshot, check: str, status: Status) -> None:
    """Raise Skip if this verdict rests on a variable that the launcher sets to an unknown value."""
    if not s.launch.unknown_variables:
        return
    if check == "torch.sees-gpu" and status != "pass" and "CUDA_VISIBLE_DEVICES" not in s.host.env:
        # No card was hidden when it looked, so no value would have helped.
        return
    deciding = [names for checks, names in DECIDED_BY.items() if re.fullmatch(checks, check)]
    deciding += ["PATH"] if status != "pass" and re.fullmatch(SEARCH_PATH, check) else []
    unknown = [
        name for name in s.launch.unknown_variables if any(re.fullmatch(one, name, re.I) for one in deciding)
    ]
    if unknown:
        raise Skip(
            _(
                "This depends on {names}, which your launcher sets to a value that only running it would give.",
                names=", ".join(unknown),
            )
        )


def remove_variables(s: Snapshot, *names: str) -> list[str]:
    advice = _(
        "Remove {names} from your launcher, or from the system's environment variables. For this window only:",
        names=", ".join(names),
    )
    return [advice, *(shell.unset_variable(s, name) for name in names)]
