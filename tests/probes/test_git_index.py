"""git's index is read right even when the branch names no commit, as after a power cut."""

import pytest

from comfy_checks.probes.comfyui.git import read_checkout
from tests.articles.checkouts import git


@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_an_emptied_branch_file_invents_no_conflict(tmp_path, hashes):
    git(tmp_path, "init", "-b", "master", f"--object-format={hashes}")
    for name in ("main.py", "nodes.py", "server.py"):
        (tmp_path / name).write_text(name)
    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-m", "first")
    (tmp_path / ".git/refs/heads/master").write_text("")
    (tmp_path / "nodes.py").unlink()
    found = read_checkout(tmp_path, ["main.py"])
    assert (found.unmerged, found.lost) == ([], ["nodes.py"])
