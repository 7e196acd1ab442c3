"""What would be submitted, and what the server would say to it. The matrix compares with the real page."""

import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from comfy_checks.core.errors import InputError
from comfy_checks.workflows.definitions import Definitions
from comfy_checks.workflows.flat import Link
from comfy_checks.workflows.flatten import flatten
from comfy_checks.workflows.inputs import invalid_inputs, model_inputs
from comfy_checks.workflows.needs import needs
from comfy_checks.workflows.origins import model_origins, node_origins
from comfy_checks.workflows.reader import WorkflowFile
from comfy_checks.workflows.wiring import connected_outputs, pairs

from .building import definition, graph, object_info, subgraph, text_to_image

SIZES = [{"key": "fixed", "inputs": {"required": {"width": ["INT", {}]}}}, {"key": "auto", "inputs": {}}]
DEFINITIONS = Definitions(
    {
        **object_info(),
        "Resize": definition(size=["COMFY_DYNAMICCOMBO_V3", {"options": SIZES}], method=[["area"]]),
        "Caption": definition(output=True, style=[["plain"]], text=["STRING", {"multiline": True}]),
        "PackSave": definition(module="custom_nodes.pack", output=True, format=[["mp4"]]),
        "Folder": definition(output=True, path=[[]]),
        "PackFolder": definition(module="custom_nodes.pack", output=True, path=[[]]),
        "CustomCombo": definition(output=True, choice=[[]]),
        "ModelAttentionBackend": definition(output=True, attention=[["pytorch attention"]]),
        "Anything Everywhere": definition(module="custom_nodes.everywhere", optional={"anything": ["*"]}),
    }
)
LORA = (6, "LoraLoaderModelOnly", ["style.safetensors"], {"model": ("MODEL", 1, 0)})


def flat(data):
    return flatten(WorkflowFile(data), DEFINITIONS)


def faults(data):
    file = WorkflowFile(data) if "nodes" in data else WorkflowFile(prompt=data)
    found = invalid_inputs(flatten(file, DEFINITIONS), DEFINITIONS)
    return [(one.fault, one.node, one.input, one.value) for one in found]


def test_values_are_named_past_a_seeds_control_and_a_dynamic_combo():
    nodes = flat(text_to_image((7, "Resize", ["fixed", 512, "area"]), (8, "Resize", ["auto", "area"])))
    assert nodes["3"].values == {"seed": 5, "steps": 20, "sampler_name": "euler"}
    assert nodes["7"].values == {"size": "fixed", "size.width": 512, "method": "area"}
    assert nodes["8"].values == {"size": "auto", "method": "area"}


@pytest.mark.parametrize(("mode", "link"), [(0, Link("6", 0)), (4, Link("1", 0)), (2, None)])
def test_a_bypassed_node_hands_on_and_a_muted_one_does_not(mode, link):
    data = text_to_image((*LORA, {"mode": mode}), model=6)
    assert flat(data)["3"].links.get("model") == link
    assert ("6" in flat(data)) == (mode == 0)
    assert faults(data) == ([] if link else [("unlinked", "3", "model", None)])


def test_reroutes_primitives_and_named_links():
    nodes = flat(
        graph(
            (1, "CheckpointLoaderSimple", ["old.safetensors"], {"ckpt_name": ("COMBO", 2, 0)}),
            (2, "PrimitiveNode", ["new.safetensors", "fixed"]),
            (3, "Reroute", [], {"": ("*", 1, 2)}),
            (4, "SetNode", ["vae"], {"VAE": ("VAE", 3, 0)}),
            (5, "GetNode", ["vae"]),
            (6, "VAEDecode", [], {"vae": ("VAE", 5, 0), "samples": ("LATENT", 7, 0)}),
            (7, "Reroute", [], {"": ("*", 7, 0)}),
            (8, "Note", ["text"]),
        )
    )
    assert list(nodes) == ["1", "4", "5", "6"]
    assert nodes["1"].values == {"ckpt_name": "new.safetensors"}
    assert nodes["6"].links == {"vae": Link("1", 2)}


