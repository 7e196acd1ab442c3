"""Whether this install needs a CUDA Toolkit, which decides how much a fault in one matters."""

from __future__ import annotations

from ...advice.variables import add_variables
from ...core.i18n import N_, _
from ...core.makers import download
from ...core.skip import NotApplicable, need
from ...core.status import Status
from ...evidence import required
from ...evidence.machine import Toolchain, Toolkit
from ...evidence.snapshot import Snapshot
from ..registry import NVIDIA, Result, check


def _loads(s: Snapshot, pack: str) -> bool:
    return "--disable-all-custom-nodes" not in s.given or pack in s.given.get("--whitelist-custom-nodes", [])


def demands(s: Snapshot) -> list[str]:
    """What shows that an extension really gets built here."""
    nodes = [node for node in s.cuda_nodes or [] if node.on_import and _loads(s, node.name)]
    hits = [
        hit for hit in (s.log.hits if s.log else []) if hit.signature in ("cuda-home", "extension-compiler")
    ]
    return [
        *(
            _("{node} compiles an extension when it is imported: {file}", node=n.name, file=n.file)
            for n in nodes
        ),
        *(line for hit in hits for line in hit.lines[-1:]),
    ]


def weight(s: Snapshot) -> Status:
    """NVIDIA's installer sets CUDA_PATH for everyone; CUDA_HOME is set by someone who means to build."""
    return "fail" if demands(s) else "warn" if "CUDA_HOME" in s.host.env else "info"


def cost(s: Snapshot, status: Status | None = None) -> str:
    if demands(s):
        return _("A node here compiles a CUDA extension, and that build fails.")
    if (status or weight(s)) == "info":
        return _("Nothing here was seen to need a Toolkit. Act only if an error names CUDA_HOME, nvcc or cl.")
    return _("Only building a CUDA extension is affected. Ordinary workflows and Triton are not.")


def toolchain(s: Snapshot) -> Toolchain:
    return need(s.toolchain, _("The compilers were not examined."))


def toolkit(s: Snapshot) -> Toolkit:
    return need(toolchain(s).toolkit, _("There is no CUDA Toolkit to examine."), NotApplicable)


def torch_cuda(s: Snapshot) -> str | None:
    return s.python.torch.cuda if s.python and s.python.torch else None


def install_toolkit(s: Snapshot, version: str | None = None) -> list[str]:
    version = version or torch_cuda(s)
    if version is None:
        return [
            _("Install the CUDA Toolkit whose version matches ComfyUI's torch, without its driver."),
            download("toolkit"),
        ]
    windows = _(
        "Install CUDA Toolkit {version} from NVIDIA's archive. Choose Custom and untick the driver. "
        "Then sign out of Windows and in again.",
        version=version,
    )
    linux = _(
        "Install the Toolkit {version} package from NVIDIA, not the one that also brings a driver.",
        version=version,
    )
    return [windows if s.windows else linux, download("toolkit")]


def point_at(s: Snapshot, home: str) -> list[str]:
    return add_variables(s, {"CUDA_HOME": home})


@check(
    "toolkit.needed",
    N_("A CUDA Toolkit is there if this install needs one"),
    "ptxas-missing",
    section="needed",
    needs=("toolchain", "cuda_nodes"),
    vendors=NVIDIA,
    background=True,
    explains=("cuda-home",),
)
def toolkit_needed(s: Snapshot) -> Result:
    """Reads the custom nodes and the log for a CUDA extension build. Triton brings its own ptxas."""
    chain = toolchain(s)
    if reasons := demands(s):
        if chain.toolkit:
            return Result(
                "pass",
                _("A Toolkit is needed, and torch would use {home}.", home=chain.toolkit.home),
                reasons,
            )
        summary = _("This install needs a CUDA Toolkit, and torch would find none.")
        avoid = _("If the node offers a prebuilt wheel for your torch, that needs no Toolkit. Otherwise:")
        return Result(
            "fail",
            summary,
            reasons,
            cost(s),
            [avoid, *install_toolkit(s)],
            subjects=[node.name for node in s.cuda_nodes or [] if node.on_import],
        )
    required.install(s)
    if nodes := need(s.cuda_nodes, _("The custom nodes were not read.")):
        return Result(
            "info",
            _("Some custom nodes contain code that can compile a CUDA extension."),
            [f"{node.name}: {node.file}" for node in nodes],
            _("Many never run it. Install a Toolkit only if an error names CUDA_HOME or nvcc."),
            subjects=[node.name for node in nodes],
        )
    return Result("pass", _("No custom node was seen to compile CUDA code, so no Toolkit is needed."))
