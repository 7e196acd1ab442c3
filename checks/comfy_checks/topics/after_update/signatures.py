"""Messages about an install that broke when part of it changed. Most are told apart by whose code failed."""

from ...core.i18n import N_
from ...logs.patterns import text
from ...logs.signature import GENERAL, SYMPTOM, Signature, raised_in
from ..log_advice import CORE_NODE, PACK_OFFERS, SAMPLER, WRONG_ARGUMENTS, raised_in_pack, run_error_says

_WRONG_CALL = WRONG_ARGUMENTS + text(
    "() takes {} positional {argument|arguments} but", "() got multiple values for"
)
_CALL_SAMPLES = (
    "TypeError: forward() got an unexpected keyword argument 'extra'",
    "TypeError: forward() missing 1 required positional argument: 'extra'",
    "TypeError: forward() missing 1 required keyword-only argument: 'extra'",
    "TypeError: forward() takes 1 positional argument but 2 were given",
    "TypeError: forward() takes from 2 to 3 positional arguments but 4 were given",
    "TypeError: forward() got multiple values for argument 'extra'",
)
# torch is the last frame of every call of a model's layer, so it shows nothing.
_IN_LIBRARY = r"\nlast frame library (?!torch\n|comfy|typing_extensions)"
# The names that transformers, diffusers and huggingface_hub give their classes and functions.
_LIBRARY_NAME = (
    r"^[^\n]*(?:(?:[a-z\d]Config|ForConditionalGeneration|ForCausalLM|Tokenizer(?:Fast)?|Processor|Pipeline"
    r"|(?:Dynamic|Static|Decoder)Cache|PreTrainedModel|UNet\w*[23]D\w*|AutoencoderKL\w*|FaceAnalysis|FreeTypeFont|ImageDraw)['.]"
    r"|attribute '(?:_supports_\w+|_attn_implementation\w*|generate|all_tied_weights_keys|get_head_mask)'"
    r"|(?:from_pretrained|_download|_get_model_file)\(\)|module '(?!comfy|nodes'))"
)
# What packs replace or build on in ComfyUI: its models' layers, its patcher, its sampling and its nodes.
_CORE_NAME = (
    r"^[^\n]*(?:(?:forward|wrapper|patch|hook|sampl|attention|attn|calc_cond)\w*\(\)"
    r"|argument.*'(?:transformer_options|model_options|latent_shapes|disable_pbar)'"
    r"|\b(?:load_models?_gpu|load_checkpoint_guess_config|load_diffusion_model\w*|load_lora_for_models|detect_unet_config"
    r"|model_config_from_unet\w*|cast_bias_weight|calculate_weight|pick_operations|unet_dtype|encode_from_tokens\w*"
    r"|(?:encode_token|tokenize_with)_weights|get_additional_models|get_control|get_input_data|partially_\w*load)\(\)"
    r"|\b(?:\w*ModelPatcher\w*|CLIP|VAE|BaseModel|CFGGuider|ControlNet|Flux|WanModel|UNetModel|Linear|\w+StreamBlock"
    r"|SD\w*ClipModel|\w+TEModel_?|ModelSampling\w*|PromptServer)(?:' object|\.\w+\(\)))"
    # ComfyUI's sampling knows its own classes, so a pack has put in or relies on another.
    r"|' object has no attribute[\s\S]*\nnode (?:KSampler|KSamplerAdvanced|SamplerCustom\w*)\n"
    rf"|^(?:[^\n]*?[ '])?{CORE_NODE}(?:' object|\.\w+\(\))"
)
# When torch.compile fails, the cause is rarely in the pack that asked for it.
_COMPILING = r"torch[./]_(?:dynamo|inductor)[./](?!eval_frame)|backend='inductor'"
_WHOLE_TRACEBACK = N_(
    "The last lines of the whole traceback settle that. If they are in custom_nodes, update that pack "
    "and search its issues for these words."
)
_OTHER_VERSION = N_("Some code, most likely a node pack's, expects another version of a library.")
_PACK_FIRST = N_(
    "Update the node pack first. Do not downgrade transformers or huggingface_hub to suit it: that can "
    "stop ComfyUI from starting."
)
_UPDATE_OLDER = N_(
    "Update the node pack, or ComfyUI if that is the older of the two. A pack that replaces part of "
    "ComfyUI can break workflows that use none of its nodes."
)
_RUN = "execution.py:execute"
_PACK = f"{_RUN} custom_nodes/example/nodes.py:run"

