"""CUDA 13's cuBLASLt, without which the CUDA backend leaves its matrix products to eager."""

from __future__ import annotations

from ...advice import shell
from ...analysis.kernels import FP4_ARCH
from ...core.i18n import _
from ...core.quoting import powershell_string
from ...core.steps import Command
from ...core.text import one_line
from ...core.versions import major
from ...evidence import required
from ...evidence.snapshot import Snapshot


def missing(s: Snapshot) -> bool:
    """Whether cuBLASLt is missing and would be of use. A torch below cu130 does not bring it."""
    if s.kitchen is None:
        return True
    has_products = "TensorWiseINT8Layout" in s.kitchen.layouts or (s.cuda_arch or FP4_ARCH) >= FP4_ARCH
    return s.kitchen.cublaslt is not True and has_products


def _put_on_path(s: Snapshot, folder: str) -> Command:
    folder = shell.inert(s, folder)
    if shell.launched_by_powershell(s):
        return Command(f"$env:PATH += {powershell_string(';' + one_line(folder))}")
    return Command('set "PATH=%PATH%;{}"'.format(one_line(folder).replace("%", "%%")))


def steps(s: Snapshot) -> list[str]:
    """The steps to make cuBLASLt load. On Linux its package is enough; Windows also needs it on PATH."""
    found: list[str] = []
    version = s.version_of("nvidia-cublas")
    if major(version or "0") != 13:
        found += [
            _("The int8 and fp4 matrix products need CUDA 13's cuBLASLt. Close ComfyUI and install it:"),
            shell.pip(s, "install", "--no-deps", "nvidia-cublas==13.*"),
        ]
    elif not s.windows:
        found += [
            _("Close ComfyUI, then reinstall this package:"),
            shell.pip(s, "install", "--force-reinstall", "--no-deps", f"nvidia-cublas=={version}"),
        ]
    if s.windows:
        folder = s.path(required.python(s).site_packages, "nvidia", "cu13", "bin", "x86_64")
        found += [
            _(
                "Windows finds cuBLASLt only on PATH. Add this line to the launcher, above the one that starts ComfyUI:"
            ),
            _put_on_path(s, str(folder)),
        ]
    return found
