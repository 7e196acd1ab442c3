"""An error in a node pack's own code. The log rules tell it by whose code failed."""

from ...core.i18n import N_
from ...logs.patterns import text
from ...logs.signature import SYMPTOM, Signature, raised_in
from ..log_advice import CORE_NODE, PACK_OFFERS

# When torch.compile fails, the cause is rarely in the pack that asked for it.
_COMPILING = r"torch[./]_(?:dynamo|inductor)[./](?!eval_frame)|backend='inductor'"
_WHOLE_TRACEBACK = N_(
    "The last lines of the whole traceback settle that. If they are in custom_nodes, update that pack "
    "and search its issues for these words."
)


_UPDATE_PACK = N_(
    "Read the message, which may name a wrong input. Otherwise update the pack, and search its issues "
    "for these words."
)

SIGNATURES = (
    Signature(
        "pack-failed",
        "pack-error",
        N_("The error came from a node pack's code, or from a library that it called."),
        _UPDATE_PACK,
        (),
        (),
        samples=raised_in(
            "execution.py:execute custom_nodes/example/nodes.py:run site-packages/PIL/Image.py:open",
            "KeyError: 'size'",
        ),
        rank=SYMPTOM,
        structural=True,
        # ComfyUI asks a node for its inputs with nothing else in play, so any error there is the pack's.
        within=r"\ncaller pack|/custom_nodes/[^\n]*:INPUT_TYPES|server\.py:node_info\n[\s\S]*\ncut short",
        # Packs print errors that they catch while they load.
        # Many packs only wrap ComfyUI's code, so a traceback that is cut there, with no message, blames nobody.
        unless=r"\nin start, banner\nraised [^\n]*\n(?!ended)|:<module>\n(?![\s\S]*\nended run)"
        rf"|^at [\s\S]*\npack stands in|{_COMPILING}",
        separate_by="node_pack",
        offers=PACK_OFFERS,
    ),
    Signature(
        "pack-node-failed",
        "pack-error",
        N_(
            "A node failed that seems to come from a node pack. This text does not show whose code raised the error."
        ),
        _WHOLE_TRACEBACK,
        (),
        (),
        samples=("Error occurred when executing ExampleNode:\nthe size is odd",),
        rank=SYMPTOM,
        structural=True,
        within=rf"\nnode (?!N/A|\n|{CORE_NODE}\n)[\s\S]*\nended run\nlast frame [^\n]*\ncaller (?:executor|unknown)",
        unless=_COMPILING,
        separate_by="node",
        offers=PACK_OFFERS,
    ),
    Signature(
        "pack-output",
        "pack-error",
        N_("A node, most likely a node pack's, gave outputs that do not match what it declares."),
        N_(
            "Look at the node that failed and at those that feed it. One may have found nothing to pass on. Update their packs."
        ),
        (),
        (),
        samples=raised_in(
            "execution.py:execute execution.py:slice_dict", "IndexError: list index out of range"
        ),
        rank=SYMPTOM,
        structural=True,
        within=r"execution\.py:(?:merge_result_data|slice_dict|get_input_data)\n[\s\S]*\nended run\n.*\ncaller executor",
        offers=PACK_OFFERS[1:],
    ),
    Signature(
        "node-failed",
        "pack-error",
        N_(
            "A node failed, and this text ends before it shows whose code raised the error. An error that the "
            "handbook does not know most often comes from a node pack."
        ),
        _WHOLE_TRACEBACK,
        (),
        (),
        samples=(
            '!!! Exception during processing !!! the size is odd\n  File "execution.py", line 1, in execute',
        ),
        rank=SYMPTOM,
        structural=True,
        within=r"\nnode \n[\s\S]*\nended run\nlast frame [^\n]*\ncaller (?:executor|unknown)\ncut short",
        # ComfyUI's own code meets the errors of torch and of the system as often as a pack does.
        unless=rf"^at |^(?:!!![^!]*!!!)?\n|^[^\n]*(?:tensor|shape|CUDA|device|dtype|memory|Errno|WinError)|{_COMPILING}",
        offers=PACK_OFFERS[1:],
    ),
    Signature(
        "pack-slip",
        "pack-error",
        N_("Some code uses a name that it never set. Such a slip is nearly always a node pack's."),
        _UPDATE_PACK,
        text(
            "name '{word}' is not defined", "cannot access local variable '", "' referenced before assignment"
        ),
        ("NameError: name 'model' is not defined",),
        samples=(
            "UnboundLocalError: cannot access local variable 'path' where it is not associated with a value",
            "UnboundLocalError: local variable 'path' referenced before assignment",
        ),
        rank=SYMPTOM,
        unless=r"\ncaller comfyui|\nin import|\nin start, banner|:<module>\n(?![\s\S]*\nended run)",
        separate_by="node_pack",
        offers=PACK_OFFERS,
    ),
)
