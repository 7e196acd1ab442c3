"""Commands and wordings that the signatures of several articles share."""

import re

from ..core.i18n import N_
from ..knowledge.core_nodes import NAMES
from ..logs.patterns import text
from ..logs.signature import Offer, raised_in

PACK_OFFERS = (
    Offer(
        N_("To turn that node pack off, look at this repair. It changes nothing yet:"),
        "comfy-checks fix disable-node --node={node_pack}",
    ),
    Offer(N_("To find out for certain which node pack causes it, run:"), "comfy-checks bisect --ask"),
)
TRIAL_OFFER = Offer(
    N_("To start ComfyUI for a trial and see where it stops, run:"), "comfy-checks doctor --start"
)

WORKFLOW_OFFER = Offer(
    N_(
        "To find the nodes and models at fault, save the workflow and run this, with its name in place of FILE:"
    ),
    "comfy-checks workflow FILE",
)

# Python's words for a call whose named arguments do not fit the function.
WRONG_ARGUMENTS = text(
    "() got an unexpected keyword argument", "() missing {n} required {positional|keyword-only} argument"
)

# Searched in the banner and the frames: the GPU is Apple's, AMD's or Intel's.
OTHER_GPU = (
    r"\nos Darwin|\ndevice (?:mps|xpu|privateuseone|[^\n]*(?:AMD|Radeon|ZLUDA))|\ntorch [^\n]*\+(?:rocm|xpu)"
    r"|\nat /Users/|zluda"
)

# Not re.escape, whose escaped space or hyphen is an error in some of JavaScript's modes.
CORE_NODE = "(?:" + re.sub(r"[][\\^$.*+?(){}|]", r"\\\g<0>", "\n".join(NAMES)).replace("\n", "|") + ")"
# Searched in an error's context: one of ComfyUI's own samplers was running.
SAMPLER = r"\nnode (?:KSampler|KSamplerAdvanced|SamplerCustom\w*)\n|nodes\.py:common_ksampler"

# The ways in which a node says that something is not there.
ABSENT = (
    r"not found|not exist|n't exist|no such file|(?:not|n't|unable to|failed to) (?:find|locate|be found)"
    r"|\b(?:is|are) missing|未找到|找不到|不存在|没有找到"
)


def run_error_says(*wordings: str) -> str:
    """For `within`: the error ended a run, and its message holds each of these, in any order."""
    return "^" + "".join(rf"(?=[^\n]*(?:{wording}))" for wording in wordings) + r"[\s\S]*\nended run"


def raised_in_pack(*errors: str) -> tuple[str, ...]:
    """Samples of errors that a pack's node raises in a run."""
    return raised_in("execution.py:execute custom_nodes/example/nodes.py:run", *errors)
