"""An update by git that was refused, was cut off, or left a conflict."""

from __future__ import annotations

from ...advice import shell
from ...core.i18n import N_, _
from ...core.makers import download
from ...core.skip import Skip
from ...core.text import first_few
from ...evidence import required
from ...evidence.contents import Checkout
from ...evidence.snapshot import Snapshot
from ..registry import Result, check


def _conflicted(found: Checkout) -> bool:
    return bool(found.unfinished or found.unmerged or found.marked)


def _seen(name: str, found: Checkout) -> list[str]:
    lines = [_("{name}: {file} holds the marks of a conflict.", name=name, file=f) for f in found.marked]
    lines += [
        _("{name}: {file} is unmerged.", name=name, file=f) for f in found.unmerged if f not in found.marked
    ]
    if found.unfinished:
        lines.append(_("{name}: git {action} is still open.", name=name, action=found.unfinished))
    if found.lock:
        lines.append(_("{name}: git was cut off, and left its lock.", name=name))
    return lines or [_("{name}: git fetched an update and did not apply it.", name=name)]


def _git_steps(s: Snapshot, found: Checkout, folder: str) -> list[str]:
    # git refuses to stash an unmerged file until it has been added.
    commands = [["add", "--update"], ["stash"]]
    if found.unfinished:
        commands.append([found.unfinished, "--quit" if found.unfinished == "merge" else "--abort"])
    steps = [_("This sets your edits aside in git's stash, and puts the unedited files back:")]
    steps += [shell.command(s, "git", "-C", folder, *words) for words in commands]
    if not _conflicted(found):
        steps += [_("Then update again. If git names untracked files, move those away first:")]
        steps += [shell.command(s, "git", "-C", folder, "pull")]
    return steps


def _steps(s: Snapshot, found: Checkout, folder: str, *, core: bool) -> list[str]:
    by_hand = _(
        "Copy each file with marks to a safe place. In the original, keep only the version that is not your edit, "
        "and delete the lines that begin with <<<<<<<, ======= and >>>>>>>."
    )
    if found.marked and not (found.commit and (found.unmerged or found.unfinished)):
        # These may have been committed, and then a stash would leave them.
        return [by_hand]
    steps = (
        [_("If no update is running, delete the lock:"), shell.remove_file(s, found.lock)]
        if found.lock
        else []
    )
    if s.programs is None or s.programs.git:
        return [*steps, *_git_steps(s, found, folder)]
    if core and required.install(s).kind == "portable" and not found.unfinished:
        updater = str(s.path(folder).parent / "update" / "update_comfyui_stable.bat")
        return [
            *steps,
            _(
                "Double-click {path}. It sets your edits aside in git's stash, and installs the newest release.",
                path=updater,
            ),
        ]
    steps += [by_hand] if found.marked else []
    return [
        *steps,
        _("The next update needs this settled with git. Install git:"),
        download("git"),
        *_git_steps(s, found, folder),
    ]


@check(
    "update.finished",
    N_("No update by git stopped half way"),
    "update-failed",
    section="update-failed",
    needs=("install", "checkout", "nodes"),
    uses=("programs",),
    stops_start=True,
    explains=("update-half-done", "update-conflict"),
    may_explain=("update-git",),
)
def git_finished(s: Snapshot) -> Result:
    """Reads git's own files in ComfyUI and in each node pack, and searches ComfyUI's code for marks of a conflict."""
    root = required.install(s).root
    packs = {pack.name: pack.identity and pack.identity.checkout for pack in s.nodes or []}
    checkouts = [("ComfyUI", s.checkout), *packs.items()]
    stopped = {name: found for name, found in checkouts if found and (found.folder or found.unfinished)}
    if not stopped:
        if not all(packs.values()):
            raise Skip(_("The node packs' versions were not read."))
        return Result("pass", _("git has left no update open, and ComfyUI's code holds no conflict."))
    fix = []
    for name, found in stopped.items():
        core = found is s.checkout
        folder = found.folder or (root if core else str(s.path(root, "custom_nodes", name)))
        fix += _steps(s, found, folder, core=core)
    broken = s.checkout is not None and any(file.endswith(".py") for file in s.checkout.marked)
    if broken:
        impact = _("ComfyUI cannot start, or starts without some of its nodes.")
    elif any(map(_conflicted, stopped.values())):
        impact = _("Files may hold both versions at once, which Python reports as a SyntaxError.")
    else:
        impact = _("The code is still the old version, or only partly the new one.")
    return Result(
        "fail" if broken else "warn",
        _("An update by git stopped half way: {names}.", names=", ".join(stopped)),
        first_few([line for name, found in stopped.items() for line in _seen(name, found)]),
        impact,
        fix,
        subjects=stopped,
    )
