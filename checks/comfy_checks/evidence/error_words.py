"""The words of error messages that a snapshot or a report may keep.

Add no word that describes a picture: it would let a part of a prompt through.
"""

_ENGLISH = """
aac abi able abort aborted about above acc accelerate accelerator accepted access accumulation action
activation active adapter adaptive add address adj advanced affine after again against aimdo aiohttp alembic
algo align all alloc allocate allocation allocator allowed alpha already also always ambiguous amd amount
ampere ancestral and anon another any aperture api appdata appear apple applied apply approx arange arch
architecture archive are area aren arg argument arguments array ascii aspect assembly assert assertion
assertions assets assign assignment associated ast asynchronously asyncio aten attempt attempted attempting
attention attn attr attribute audio auth authorization auto autoencoder available avg avi avif avoided axes
axis back backend backward bad balance base bash bat batch bearer because been before being below beta between
bfloat bias bicubic bigger bilinear bin binary bind bindings bislerp bit bitsandbytes blas blob block blocked
blocking blocks bmp bool boolean both bound boundary bounding bounds branch broadcast broken bucket buffer
build built bus busy but byte cache call callable callback can cannot capabilities capability capable capacity
cast causal causality caused cdist center central certificate cfg change channel char charmap check checkout
checkpoint chunk ckpt clang class clean clear cli client clip closed cluster cmake cmd cnr code codec codegen
coeffs collect column combination combine comfy comfyregistry comfyui command commit communicate compare
compatibility compatible compile compiler complete completely complex computation compute computer concatenate
cond condition conditioning config configuration conflicting conflicts connect connection connector consider
consistency constant constexpr constraint contain container content context contiguous continue control
controlnet conv conversion convert cookie copy copyright core corecrt corners correctly corresponding corrupt
could couldn count covered cpp cpu cpython create credentials credits crop cropped crossattn csv ctrl cublas
cuda cuda_home cudart cudnn cuobjdump cupy current cusparse custom cutlass cutoff cvt cxx cxxabi cycle darwin
data database ddim deadlock debugging decimal decode decoder decoding decrease def default define delimiter
denied denoise dependencies dependency deprecated depth dequantize descale descriptor deserialization
deserialize dest destination detect detected determine device dict dictionary did didn died diff different
diffusers diffusion dilation dim dimension dimensional dir directly directml directory disabled disconnected
disk displacement display distribution distutils divergent divide divisible division divisor dll dml dnn
documentation does doesn doing domain double down download dpmpp driver dropout dropped dtype dubious due dump
dumped duplicate during dynamic dynamically e2m1fn e2m1x2 e4m3 e4m3fn e5m2 e8m0fnu each early edge efficient
einops einsum either element elementwise ellipsis ema emb embed embedded embedding embeded empty enable
enclosed encoder encoding encountered end ended endpoint engine english enough enter entropy entry enum env
environment eof equal err errno error escape euler eval even event every exact exactly example exc exceed
exceeded except exception exclusive exe exec executable execute executed execution execvp exist exists exit
expand expect expected expired explicit exponential expose expression exr extend extension external extra
f8e4m3nv factor failed failure fall false fatal fault feature feeding fetch few ffmpeg ffn ffprobe fft field
file filename files filesystem fill filter finally find finished first fit fits flac flag flagged flash flex
float flux fmha fold folder following for forbidden force foreach form format formatted formers forward found
fp8e4nv fractional fragmentation frames framework free from frontend full fully func function functional
further fused future garbage gated gateway gbk gcc geforce gemm gencode generate generation generator get
getaddrinfo getter gfp gguf gib gif git give given glb glibc glibcxx global gnu got gpu gqa grad gradient
gradio graph greater grid group grow gtx had half handle handshake happen hardware has hash hasn have haven
header heic height help here heun heuristic hidden hidream higher highlighted highvram hint hip hipblas hook
host hostbuf hostname how however hsa http httpx hub huggingface hunyuan identified identify idx ignore
illegal image imageio img impl implement implicit import importlib impossible improperly inappropriate include
incompatibility incompatible incomplete incorrect increase index indicate indices inductor inexact inf infer
inference info information init initialization initialize inner input inside insightface inspect install
installation installed instance instead instruction insufficient int integer integral intel internal
interpolation interpreter interrupted interval into intrinsic invalid inverse invoked ioctl ipadapter isn
issue item iterable iteration itriton its javascript jit job jpeg jpg json just karras kernel key keypoints
keyword kib kill killed killer kind kitchen kwargs label lack lambda lanczos lang language large larger last
latent later latest launch launcher layer layout lcm lcuda lcudart ldm leak least left len length less level
lfs lib libc libcuda libcudart library libstdc libtorchaudio libtorchcodec libtriton license like likely limit
linalg line linear link linspace linux list listen lite literal llama llvm lnk load loaded loader local locate
locked locks log logged logger login lokr long longer lookup loop lora loss lost lower lowvram lpython lstm
ltx ltxv lycoris macro made magic main major make malformed malloc managed manager many map mapping mappings
margin mask master mat match math matmul matplotlib matrices matrix max maximum may mean media memcg memory
merge meshgrid message meta metadata method mib microsoft mid middle might mime min minimum miopen mismatch
missing mkv mlp mmap mode model module more most motion mov mps mpsnd msvc mul multi multiarray multiple
multiplied must mutually mxfp name namespace nan native ndarray ndim near nearest need needed negative neither
nested net network never new newbyteorder newer next ninja nms node noise non none nonetype nor norm normal
normalization normalized normalvram not note nothing now null num numba number numerical numpy nunchaku nvcc
nvfp nvidia nvml nvrtc nvvm oauth object occurred odd offset ogg old omitted once one only onnx onnxruntime
oom opaque open opencv operand operation operational operator ops opt optimized option optional opus order
ordinal org orig original other otherwise out outdated output outside overflow overload overwritten own owned
ownership pack package pad padding page pandas parallel param parameter parametrization parent parse partially
pass passing patch patcher path pattern pause payload peer peft per permission permitted pgtables pickle pid
pil pin pip pipe pixel pkg plain platform please plus png point pointer policy port portable pos position
positional positive possible post potential precision prepare preprocess present press prestartup pretrained
previous probability procedure process processor product program proj projection promise promotion prompt
properties property proto protobuf protocol provide provided provider proxy pruning psd pth ptx ptxas public
pulling pycache pyconfig pyd pydantic pygit pyproject python pytorch qattn qkv quantization quantize query
queue queued quota quotes qwen radeon raise ran random range rate rather ratio reached read readable reader
reading ready real reason received recent recognize recommended reconcile reconnecting record recursion redraw
reduce reduction reference reflect refresh refs refused refuses regex register registry regular reject
rejected relative release reloading remaining remote remove removed repeat replace reply repo reported
repositories repository request requested require requirement res reservation reserved reset reshape
resolution resolve resolved resource resources responded response result retries retry retrying return
revision right rnn roc rocblas rocm root rotary route routine rows rss rtx run running runtime safely
safetensors sage sageattention sageattn same sample sampler sandbox satisfies scalar scale schedule scheduler
schema scipy scope scores script sde sdk sdpa sdxl search seconds security see seed seek seen segment
segmentation select self send separate sequence server service set setting settings setup setuptools several
sgemm sgm shape shared shear shfl shift should shuffle shutdown side sigabrt sigill sigma signal sigsegv
simple since single singleton site size skip skipped slice slot small smaller smi snapshot socket software
solution solve some something somewhere sort source space sparse spatial specified specify spectral splice
split sql sqlite src ssize ssl stack stacktrace stage start started startup stat state static status std stdio
stdlib step stft still stl stop stopped storage str strategy stream strengths stride struct studio subcommand
submodule subprocess subscriptable such suchfile sum support sure surrogates suspended svd switching symbol
symmetric sync syntax sys system takes target task tcc tcp temp template temporal temporarily tensor terminate
text tgt than that the their them then there therefore these they this those thread three threshold through
throwing tif tiff tile tiled time timed timeout title tmp tmpxft token tokenize tokenizer tokens told toml too
toolchain toolkit tools toolset torch torchaudio torchcodec torchvision total traceback training transactional
transfer transform transformation transformer transformers translate transport transpose tree tried triggered
triton true truncated try tuple twice two txt type ubuntu ufunc uid uint ultralytics umath unable unauthorized
unavailable unbatched unbound uncaught uncond undefined under unet unexpected unhashable unicode unidentified
uniform uninitialized unique unit unknown unless unloading unmerged unpack unpickler unpickling unreachable
unrecognized unsafe unsatisfied unspecified unsupported untagged unterminated until untracked update upgrade
upload upper upscale uri url urllib urlopen usable usage use used user users using usr utf util uvloop vae val
valid validate validation value var variable variant vbar vcvarsall vec vector venv verify version very via
video view violation virtual vision visit visual vit volume vram vulkan vulnerability wait waiting wan warning
was wasn wav web webm webp weight went were what wheel when where whether which while whl why widget width
will win windows with within without won word work workflow would wrapper writable write writing written wrong
wrote wsl xet xformers xpu xxl yaml yet yml you your zero zip zsh
"""
_CHINESE = """
不是内部或外部命令 不相容 个所需模型 也不是可运行的程序 创建 初始化例程失败 前端版本 加载图像 加载图表时
加载工作流时 加载被中止 动态链接库 另一个程序正在使用此文件 可能与后端版本 工作流包含不支持的节点
已与后端断开连接 已过时 已连接的节点输入输出类型不兼容 必需的输入插槽没有连接 所需的媒体输入未选择文件
找不到以下节点类型 找不到指定的模块 找不到指定的程序 找不到模型 拒绝访问 无法完成操作 无法连接
未找到以下模型 未找到以下节点类型 某些节点需要更高版本的 模型下载失败 此工作流使用了未安装的自定义节点
此工作流缺少模型 由于目标计算机积极拒绝 由于连接方在一段时间后没有正确答复或连接的主机没有反应
由于重新加载工作流数据出错 磁盘空间不足 系统找不到指定的文件 系统找不到指定的路径 红色突出显示 缺失模型
缺失节点包 缺少 缺少必需的输入 缺少所需的媒体文件 该工作流包含您未安装的自定义节点 该工作流含有缺失节点
请安装缺失的包以使用此工作流 请按任意键继续 输入值类型错误 这个工作流由新版 进程无法访问
远程主机强迫关闭了一个现有的连接 连接尝试失败 部分节点可能无法正常运行 部分节点缺失 重新连接中 需要安装
页面文件太小
"""
ERROR_WORDS = frozenset((_ENGLISH + _CHINESE).split())
