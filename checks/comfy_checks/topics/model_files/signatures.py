"""Messages about model files that are damaged, missing or combined wrongly."""

from ...core.i18n import N_
from ...logs.patterns import comfyui, frontend, text
from ...logs.signature import GENERAL, SYMPTOM, Signature, raised_in
from ..log_advice import ABSENT, SAMPLER, WORKFLOW_OFFER, raised_in_pack, run_error_says

_READING = r":(?:load_safetensors|load_torch_file|gguf_sd_loader)\n|gguf_reader\.py|torch/serialization\.py"
_LOADING = r":load_?(?:model|clip|checkpoint|unet|vae|lora|diffusion|controlnet|style)"
_GET_AGAIN = N_(
    "If you downloaded the file, compare its size with its download page and download it again: a file of a "
    "few kilobytes is a web page or a Git LFS pointer. If you saved, merged or trained it yourself, check the "
    "free disk space and make it again."
)
_PUT_BACK = N_(
    "Put the file in the right folder under models, refresh the page, and choose it again in the "
    "node. If it is kept elsewhere, check extra_model_paths.yaml."
)
_COMPARE_FILES = N_(
    "The pack's page says which files it needs and in which folder. Compare that with what is there."
)
_CHECK_LOADERS = N_(
    "Check each loader's file and type against the model's page. A very new model needs a newer ComfyUI."
)
_SIZES = N_("Two pieces of data in this run have sizes that do not fit. The message does not say which.")
_ONE_FAMILY = N_(
    "Check that all models and the empty latent are for one model family. If they are, try the width, "
    "height and frame count of the model's own example: many models take only certain sizes."
)

_A_MODEL = (
    r"\b(?:models?|checkpoints?|ckpts?|weights|lora|vae|tokenizer|controlnet)(?:\b|_(?:path|dir|file))"
    r"|\.(?:safetensors|sft|pth?|onnx|gguf|bin|engine)\b|config\.(?:json|yaml)|模型"
)
# transformers and diffusers take a folder that is not there for the name of a repository.
_NO_MODEL = (
    r"\bno (?:\w+ ){0,3}(?:models?|checkpoints?|weights)(?: \w+){0,2} found|please download|Repo id must"
    r"|\bmissing \w+ model|Incorrect path_or_model_id|is not a local folder|Can't load (?:\w+ ){1,3}for '|Unrecognized model in"
)
_IN_LOADER = rf"{_LOADING}|:from_pretrained|\nnode [^\n]*(?:Model\w*Loader|Load\w*Model)"

