"""Messages about GPU memory, system memory, leaked models and launch flags."""

from ...core.i18n import N_
from ...logs.patterns import comfyui, text
from ...logs.signature import GENERAL, SPECIFIC, SYMPTOM, Phase, Signature

# Where memory ran out. A sampler loads its model first, so loading is tried before sampling.
_PHASES = (
    Phase(
        "loading",
        N_("It happened while a model was loading."),
        r":(?:load_models_gpu|model_load|partially_load|load_torch_file|load_checkpoint\w*|load_unet"
        r"|load_diffusion_model\w*|load_clip|load_model_weights|loadmodel)\n|\nnode [^\n]*Loader",
    ),
    Phase("decoding", N_("It happened during VAE decoding."), r"comfy/sd\.py:decode|\nnode [^\n]*Decode"),
    Phase(
        "sampling",
        N_("It happened during sampling."),
        r"comfy/samplers?\.py:|comfy/sample\.py:|k_diffusion/|:common_ksampler|\nnode [^\n]*Sampler",
    ),
)

SIGNATURES = (
    Signature(
        "hostbuffer",
        "cuda-oom",
        N_("Dynamic VRAM failed while it moved a model's weights from disk."),
        N_(
            "If it happens with only one model, check that its file is whole: compare its size with its download "
            "page. Otherwise system memory, several GPUs or the disk can be behind it. Users report getting "
            "past it with --disable-pinned-memory, or else --disable-dynamic-vram. Try one at a time."
        ),
        text(
            "HostBuffer.{read_file_slice|extend|register} failed",
            "HostBuffer allocation failed",
            "hostbuf_file_reader_read failed",
        ),
        ("RuntimeError: HostBuffer.read_file_slice failed",),
        samples=(
            "RuntimeError: HostBuffer.extend failed",
            "RuntimeError: HostBuffer.register failed",
            "RuntimeError: HostBuffer allocation failed",
            "RuntimeError: hostbuf_file_reader_read failed",
        ),
        rank=SPECIFIC,
        phases=_PHASES,
        keeps_last_model=True,
        section="regressions",
    ),
    Signature(
        "model-compiler",
        "cuda-oom",
        N_("ComfyUI's model compiler failed during this run."),
        N_(
            "Start ComfyUI with --disable-comfy-compiler and run the workflow again. If it has nodes from a "
            "node pack, update that pack too."
        ),
        text(
            "aimdo memory compile error",
            "ComfyUI's model compiler failed on this run",
            "ComfyUI 的模型编译器在此次运行中失败",
        ),
        ("RuntimeError: aimdo memory compile error",),
        samples=(
            "RuntimeError: aimdo memory compile error: could not start recording",
            "ComfyUI's model compiler failed on this run.",
            "ComfyUI 的模型编译器在此次运行中失败。",
        ),
        section="regressions",
    ),
    Signature(
        "dynamic-vram",
        "cuda-oom",
        N_("Dynamic VRAM could not get GPU memory."),
        N_(
            "Close other programs that use the GPU and try a smaller job. If the same workflow ran before "
            "an update, compare one run with --disable-dynamic-vram."
        ),
        text(
            "VBAR {allocation failed|OOM}",
            "VRAM {grow|reservation} failed",
            "ERROR:VRAM Allocation failed",
            "{RuntimeError:|!!!|**} Fault failed: {n}",
            "^Fault failed: {n}",
        ),
        ("MemoryError: VBAR allocation failed", "RuntimeError: VRAM grow failed: 1048576 bytes"),
        samples=(
            "MemoryError: VBAR OOM",
            "RuntimeError: VRAM reservation failed",
            "aimdo: src/model-vbar.c:307:ERROR:VRAM Allocation failed (non OOM)",
            "RuntimeError: Fault failed: 2",
            "!!! Exception during processing !!! Fault failed: 2",
            "- **Exception Message:** Fault failed: 2",
            "Fault failed: 2",
        ),
        phases=_PHASES,
        keeps_last_model=True,
        section="regressions",
    ),
    Signature(
        "cuda-oom",
        "cuda-oom",
        N_("The GPU ran out of memory."),
        N_(
            "Close other programs that use the GPU, then lower the resolution, batch size or frame count, "
            "or use a smaller model. Change one thing at a time. --highvram makes it worse."
        ),
        text(
            "{CUDA|HIP|XPU|MPS backend} out of memory",
            "{CUDA|HIP} error: out of memory",
            "torch.{|cuda.}OutOfMemoryError",
            "^OutOfMemoryError",
            "Allocation on device{end}",
            "would exceed allowed memory",
            "cudaErrorMemoryAllocation",
            "CUDA_ERROR_OUT_OF_MEMORY",
            "{CUBLAS|CUDNN}_STATUS_ALLOC_FAILED",
            "Triton Error [CUDA]: out of memory",
            "cudaMalloc failed: out of memory",
            "CUDA failure 2: out of memory",
            "There is not enough GPU video memory available",
            "UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY",
            end=r"(?: \d|$| This error| ?\\n)",
        )
        + comfyui(
            "This error means you ran out of memory on your GPU", "Not enough memory, use lower resolution"
        ),
        (
            "torch.OutOfMemoryError: CUDA out of memory.",
            "torch.OutOfMemoryError: Allocation on device",
            "CUDA error: out of memory",
        ),
        samples=(
            "torch.OutOfMemoryError: HIP out of memory.",
            "torch.OutOfMemoryError: XPU out of memory.",
            "RuntimeError: MPS backend out of memory",
            "RuntimeError: HIP error: out of memory",
            "torch.cuda.OutOfMemoryError: Allocation on device 0 would exceed allowed memory. (out of memory)",
            "OutOfMemoryError: CUDA out of memory.",
            "Search for `cudaErrorMemoryAllocation' in",
            "CUDA_ERROR_OUT_OF_MEMORY: out of memory",
            "RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
            "RuntimeError: cuDNN error: CUDNN_STATUS_ALLOC_FAILED",
            "RuntimeError: Triton Error [CUDA]: out of memory",
            "cudaMalloc failed: out of memory",
            "CUDA failure 2: out of memory ; GPU=0",
            "There is not enough GPU video memory available!",
            "RuntimeError: Native API failed. Native API returns: 39 (UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY)",
            "This error means you ran out of memory on your GPU.",
            "RuntimeError: Not enough memory, use lower resolution (max approx. 1024x1024).",
        ),
        phases=_PHASES,
        keeps_last_model=True,
    ),
    Signature(
        "oom-unloaded",
        "cuda-oom",
        N_("The GPU ran out of memory."),
        N_(
            "Close other programs that use the GPU, then lower the resolution, batch size or frame count, "
            "or use a smaller model. Change one thing at a time. --highvram makes it worse."
        ),
        comfyui("Got an OOM, unloading all loaded models"),
        ("Got an OOM, unloading all loaded models.",),
        weight="fatal",
        rank=SYMPTOM,
        explained_by=("cuda-oom",),
        phases=_PHASES,
        keeps_last_model=True,
    ),
    Signature(
        "vae-tiled",
        "cuda-oom",
        N_("The VAE ran short of GPU memory, and ComfyUI tried again in tiles."),
        N_("If the run finished, nothing needs fixing. A tiled VAE node skips the failed first attempt."),
        comfyui("Ran out of memory when regular VAE {de|en}coding, retrying with tiled VAE"),
        ("Warning: Ran out of memory when regular VAE decoding, retrying with tiled VAE decoding.",),
        samples=("Warning: Ran out of memory when regular VAE encoding, retrying with tiled VAE encoding.",),
        weight="note",
        phases=_PHASES,
        keeps_last_model=True,
    ),
    Signature(
        "page-file",
        "system-memory",
        N_("Windows ran out of RAM and page file."),
        N_(
            "Let Windows manage the page file, or enlarge it, on a drive with plenty of free space, and "
            "restart the computer. Never turn it off. VRAM flags do not help here."
        ),
        text("{os error|WinError} 1455", "The paging file is too small"),
        (
            "OSError: The paging file is too small for this operation to complete. (os error 1455)",
            "OSError: 页面文件太小，无法完成操作。 (os error 1455)",
        ),
        samples=("OSError: [WinError 1455] 页面文件太小，无法完成操作。",),
        rank=SPECIFIC,
    ),
    Signature(
        "ram-exhausted",
        "system-memory",
        N_("The system could not give ComfyUI more RAM."),
        N_(
            "This is main memory, not VRAM. Use fewer frames or a lower resolution, close other programs, "
            "and check the page file or swap."
        ),
        text(
            "DefaultCPUAllocator: {not enough memory|can't allocate memory}",
            "Unable to allocate {word} {word} for an array",
            "^MemoryError{end}",
            "Exception Type:** MemoryError",
            "Cannot allocate memory",
            "std::bad_alloc",
            "bad allocation$",
            "{os error|WinError} {code}",
            "memory allocation of {n} bytes failed",
            "ModelMMAP allocation failed",
            end=":?$",
            code=r"(?:8|1450)\b",
        ),
        ("DefaultCPUAllocator: not enough memory: you tried to allocate 8589934592 bytes.",),
        samples=(
            "DefaultCPUAllocator: can't allocate memory: you tried to allocate 8589934592 bytes.",
            "Unable to allocate 8.00 GiB for an array with shape (2147483648,) and data type float32",
            "MemoryError",
            "- **Exception Type:** MemoryError",
            "OSError: [Errno 12] Cannot allocate memory",
            "terminate called after throwing an instance of 'std::bad_alloc'",
            "RuntimeError: bad allocation",
            "OSError: Insufficient system resources exist to complete the requested service. (os error 1450)",
            "OSError: [WinError 8] Not enough memory resources are available to process this command",
            "memory allocation of 1073741824 bytes failed",
            "RuntimeError: ModelMMAP allocation failed for example.safetensors",
        ),
        rank=GENERAL,
        unless="static TLS block",
    ),
    Signature(
        "oom-killed",
        "system-memory",
        N_("The system killed ComfyUI, which nearly always means that RAM ran out."),
        N_(
            "Under WSL or in a container, the limit can be far below the computer's RAM. Add swap or raise "
            "the limit, or use a smaller job."
        ),
        text(
            "out of memory: Killed process",
            "oom-kill:",
            "invoked oom-killer",
            "killed by the OOM killer",
            "result 'oom-kill'",
            "OOMKilled{not_false}",
            "^Killed$",
            "{n} Killed {}python",
            "zsh: killed",
            "exit{ed with|} code 137",
            not_false=r'(?!"?[:=] ?false)',
        ),
        ("Killed", "Out of memory: Killed process 4242 (python)"),
        samples=(
            "oom-kill:constraint=CONSTRAINT_MEMCG",
            "python invoked oom-killer: gfp_mask=0x140cca",
            "comfyui.service: A process of this unit has been killed by the OOM killer.",
            "comfyui.service: Failed with result 'oom-kill'.",
            '"OOMKilled": true,',
            "start.sh: line 3: 4242 Killed python main.py",
            "zsh: killed python main.py",
            "comfyui-1 exited with code 137",
            "Process finished with exit code 137",
        ),
        weight="fatal",
    ),
    Signature(
        "leak",
        "memory-leak",
        N_("Something still holds a model that ComfyUI wanted to free."),
        N_(
            "A custom node is the usual holder. Restart ComfyUI to get the memory back, then turn off "
            "custom nodes by halves until the message is gone."
        ),
        comfyui("WARNING, memory leak with model {model}"),
        (
            "WARNING, memory leak with model SDXL. Please make sure it is not being referenced from "
            "somewhere.",
        ),
        weight="warning",
        separate_by="model",
        subjects=("model",),
    ),
    Signature(
        "leak-potential",
        "memory-leak",
        N_("ComfyUI suspected a leaked model and ran a full garbage collection."),
        N_(
            "Alone, this only costs a little time. It is a real leak when a line that starts with 'WARNING, "
            "memory leak' follows."
        ),
        comfyui("Potential memory leak detected with model {model}"),
        ("Potential memory leak detected with model SDXL, doing a full garbage collect",),
        weight="warning",
        rank=GENERAL,
        separate_by="model",
        subjects=("model",),
    ),
    Signature(
        "flag-unknown",
        "launch-flags",
        N_("A launch flag was not recognised."),
        N_(
            "It may be mistyped, removed or newer than this ComfyUI, or two lines of the .bat file may have "
            "run together. If the usage text above it is not ComfyUI's, a custom node is reading the flags."
        ),
        text("{.py|comfyui}: error: unrecognized arguments:", "^error: unrecognized arguments:"),
        ("main.py: error: unrecognized arguments: --normalvram",),
        samples=(
            "comfyui: error: unrecognized arguments: --normalvram",
            "error: unrecognized arguments: --normalvram",
        ),
        weight="fatal",
    ),
    Signature(
        "flag-invalid",
        "launch-flags",
        N_("Two launch flags exclude each other, or one has a wrong value."),
        N_("Correct the flag that the message names, in the .bat file or the launcher's settings."),
        text(".py: error: {argument -|ambiguous option:}", "^error: argument --"),
        ("main.py: error: argument --lowvram: not allowed with argument --highvram",),
        samples=(
            "main.py: error: ambiguous option: --fp16 could match --fp16-unet, --fp16-vae",
            "error: argument --port: invalid int value: 'x'",
        ),
        weight="fatal",
    ),
    Signature(
        "flag-needs-package",
        "launch-flags",
        N_("A launch flag asks for a package that is not installed."),
        N_("Remove --use-flash-attention. ComfyUI works without it."),
        comfyui("To use the `--use-flash-attention` feature"),
        ("To use the `--use-flash-attention` feature, the `flash-attn` package must be installed first.",),
        weight="fatal",
    ),
)
