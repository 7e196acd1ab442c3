"""The workflow or a node pack needs a newer ComfyUI."""

from __future__ import annotations

from ...core.i18n import N_
from ...logs.patterns import comfyui, frontend, text
from ...logs.signature import EVERY_LINE, SPECIFIC, Signature

_UPDATE = N_("Update ComfyUI together with its requirements, then restart it and refresh the page.")

SIGNATURES = (
    Signature(
        "model-type-unknown",
        "comfyui-outdated",
        N_("The workflow chooses a model type that this ComfyUI does not have."),
        _UPDATE,
        comfyui("Value not in list{input}", input=": type: '"),
        (),
        samples=(
            "Failed to validate prompt for output 9:\n* CLIPLoader 1:\n- Value not in list: type: 'next' not in []",
        ),
        rank=SPECIFIC,
        within=r"\nnode (?:Dual)?CLIPLoader",
        items=EVERY_LINE,
        subjects=("nodes",),
    ),
    Signature(
        "needs-newer-comfyui",
        "comfyui-outdated",
        N_("The workflow or a node pack asks for a newer ComfyUI."),
        _UPDATE,
        frontend(
            "{Some nodes require|This workflow was created with} a newer version of ComfyUI",
            "{某些节点需要更高版本的|这个工作流由新版} ComfyUI",
        )
        + text("{please|need to} {update|upgrade} {|your }ComfyUI{end}", end=r"(?![\w-]| ?Manager| ?front)"),
        (
            "This workflow was created with a newer version of ComfyUI.",
            "这个工作流由新版 ComfyUI 创建，部分节点可能无法正常运行。",
        ),
        samples=(
            "Some nodes require a newer version of ComfyUI.",
            "某些节点需要更高版本的 ComfyUI。",
            *(
                f"RuntimeError: {asks} {what} ComfyUI."
                for asks in ("Please", "You need to")
                for what in ("update", "upgrade", "update your", "upgrade your")
            ),
        ),
        weight="warning",
    ),
)
