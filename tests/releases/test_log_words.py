"""What the log reader takes from ComfyUI's releases: the dialogs' words and the names of its nodes."""

import zipfile

import pytest

from handbook.releases.frontend import absent_words
from handbook.releases.nodes import unlisted_nodes, unread_nodes


def test_words_count_only_in_a_script(tmp_path):
    with zipfile.ZipFile(wheel := tmp_path / "frontend.whl", "w") as archive:
        archive.writestr("static/main.js", '{reconnecting:"重新连接中"}')
        archive.writestr("static/main.js.map", "Missing Models")
    assert absent_words([wheel], ["重新连接中", "Missing Models"]) == ["Missing Models"]


@pytest.mark.parametrize(
    "source",
    [
        'io.Schema(node_id="New 1.5")',
        'schema.node_id = "New 1.5"',
        "class A:\n    NodeId = 'New 1.5'",
        'class A:\n    NODE_ID: str = "New 1.5"\n    node_id = None',
        'NODE_CLASS_MAPPINGS = {"KSampler": A, "New 1.5": B}\n# node_id="Removed"',
        'NODE_CLASS_MAPPINGS["New 1.5"] = A\nReplace(old_node_id="Old")',
    ],
)
def test_a_new_node_is_found_however_it_is_declared(tmp_path, source):
    (tmp_path / "nodes.py").write_text(source)
    assert unlisted_nodes(tmp_path) == ["New 1.5"]


def test_the_server_shows_what_the_reader_of_the_source_missed(tmp_path):
    (tmp_path / "nodes.py").write_text('A(node_id="Plain"), B(node_id="Com" + "puted"), C(node_id="Paid")')
    modules = {"Plain": "nodes", "Computed": "nodes", "Paid": "comfy_api_nodes.nodes_paid"}
    listed = {name: {"python_module": module} for name, module in modules.items()}
    assert unread_nodes(tmp_path, listed) == ["Computed", "Paid"]