def nested(values, properties=None, mode=0):
    def wrapper(id, kind, own):
        inputs = {"model": ("MODEL", -10, 0), "lora_name": ("COMBO", -10, 1)}
        return subgraph(id, inputs, (1, kind, own, inputs), (-20, "", [], {"out": ("MODEL", 1, 0)}))

    inner, outer = wrapper("in", "LoraLoaderModelOnly", ["inner.safetensors"]), wrapper("out", "in", [])
    host = (6, "out", values, {"model": ("MODEL", 1, 0)}, {"properties": properties, "mode": mode})
    return text_to_image(host, model=6, definitions={"subgraphs": [outer, inner]})


@pytest.mark.parametrize(
    ("values", "properties", "name"),
    [
        ([], None, "inner.safetensors"),
        (["outer.safetensors"], None, "outer.safetensors"),
        (
            [7, "proxy.safetensors"],
            {"proxyWidgets": [["9", "seed"], ["-1", "lora_name"]]},
            "proxy.safetensors",
        ),
    ],
)
def test_nested_subgraphs_take_the_instances_value(values, properties, name):
    nodes = flat(nested(values, properties))
    assert (nodes["6:1:1"].values, nodes["6:1:1"].links) == ({"lora_name": name}, {"model": Link("1", 0)})
    assert nodes["3"].links["model"] == Link("6:1:1", 0)
    assert ("lora", "6:1:1", "1") in pairs(nodes)


def test_a_bypassed_subgraph_needs_nothing():
    nodes = flat(nested([], mode=4))
    assert [name for _node, _spec, name in model_inputs(nodes)] == ["base.safetensors"]
    assert nodes["3"].links["model"] == Link("1", 0)


def test_a_list_that_the_author_wrote_is_no_list_of_models():
    assert list(model_inputs(flat(graph((1, "CustomCombo", ["style.safetensors"]))))) == []


def grouped():
    member = {"type": "LoraLoaderModelOnly", "inputs": [{"name": "model", "type": "MODEL"}]}
    members = [{**member, "outputs": [{"type": "MODEL"}], "widgets_values": [f"{n}.pt"]} for n in "ab"]
    group = {"nodes": members, "links": [[None, 0, 0, 0], [0, 0, 1, 0]], "external": []}
    host = (6, "workflow/Two", [], {"model": ("MODEL", 1, 0)})
    return text_to_image(host, model=6, extra={"groupNodes": {"Two": group}})


def test_a_group_node_is_unfolded():
    nodes = flat(grouped())
    assert [nodes[id].links["model"].node for id in ("3", "6:1", "6:0")] == ["6:1", "6:0", "1"]
    assert nodes["6:1"].values == {"lora_name": "b.pt"}


@pytest.mark.parametrize(
    ("subgraphs", "words"),
    [
        ([subgraph("0", [], (1, "1", [])), subgraph("1", [], (1, "0", []))], "contains itself"),
        ([subgraph(str(n), [], (1, str(n + 1), [])) for n in range(60)], "too large"),
        ([subgraph(str(n), [], *((i, str(n + 1), []) for i in range(300))) for n in range(4)], "too large"),
    ],
    ids=["loop", "deep", "wide"],
)
def test_limits(subgraphs, words):
    with pytest.raises(InputError, match=words):
        flat(graph((1, "0", []), definitions={"subgraphs": subgraphs}))


