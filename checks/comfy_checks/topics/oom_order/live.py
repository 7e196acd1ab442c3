"""Moved to vram_budget."""

from .vram_budget import vram_budget as vram_budget
