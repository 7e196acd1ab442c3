"""Of the values in a workflow, a saved snapshot and a report keep only those that are known to be harmless."""

import pytest

from comfy_checks.evidence import store
from comfy_checks.frontends import cli

from .building import text_to_image


@pytest.mark.parametrize("prompt", ["my tabby cat", "tabby", "秘密tabby", "a tabby cat, embedding:bad.pt"])
def test_a_shifted_prompt_and_a_pictures_name_are_not_saved(served, prompt, capsys):
    pictures = [(6, "LoadImage", ["tabby.png"]), (7, "LoadImage", ["a/tabby..png"])]
    saves = [(n + 2, "SaveImage", [], {"images": ("IMAGE", n, 0)}) for n in (6, 7)]
    workflow = text_to_image(*pictures, *saves, values=(5, "fixed", prompt, prompt))
    report = served.examine(workflow)
    assert "LoadImage #6: the input file tabby.png is not there." in report["workflow.inputs"].evidence
    assert "tabby" not in store.dumps(report._snapshot)
    where = [f"--comfyui={served.root}", f"--server={served.url}", f"--workflow={served.file(workflow)}"]
    cli.main(["report", "--quick", "--json", *where])
    printed = capsys.readouterr().out
    assert "LoadImage #6: its input file is not there." in printed and "tabby" not in printed


def test_a_number_and_a_known_sampler_are_saved(served):
    saved = store.dumps(served.examine(text_to_image(values=(5, "fixed", 500, "res_2s")))._snapshot)
    assert '"value": "500"' in saved and '"value": "res_2s"' in saved