SAVE = (9, "SaveImage", [], {"images": ("IMAGE", 8, 0)})
ABSENT_PICTURE = (8, "LoadImage", ["gone.png"])
BROADCAST = (7, "Anything Everywhere", [], {"anything": ("IMAGE", 8, 0)})
SET, GET = (7, "SetNode", ["picture"], {"IMAGE": ("IMAGE", 8, 0)}), (6, "GetNode", ["picture"])
INVALID = {
    "healthy": (text_to_image(), []),
    "sampler": (
        text_to_image(values=(5, "fixed", 20, "res_2s")),
        [("choice", "3", "sampler_name", "res_2s")],
    ),
    "range": (text_to_image(values=(5, "fixed", 0, "euler")), [("range", "3", "steps", "0")]),
    "number": (text_to_image(values=(5, "fixed", "euler")), [("number", "3", "steps", "euler")]),
    "picture": (graph((8, "LoadImage", ["my cat.png"]), SAVE), [("file", "8", "image", "my cat.png")]),
    "rare picture": (graph((8, "LoadImage", ["a.jfif"]), SAVE), [("file", "8", "image", "a.jfif")]),
    "empty list": (graph((1, "Folder", ["sdxl"])), [("choice", "1", "path", "sdxl")]),
    "a pack's empty list": (graph((1, "PackFolder", ["sdxl"])), []),
    "null in an empty list": (graph((1, "Folder", [None])), [("empty", "1", "path", None)]),
    "nothing in an empty list": (graph((1, "Folder", [])), [("empty", "1", "path", None)]),
    "null in a pack's empty list": (graph((1, "PackFolder", [None])), []),
    "null in the author's list": (graph((1, "CustomCombo", [None])), []),
    "null takes the first entry": (text_to_image(values=(5, "fixed", 20, None)), []),
    "null for a number": (
        text_to_image(values=(5, "fixed", None, "euler")),
        [("number", "3", "steps", None)],
    ),
    "falls back": (graph((1, "ModelAttentionBackend", ["comfy kitchen attention"])), []),
    "type": (graph((8, "VAELoader", ["a.safetensors"]), SAVE), [("link-type", "9", "images", "VAE")]),
    "unused node": (text_to_image((8, "VAEDecode", [], {"vae": ("VAE",)})), []),
    "no output": (graph((8, "LoadImage", ["here.png"])), [("no-output", "", "", None)]),
    "from a missing node": (graph((8, "Unknown", []), SAVE), []),
    "broadcast": (
        graph(ABSENT_PICTURE, BROADCAST, (9, "SaveImage", [], {"images": ("IMAGE",)})),
        [("file", "8", "image", "gone.png")],
    ),
    "broadcast to no output": (graph(ABSENT_PICTURE, BROADCAST), [("no-output", "", "", None)]),
    "set and never got": (text_to_image(ABSENT_PICTURE, SET), []),
    "set and got": (
        graph(ABSENT_PICTURE, SET, GET, (9, "SaveImage", [], {"images": ("IMAGE", 6, 0)})),
        [("file", "8", "image", "gone.png")],
    ),
    "got for no output": (graph(ABSENT_PICTURE, SET, GET), [("no-output", "", "", None)]),
    "shifted prompt": (graph((1, "Caption", ["secret"])), [("choice", "1", "style", None)]),
    "a pack's extra widget": (graph((1, "PackSave", ["preview", "mp4"])), []),
    "loop": (
        text_to_image((6, "LoraLoaderModelOnly", ["a.safetensors"], {"model": ("MODEL", 6, 0)}), model=6),
        [("loop", "6", "", None)],
    ),
    "api": (
        {"1": {"class_type": "Caption", "inputs": {"style": "plain"}}},
        [("unlinked", "1", "text", None)],
    ),
}


@pytest.mark.parametrize("name", INVALID)
def test_inputs(name):
    assert faults(INVALID[name][0]) == INVALID[name][1]


@pytest.mark.parametrize(
    ("backend", "found"), [("inductor", {"triton": ["TorchCompileModel"]}), ("cudagraphs", {})]
)
def test_only_the_backend_that_compiles_needs_triton(backend, found):
    node = (6, "TorchCompileModel", [backend], {"model": ("MODEL", 1, 0)})
    assert needs(flat(text_to_image(node, model=6)), []) == found
    assert needs(flat(text_to_image(node)), []) == {}


def _places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from _places(inner)


@settings(max_examples=300, deadline=None)
@given(st.sampled_from([nested(["a"], {"proxyWidgets": [["1", "lora_name"]]}), grouped()]), st.data())
def test_a_value_of_any_shape_in_any_place_breaks_nothing(original, data):
    damaged = copy.deepcopy(original)
    holder, key = data.draw(st.sampled_from(list(_places(damaged))))
    holder[key] = data.draw(st.sampled_from([None, "", "²", -1, 10**30, 1.5, True, [], [[]], {}, {"a": []}]))
    nodes = flat(damaged)
    for judge in (pairs, connected_outputs, node_origins):
        judge(nodes)
    model_origins(WorkflowFile(damaged), nodes)
    assert {one.node for one in invalid_inputs(nodes, DEFINITIONS)} <= {"", *nodes}
