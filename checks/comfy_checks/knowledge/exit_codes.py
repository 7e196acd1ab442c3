"""Say in words how a program ended."""

from __future__ import annotations

from ..core.i18n import N_, _
from ..evidence.install import Failure
from ..evidence.machine import Run

_NTSTATUS = {
    0xC0000005: N_("access violation"),
    0xC0000017: N_("out of memory"),
    0xC000001D: N_("illegal CPU instruction"),
    0xC0000022: N_("access denied"),
    0xC000007B: N_("a damaged file, or a 32-bit DLL in a 64-bit program"),
    0xC00000FD: N_("stack overflow"),
    0xC000012D: N_("the page file is too small"),
    0xC0000135: N_("a DLL it needs was not found"),
    0xC0000139: N_("a DLL it needs is the wrong version"),
    0xC000013A: N_("stopped with Ctrl+C"),
    0xC0000142: N_("a DLL failed to initialise"),
    0xC0000374: N_("heap corruption"),
    0xC0000409: N_("the program aborted"),
}
_SIGNALS = {
    4: ("SIGILL", N_("illegal CPU instruction")),
    6: ("SIGABRT", N_("the program aborted")),
    8: ("SIGFPE", N_("arithmetic error")),
    9: ("SIGKILL", N_("killed, often for lack of memory")),
    11: ("SIGSEGV", N_("access violation")),
    15: ("SIGTERM", N_("stopped by another program")),
}


def is_crash(code: int | None) -> bool:
    """Whether an exit code means a crash. 4294967295 does not: it is the -1 with which ptxas.exe rejects input."""
    return code is not None and (code < 0 or 0xC0000000 <= code < 0xD0000000)


def describe_code(code: int) -> str:
    if code < 0:
        if -code not in _SIGNALS:
            return _("signal {number}", number=-code)
        name, meaning = _SIGNALS[-code]
        return _("signal {name}: {meaning}", name=name, meaning=_(meaning))
    if is_crash(code):
        meaning = _(_NTSTATUS.get(code, N_("a Windows error status")))
        return _("exit code {code} = {hex}: {meaning}", code=code, hex=f"0x{code:08X}", meaning=meaning)
    return _("exit code {code}", code=code)


def describe_run(run: Run) -> str:
    if run.timed_out:
        return _("it did not finish in time")
    return describe_code(run.code) if run.code is not None else run.error or _("it could not be started")


def how_it_ended(failure: Failure) -> str:
    if failure.kind == "timeout":
        return _("no answer after {seconds:g} seconds", seconds=failure.seconds or 0)
    if failure.code is not None:
        return describe_code(failure.code)
    return next(reversed(failure.lines), _("no message"))