SIGNATURES = (
    Signature(
        "model-damaged",
        "model-file",
        N_("A model file is incomplete, or is not the kind of file that its name says."),
        _GET_AGAIN,
        text(
            "Error while deserializing header",
            "MetadataIncompleteBuffer",
            "HeaderToo{Large|Small}",
            "InvalidHeaderDeserialization",
            "incomplete metadata, file not fully covered",
            "PytorchStreamReader failed",
            "invalid load key,",
            "pickle data was truncated",
            "unexpected EOF, expected {n} more bytes",
            "GGUF magic invalid",
            "INVALID_PROTOBUF",
            "Can't read ONNX file",
            "Unsupported operand {n}",
            "Invalid magic number; corrupt file",
        )
        + comfyui("The safetensors file is corrupt")
        + text("The safetensors file is incomplete"),
        (
            "Error while deserializing header: header too large",
            "Error while deserializing header: MetadataIncompleteBuffer",
            "RuntimeError: PytorchStreamReader failed reading zip archive: failed finding central directory",
        ),
        samples=(
            "Error while deserializing header: HeaderTooLarge",
            "Error while deserializing header: HeaderTooSmall",
            "Error while deserializing header: InvalidHeaderDeserialization",
            "Error while deserializing header: incomplete metadata, file not fully covered",
            "_pickle.UnpicklingError: invalid load key, '<'.",
            "_pickle.UnpicklingError: pickle data was truncated",
            "RuntimeError: unexpected EOF, expected 4096 more bytes. The file might be corrupted.",
            "ValueError: GGUF magic invalid",
            "[ONNXRuntimeError] : 7 : INVALID_PROTOBUF : Load model from example.onnx failed:Protobuf parsing failed.",
            "error: (-5:Bad argument) Can't read ONNX file: example.onnx",
            "WeightsUnpickler error: Unsupported operand 60",
            "RuntimeError: Invalid magic number; corrupt file?",
            "The safetensors file is corrupt or invalid.",
            "The safetensors file is incomplete.",
        ),
    ),
    Signature(
        "model-cut-short",
        "model-file",
        N_("A model file could not be read to its end. It is probably incomplete."),
        _GET_AGAIN,
        text(
            "is invalid for input of size",
            "cannot reshape array of size",
            "Ran out of input",
            "buffer length ({n} bytes) after offset",
            "mmap length is greater than file size",
            "cannot mmap an empty file",
            "unpack requires a buffer of",
            "codec can't decode byte",
            "Expecting value: line 1 column 1",
            "offset must be non-negative and no greater than buffer length",
            "both buffer length ({n}) and count",
        ),
        (),
        samples=raised_in(
            "comfy/utils.py:load_torch_file",
            "RuntimeError: shape '[64, 64]' is invalid for input of size 25",
            "ValueError: cannot reshape array of size 25 into shape (64,64)",
            "EOFError: Ran out of input",
            "ValueError: buffer length (25 bytes) after offset (0 bytes) must be a multiple of element size (2)",
            "ValueError: mmap length is greater than file size",
            "ValueError: cannot mmap an empty file",
            "struct.error: unpack requires a buffer of 8 bytes",
            "UnicodeDecodeError: 'utf-8' codec can't decode byte 0x80 in position 0: invalid start byte",
            "json.decoder.JSONDecodeError: Expecting value: line 1 column 1 (char 0)",
            "ValueError: offset must be non-negative and no greater than buffer length (25)",
            "ValueError: both buffer length (0) and count (-1) must not be 0",
        ),
        within=rf"{_READING}|\nnode [^\n]*Loader",
        # A loader node also does other work, which can fail in the same words.
        unless=rf"^(?![\s\S]*(?:{_READING}))"
        r"(?:[^\n]*(?:codec|Expecting)|[\s\S]*(?:/custom_nodes/|:load_state_dict|/comfy/ldm/))",
    ),
    Signature(
        "model-pickle",
        "model-file",
        N_("torch refused to load a pickled model file."),
        N_(
            "The file is damaged, or it holds more than weights. Download it again or use a safetensors "
            "version. Loading it with weights_only=False would run any code inside it."
        ),
        text("Weights only load failed"),
        ("_pickle.UnpicklingError: Weights only load failed.",),
        rank=GENERAL,
    ),
    Signature(
        "model-missing",
        "model-file",
        N_("The workflow names a model file that ComfyUI cannot find."),
        _PUT_BACK,
        comfyui("Model in folder '{}' with filename '{file}' not found", file=".{0,400}?")
        + comfyui(
            "Value not in list{input}{file}{not_in}",
            input=".{0,400}?(?<!'): ?'",
            file=r".{1,400}?\.(?:safetensors|sft|ckpt|pth?|bin|gguf|onnx)",
            not_in="' not in",
        )
        + frontend(
            "When loading the graph, the following models were not found",
            "^{Missing Models$|This workflow is missing models}",
            "is missing a required model file",
            "required {model is|models are} missing",
            "{加载图表时，未找到以下模型|此工作流缺少模型|缺失模型$|个所需模型}",
        )
        + text("No such file or directory: {}{file}")
        + text("no file named {} found in directory", "does not appear to have a file named")
        + text("NO_SUCHFILE : Load model from", "{IPAdapter|ClipVision} model not found"),
        ("Value not in list: ckpt_name: 'example.safetensors' not in []",),
        samples=(
            "FileNotFoundError: Model in folder 'vae' with filename 'example.safetensors' not found.",
            'FileNotFoundError: No such file or directory: "models/vae/example.safetensors"',
            "OSError: Error no file named pytorch_model.bin, model.safetensors found in directory models/example.",
            "OSError: models/example does not appear to have a file named config.json.",
            "[ONNXRuntimeError] : 3 : NO_SUCHFILE : Load model from example.onnx failed",
            "Exception: IPAdapter model not found.",
            "Exception: ClipVision model not found.",
            "Missing Models\nWhen loading the graph, the following models were not found",
            "This workflow is missing models\n1 required model is missing\n2 required models are missing",
            "Load VAE is missing a required model file.",
            "缺失模型\n加载图表时，未找到以下模型\n此工作流缺少模型\n缺少 2 个所需模型",
        ),
        items="Value not in list",
        subjects=("node_pack", "file"),
        section="not-in-list",
    ),
    Signature(
        "model-path-empty",
        "model-file",
        N_("A loader most likely did not find the model file that it was asked for."),
        _PUT_BACK,
        text(
            "'NoneType' object has no attribute 'lower'",
            "os.PathLike {object|or integer}, not NoneType",
        ),
        (),
        samples=raised_in(
            "execution.py:execute nodes.py:load_lora",
            "AttributeError: 'NoneType' object has no attribute 'lower'",
            "TypeError: expected str, bytes or os.PathLike object, not NoneType",
            "TypeError: stat: path should be string, bytes, os.PathLike or integer, not NoneType",
        ),
        within=rf"{_READING}|{_IN_LOADER}|\nnode [^\n]*Loader|^[^\n]*(?:load|tokenizer)",
        section="not-in-list",
    ),
    Signature(
        "model-folder-incomplete",
        "model-file",
        N_("A node pack most likely lacks a file of its model."),
        _COMPARE_FILES,
        (),
        (),
        samples=(
            *raised_in(
                "execution.py:execute custom_nodes/example/nodes.py:run",
                "FileNotFoundError: [Errno 2] No such file or directory: 'models/example/labels.csv'",
            ),
            *raised_in_pack(
                "Exception: The depth model does not exist",
                "ValueError: Could not find example.pth",
                "ValueError: No upscale models found",
                "ValueError: 找不到模型",
                "HFValidationError: Repo id must be in the form 'repo_name' or 'namespace/repo_name': 'D:/example'",
            ),
            *raised_in("execution.py:execute custom_nodes/a/b.py:load_model", "FileNotFoundError: a.txt"),
            *raised_in("execution.py:execute insightface/app/face_analysis.py:__init__", "AssertionError"),
        ),
        rank=GENERAL,
        structural=True,
        # InsightFace, like many loaders, asserts without a message that its model is there.
        within=r"insightface/app/face_analysis\.py:__init__\nnode [^\n]*\n[^\n]*\nraised (?:AssertionError)?\nended run"
        r"|^AssertionError\n[\s\S]*(?:insight_?face|load)[\s\S]*\nraised AssertionError\nended run"
        rf"|{run_error_says(_A_MODEL, ABSENT)}|{run_error_says(_NO_MODEL)}"
        rf"|(?:{_IN_LOADER})[\s\S]*\nraised FileNotFoundError\nended run",
        unless=r"^[^\n]*(?:\b(?:module|package|keys?|attribute|faces?|node)\b(?![\\/])|WinError 2\][^:\n]*\n)"
        r"|\nraised ImportError",
        section="not-in-list",
    ),
    Signature(
        "model-unreadable",
        "model-file",
        N_("A node could not read its model. Most likely a file is absent or incomplete."),
        _COMPARE_FILES,
        (),
        (),
        samples=(
            *raised_in_pack("Exception: Failed to load the example model"),
            *raised_in(
                "execution.py:execute custom_nodes/a/b.py:load_model", "BadZipFile: File is not a zip file"
            ),
        ),
        rank=GENERAL,
        structural=True,
        # After a colon a pack repeats the error that it caught, which may be anything.
        within=run_error_says(
            r"(?:failed to|not|unable to|error) load(?:ing)? [\w -]{0,40}(?:model|checkpoint)(?:\.?\n| from file)"
        )
        + r"|^[^\n]*(?:not a zip file|EOF while parsing|expected `|Unterminated|valid JSON|Expecting value)"
        rf"[\s\S]*(?:{_IN_LOADER})[\s\S]*\nended run",
        section="not-in-list",
    ),
    Signature(
        "model-refused",
        "model-mismatch",
        N_("A node says that this model is not of the kind that it works with."),
        _CHECK_LOADERS,
        (),
        (),
        samples=raised_in_pack(
            "ValueError: Unsupported model type: example",
            "ValueError: This node only works with SDXL models",
            "ValueError: Cannot load from models/example because the following keys are missing:",
            "ValueError: Trying to set a tensor of shape torch.Size([8]) in weight",
        ),
        rank=GENERAL,
        structural=True,
        within=run_error_says(
            r"(?:unsupported|unknown|invalid|wrong|incompatible|not a valid) (?:[\w.-]+ ){0,2}(?:model|checkpoint|lora)\b(?! IR)"
            r"|(?:not a valid|is intended for) (?:SD|Flux)|\bSD ?1\.?5\b.*\bbut\b.*SDXL|SDXL.*\bbut\b.*\bSD ?1\.?5\b"
            r"|only (?:works?|supports?|compatible)[\w ]{0,20} (?:SD|Flux|Wan)|not compatible with [\w. ]{0,30}(?:model|SD)"
            r"|keys are missing|(?:missing|unexpected) key\(s\)|Trying to set a tensor of shape|Cannot load [^\n]* expected shape"
        ),
    ),
    Signature(
        "model-wrong-loader",
        "model-mismatch",
        N_("The loader does not find the kind of model it expects in this file."),
        N_(
            "Check which loader the model's page asks for: many files hold only a diffusion model, without "
            "text encoder or VAE. A very new model needs a newer ComfyUI."
        ),
        comfyui(
            "ERROR: Could not detect model type of: {}{file}",
            "ERROR: Could not detect model type of:",
            "ERROR UNSUPPORTED DIFFUSION MODEL",
            "ERROR: clip input is invalid: None",
            "ERROR: VAE is invalid: None",
            "ERROR: {clip vision|controlnet} file is invalid",
            "checkpoint does not contain controlnet or t2i adapter data",
            "invalid style model",
            "is out of range for the number of control types",
        )
        + text("Unexpected {|text model }architecture type in GGUF file"),
        ("ERROR: Could not detect model type of: example.safetensors", "ERROR: clip input is invalid: None"),
        samples=(
            "ERROR UNSUPPORTED DIFFUSION MODEL example.safetensors",
            "RuntimeError: ERROR: VAE is invalid: None",
            "RuntimeError: ERROR: clip vision file is invalid and does not contain a valid vision model.",
            "RuntimeError: ERROR: controlnet file is invalid and does not contain a valid controlnet model.",
            "error checkpoint does not contain controlnet or t2i adapter data example.safetensors",
            "Control type tile(6) is out of range for the number of control types(6) supported.",
            "Exception: invalid style model example.safetensors",
            "ValueError: Unexpected architecture type in GGUF file: 'llama'",
            "ValueError: Unexpected text model architecture type in GGUF file: 'flux'",
        ),
        offers=(WORKFLOW_OFFER,),
    ),
    Signature(
        "gguf-scaled-fp8",
        "model-mismatch",
        N_("A GGUF loader was given a scaled fp8 text encoder, which it cannot load."),
        N_(
            "Load that file with ComfyUI's own CLIP loader. If the other text encoder is a GGUF file, choose a "
            "GGUF or fp16 version of this one."
        ),
        text("Mixing scaled FP8 with GGUF"),
        ("NotImplementedError: Mixing scaled FP8 with GGUF is not supported!",),
    ),
    Signature(
        "model-shapes",
        "model-mismatch",
        N_(
            "Two parts of the workflow have sizes that do not fit, usually because they belong to different "
            "model families."
        ),
        N_(
            "Check that the text encoder and its type, the VAE, and every LoRA and ControlNet were made for "
            "this model. If a loader fails on the right file, the model may need a newer ComfyUI. "
            "Reinstalling packages does not help."
        ),
        text(
            "mat1 and mat2 shapes cannot be multiplied",
            "size mismatch for {word} copying a param",
            "Error(s) in loading state_dict for",
            "expected input[{}] to have {n} channels, but got",
            "Given normalized_shape=[{}], expected input with shape",
        )
        + comfyui("y is None, did you try using a controlnet for SDXL on SD1"),
        ("RuntimeError: mat1 and mat2 shapes cannot be multiplied (154x2048 and 768x320)",),
        samples=(
            "size mismatch for img_in.weight: copying a param with shape torch.Size([3072, 64]) from checkpoint",
            "RuntimeError: Error(s) in loading state_dict for Flux:",
            "expected input[1, 16, 128, 128] to have 4 channels, but got 16 channels instead",
            "RuntimeError: Given normalized_shape=[3584], expected input with shape [*, 3584]",
            "ValueError: y is None, did you try using a controlnet for SDXL on SD1?",
        ),
        offers=(WORKFLOW_OFFER,),
    ),
    Signature(
        "tensor-sizes",
        "model-mismatch",
        _SIZES,
        _ONE_FAMILY,
        text(
            "Sizes of tensors must match except in dimension",
            "The size of tensor a ({n}) must match",
            "doesn't match the broadcast shape",
            "The expanded size of the tensor",
            "size mismatch, got input",
            "weight.T shapes cannot be multiplied",
        ),
        (
            "RuntimeError: The size of tensor a (64) must match the size of tensor b (16) at non-singleton dimension 1",
        ),
        samples=(
            "RuntimeError: Sizes of tensors must match except in dimension 1. Expected size 16 but got size 4",
            "RuntimeError: output with shape [1, 4] doesn't match the broadcast shape [4, 4]",
            "RuntimeError: The expanded size of the tensor (4) must match the existing size (16)",
            "RuntimeError: size mismatch, got input (4), mat (4x16), vec (1)",
            "RuntimeError: linear(): input and weight.T shapes cannot be multiplied (4x16 and 8x4)",
        ),
        rank=SYMPTOM,
        unless="^ERROR lo",
    ),
    Signature(
        "tensor-shape",
        "model-mismatch",
        _SIZES,
        _ONE_FAMILY,
        (),
        (),
        samples=raised_in(
            "execution.py:execute nodes.py:common_ksampler comfy/ldm/flux/model.py:forward",
            "RuntimeError: shape '[1, 16, 64]' is invalid for input of size 4096",
            "ValueError: too many values to unpack (expected 4)",
            "AttributeError: 'NoneType' object has no attribute 'shape'",
        ),
        rank=GENERAL,
        structural=True,
        # ComfyUI's own sampling and decoding fail like this on data that was made for another model.
        within=r"^[^\n]*(?:invalid for input of size|values to unpack \(expected [345]|rearrange-reduction|Shape mismatch"
        r"|too many indices|Expected size for|number of dim"
        r"|Dimension out of range|Expected \dD|padded input size|Got \[[^\n]*expected|must be divisible)"
        rf"[\s\S]*(?:{SAMPLER}|\nnode VAE(?:De|En)code\w*\n|/comfy/ldm/)[\s\S]*\nended run"
        rf"|^[^\n]*'NoneType' object has no attribute '(?:shape|device)'[\s\S]*(?:{SAMPLER})[\s\S]*\nended run",
        unless=r"\ncaller pack",
    ),
    Signature(
        "model-part-absent",
        "model-mismatch",
        N_("A loader passed on nothing, most likely because its file does not hold this part of the model."),
        N_("Check each loader's file and type against the model's page."),
        text(
            "'NoneType' object has no attribute '{method}'",
            method="encode_image|tokenize|clone|copy|encode|decode|get_model_object|load_model|patcher",
        ),
        ("AttributeError: 'NoneType' object has no attribute 'tokenize'",),
        rank=GENERAL,
        # Only ComfyUI's models have the first of these. In a pack's code the others may be of anything.
        unless=r"^(?![^\n]*'(?:encode_image|tokenize|get_model_object|patcher)'|[^\n]*'copy'[\s\S]*controlnet)"
        r"(?:[^\n]*'copy'|[\s\S]*\nlast frame (?:library|pack))",
    ),
    Signature(
        "encoder-part-absent",
        "model-mismatch",
        N_("The text encoder most likely belongs to another model family than this node expects."),
        _CHECK_LOADERS,
        (),
        (),
        samples=raised_in("execution.py:execute comfy_extras/nodes_flux.py:encode", "KeyError: 't5xxl'"),
        structural=True,
        # ComfyUI keeps a prompt's tokens under the name of each encoder.
        within=r"^(?:[^\n]*(?:!!!|Error:) )?'(?:l|g|t5xxl|llama)'\n[\s\S]*\nended run",
    ),
    Signature(
        "model-not-understood",
        "model-mismatch",
        N_("A loader could not make sense of its file. Most likely the file is another kind of model."),
        _CHECK_LOADERS,
        (),
        (),
        samples=(
            *raised_in("execution.py:execute comfy/sd.py:load_clip", "KeyError: 'text_projection'"),
            *raised_in(
                "execution.py:execute nodes.py:load_controlnet",
                "TypeError: 'NoneType' object is not iterable",
            ),
        ),
        rank=GENERAL,
        structural=True,
        # A key that is absent in any loader, or any error in one of ComfyUI's own.
        within=rf"^(?:[^\n]*!!! |KeyError: )?'[^\n]*'\n[\s\S]*(?:node [^\n]*Load(?:er|\w*(?:Model|Encoder))|{_LOADING})[\s\S]*\nended run"
        rf"|{_LOADING}[\s\S]*\nended run\nlast frame comfyui"
        r"|\nnode (?:Checkpoint|UNET|(?:Dual|Triple)?CLIP|CLIPVision|VAE|Lora|ControlNet|UpscaleModel|StyleModel)Loader"
        r"(?:Simple|ModelOnly)?\n[\s\S]*\nended run\n.*\ncaller (?:executor|unknown)",
        unless=r"^[^\n]*(?:memory|Errno|WinError|CUDA|device)|load_torch_file\nnode ",
    ),
    Signature(
        "lora-mismatch",
        "model-mismatch",
        N_("Parts of a LoRA did not fit the model and were left out."),
        N_(
            "A few such lines are common. Hundreds, with a LoRA that has no effect, mean that it was made "
            "for another model or needs a newer ComfyUI."
        ),
        comfyui("lora key not loaded:", "WARNING SHAPE MISMATCH {} WEIGHT NOT MERGED")
        + text("ERROR {adapter} {word} {shape '|The size of tensor}", adapter="lora|lokr|loha"),
        ("lora key not loaded: lora_unet_example.alpha",),
        samples=(
            "WARNING SHAPE MISMATCH diffusion_model.img_in.weight WEIGHT NOT MERGED",
            "ERROR lora diffusion_model.img_in.weight shape '[3072, 64]' is invalid for input of size 393216",
            "ERROR lokr diffusion_model.img_in.weight The size of tensor a (64) must match the size of tensor b (128)",
        ),
        weight="warning",
        rank=GENERAL,
    ),
)