SIGNATURES = (
    Signature(
        "pack-outdated-call",
        "pack-version-skew",
        N_("A node pack and ComfyUI most likely disagree about one of ComfyUI's functions."),
        _UPDATE_OLDER,
        _WRONG_CALL + text("' object has no attribute '"),
        (
            "TypeError: forward_orig() got an unexpected keyword argument 'transformer_options'",
            "AttributeError: 'ModelPatcher' object has no attribute 'model_keys'",
        ),
        samples=_CALL_SAMPLES,
        rank=GENERAL,
        within=rf"\npack stands in\n|^[^\n]*\(\) [\s\S]*\ncaller comfyui|/custom_nodes/[\s\S]*\ncaller comfyui|{_CORE_NAME}",
        unless=rf"{_IN_LIBRARY}|^[^\n]*'(?:NoneType|str|int|list|dict|tuple|Tensor)' object|\nin import|{_LIBRARY_NAME}"
        r"|^(?![^\n]*\(\) |[\s\S]*/custom_nodes/)[\s\S]*\nraised \w+\n[\s\S]*\ncaller comfyui\n(?!cut)"
        r"|main\.py:<module>\n(?![\s\S]*custom_nodes)",
        separate_by="node_pack",
        offers=PACK_OFFERS,
    ),
    Signature(
        "library-changed",
        "package-version",
        _OTHER_VERSION,
        _PACK_FIRST,
        _WRONG_CALL
        + text(
            "' object has no attribute '",
            "module '{module}' has no attribute",
            "cannot import name '{word}' from '{module}'",
        ),
        ("AttributeError: 'ExampleConfig' object has no attribute 'pad_token_id'",),
        samples=raised_in(
            f"{_PACK} site-packages/diffusers/models/unet.py:run",
            *_CALL_SAMPLES,
            "AttributeError: module 'numpy' has no attribute 'float'",
            "ImportError: cannot import name 'cached_download' from 'huggingface_hub'",
        ),
        rank=GENERAL,
        within=rf"{_IN_LIBRARY}|{_LIBRARY_NAME}|^[^\n]*cannot import name [^\n]*from '(?!comfy|nodes')[\s\S]*\nended run",
        unless=r"^[^\n]*(?:'(?:NoneType|str|int|list|dict|tuple)' object|custom_nodes|Warning: )|\nin import"
        r"|main\.py:<module>\n(?![\s\S]*custom_nodes)|^[^\n]*cannot import(?![\s\S]*\nended run)",
        separate_by="node_pack",
        offers=PACK_OFFERS,
    ),
    Signature(
        "library-version",
        "package-version",
        N_("A library says that it needs another version of a package."),
        N_(
            "The message names the version. Before you install it, check that no other package needs the present one."
        ),
        text(
            "is required for a normal functioning of this module",
            "but Transformers does not recognize this architecture",
            "we now require users to upgrade torch",
            "requires the latest version of",
            "Descriptors cannot {be|not be} created directly",
            "Detected incompatible Protobuf Gencode/Runtime versions",
            "was removed in the NumPy 2.0 release",
            "did not match any variant of untagged enum",
        ),
        (
            "ImportError: peft>=0.17.0 is required for a normal functioning of this module, but found peft==0.14.0.",
        ),
        samples=(
            "ValueError: The checkpoint has model type `example` but Transformers does not recognize this architecture.",
            "ValueError: Due to a vulnerability in `torch.load`, we now require users to upgrade torch to at least v2.6",
            "ImportError: Using `bitsandbytes` 4-bit quantization requires the latest version of bitsandbytes",
            "TypeError: Descriptors cannot be created directly.",
            "TypeError: Descriptors cannot not be created directly.",
            "VersionError: Detected incompatible Protobuf Gencode/Runtime versions when loading example.proto",
            "Exception: data did not match any variant of untagged enum ModelWrapper at line 9 column 3",
            "AttributeError: `np.float_` was removed in the NumPy 2.0 release.",
        ),
        rank=GENERAL,
    ),
    Signature(
        "library-unfit",
        "package-version",
        _OTHER_VERSION,
        _PACK_FIRST,
        (),
        (),
        samples=raised_in_pack(
            "RuntimeError: This node requires transformers>=4.49",
            "AttributeError: `newbyteorder` was removed from the ndarray class in NumPy 2.0.",
            "AttributeError: Can't get attribute 'Block' on <module 'ultralytics.nn'>",
            "ValueError: Unrecognized configuration class",
        ),
        rank=GENERAL,
        structural=True,
        within=run_error_says(
            r"\b(?:(?:py)?torch|transformers|diffusers|numpy|peft|accelerate|huggingface.hub|onnx\w*|opencv|timm|pillow)\b(?![\\/.])",
            r"too old|upgrade|downgrade|[<>]= ?\d|or (?:newer|higher|later)|(?:was|been) removed|(?:in|not )compatible",
        )
        + "|"
        + run_error_says(
            r"Can't get attribute '|Unrecognized configuration class|IR version|`rope_scaling`"
            r"|by a Transformers model|`model_kwargs` are not"
        ),
        separate_by="node_pack",
        offers=PACK_OFFERS,
    ),
    Signature(
        "pack-patch-failed",
        "pack-version-skew",
        N_(
            "ComfyUI's sampling met data that it does not expect. Most often a node pack has changed the sampling, "
            "and does not fit this ComfyUI."
        ),
        _UPDATE_OLDER,
        (),
        (),
        samples=raised_in(
            "execution.py:execute nodes.py:common_ksampler custom_nodes/example/a.py:sample",
            "KeyError: 'c_crossattn'",
        ),
        rank=SYMPTOM,
        structural=True,
        within=rf"^(?:[^\n]*(?:!!!|Error:) )?(?:'\w+'|\d+)\n[\s\S]*(?:{SAMPLER})[\s\S]*\nended run"
        rf"|^[^\n]*' object (?:is not|has no)[\s\S]*(?:{SAMPLER})[\s\S]*\nended run",
        # An input that is empty gives None, and a pack's own sampler is no change to ComfyUI's.
        unless=r"^[^\n]*'NoneType'|\ncaller pack\n(?!pack stands)",
        # The last pack in a traceback that was cut may only wrap ComfyUI's code.
        offers=PACK_OFFERS[1:],
    ),
    Signature(
        "pack-failed",
        "pack-error",
        N_("The error came from a node pack's code, or from a library that it called."),
        N_(
            "Read the message, which may name a wrong input. Otherwise update the pack, and search its issues "
            "for these words."
        ),
        (),
        (),
        samples=raised_in(f"{_PACK} site-packages/PIL/Image.py:open", "KeyError: 'size'"),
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
        N_(
            "Read the message, which may name a wrong input. Otherwise update the pack, and search its issues "
            "for these words."
        ),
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
    Signature(
        "update-git",
        "update-failed",
        N_("git could not update ComfyUI or a node pack."),
        N_(
            "The message gives git's reason. Copy any files that you edited before you discard changes. A node "
            "pack can be moved aside and installed again."
        ),
        text(
            "Your local changes to the following files would be overwritten",
            "untracked working tree files would be overwritten",
            "You are not currently on a branch",
            "detected dubious ownership in repository",
            "is not owned by current user",
            "Need to specify how to reconcile divergent branches",
            "pygit2.GitError",
            "git.exc.{GitCommandError|InvalidGitRepositoryError}",
            "An error occurred while updating '",
            "ComfyUI update failed",
            "Failed to {update ComfyUI|checkout '}",
        ),
        (
            "error: Your local changes to the following files would be overwritten by merge:",
            "ComfyUI update failed",
        ),
        samples=(
            "error: The following untracked working tree files would be overwritten by merge:",
            "You are not currently on a branch.",
            "fatal: detected dubious ownership in repository at 'D:/ComfyUI'",
            "_pygit2.GitError: repository path 'D:/ComfyUI/' is not owned by current user",
            "fatal: Need to specify how to reconcile divergent branches.",
            "git.exc.GitCommandError: Cmd('git') failed due to: exit code(1)",
            "git.exc.InvalidGitRepositoryError: example",
            "ERROR: An error occurred while updating 'example'.",
            "Failed to update ComfyUI.",
            "[ComfyUI-Manager] Failed to checkout 'master' branch.",
        ),
        rank=GENERAL,
    ),
    Signature(
        "update-conflict",
        "update-failed",
        N_("An update by git met an edited file, and left the two versions unmerged."),
        N_("Copy any files that you edited. No update works until the conflict is resolved or taken back."),
        text("you have unmerged files", "Merge conflict in "),
        ("error: Pulling is not possible because you have unmerged files.",),
        samples=("CONFLICT (content): Merge conflict in main.py",),
    ),
    Signature(
        "update-half-done",
        "update-failed",
        N_(
            "ComfyUI's own files do not fit together. Most likely an update stopped halfway, or met an edited file."
        ),
        N_("Copy any files that you edited, then update ComfyUI again and read what the update prints."),
        (),
        (),
        samples=raised_in(
            "main.py:<module> comfy/sd.py:<module>",
            "SyntaxError: invalid decimal literal",
            "ImportError: cannot import name 'example' from 'comfy.utils'",
        ),
        rank=GENERAL,
        structural=True,
        within=r"^(?:SyntaxError|IndentationError|[^\n]*(?:named|from) 'comfy(?:_api|_extras|_execution)?\.)"
        r"[\s\S]*main\.py:<module>[\s\S]*\nlast frame (?:comfyui|executor)",
        unless="/custom_nodes/",
    ),
    Signature(
        "update-packages",
        "update-failed",
        N_("A package could not be installed."),
        N_(
            "The first error above this line is the reason. Close ComfyUI before you try again: Windows cannot "
            "replace files that are in use."
        ),
        text(
            "Could not install packages due to an OSError",
            "error: {subprocess-exited-with-error|metadata-generation-failed|externally-managed-environment}",
            "Failed building wheel for {package}",
            "No matching distribution found for {package}",
            "ResolutionImpossible",
            "No solution found when resolving dependencies",
            "{installation|install script} failed:",
        ),
        ("ERROR: Could not install packages due to an OSError: [WinError 5] Access is denied",),
        samples=(
            "error: subprocess-exited-with-error",
            "error: metadata-generation-failed",
            "error: externally-managed-environment",
            "ERROR: Failed building wheel for example",
            "ERROR: No matching distribution found for example",
            "ERROR: ResolutionImpossible: for help visit",
            "No solution found when resolving dependencies:",
            "[ComfyUI-Manager] Installation failed:",
            "install script failed: example",
        ),
        rank=SYMPTOM,
        explained_by=(
            "host-compiler",
            "python-headers",
            "ptxas-missing",
            "triton-missing",
            "download-failed",
            "disk-full",
        ),
    ),
)
