"""The `steps` of a finding's JSON."""

import json

from comfy_checks.service.doctor import judge
from handbook.examples import examples


def test_every_step_has_the_documented_shape():
    findings = [judge(example.failing(), [id])[id].to_dict() for id, example in examples().items()]
    steps = json.loads(json.dumps([step for finding in findings for step in finding["steps"]]))
    for step in steps:
        assert list(step) == ["text", "command", "repair", "link"]
        assert isinstance(step["text"], str) and (step["text"] or step["command"])
        assert isinstance(step["command"], str | None)
        assert step["link"] is None or step["link"].startswith("https://")
        if repair := step["repair"]:
            assert list(repair) == ["id", "options"] and f"fix {repair['id']}" in step["command"]
            assert all(isinstance(values, list) and values for values in repair["options"].values())
    assert any(step["link"] for step in steps)
    assert any(step["repair"] and "node" in step["repair"]["options"] for step in steps)
