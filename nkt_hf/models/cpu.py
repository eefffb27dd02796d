"""Detect the CPU features that decide which matmul kernel is fastest."""

from functools import cache

import torch


@cache
def has_onednn() -> bool:
    """Say whether torch can multiply through oneDNN's kernels for x86."""
    return torch.backends.mkldnn.is_available() and bool(torch.cpu.get_capabilities().get("avx2"))


@cache
def has_bf16() -> bool:
    """Say whether the CPU has bf16 instructions. Without them, bf16 is several times slower than fp32."""
    return has_onednn() and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@cache
def has_amx() -> bool:
    """Say whether the CPU has Intel's matrix instructions."""
    return has_bf16() and bool(torch.cpu.get_capabilities().get("amx_bf16"))


@cache
def has_int8_sums() -> bool:
    """Say whether int8 products are summed in 32 bits. On x86 without VNNI they use 16 bits, and can overflow."""
    capabilities = torch.cpu.get_capabilities()
    return not has_onednn() or bool(capabilities.get("avx512_vnni") or capabilities.get("avx_vnni"))


@cache
def mkl_is_slow() -> bool:
    """Say whether this is an x86 CPU that is not Intel's, on which MKL, torch's fp32 library, takes a slow path."""
    return has_onednn() and "intel" not in str(torch.cpu.get_capabilities().get("cpu_name", "intel")).lower()
