"""What the CPU at hand does quickly."""

from functools import cache

import torch


@cache
def has_onednn() -> bool:
    """Say whether torch can multiply through oneDNN's kernels for x86."""
    return torch.backends.mkldnn.is_available() and bool(torch.cpu.get_capabilities().get("avx2"))


@cache
def has_bf16() -> bool:
    """Without these instructions, a bf16 product is several times slower than an fp32 one."""
    return has_onednn() and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@cache
def has_int8_sums() -> bool:
    """Without VNNI, pairs of int8 products are summed in 16 bits, and may overflow."""
    capabilities = torch.cpu.get_capabilities()
    return not has_onednn() or bool(capabilities.get("avx512_vnni") or capabilities.get("avx_vnni"))


@cache
def mkl_is_slow() -> bool:
    """torch multiplies fp32 through Intel's MKL, which takes a slow path on other makers' CPUs."""
    return has_onednn() and "intel" not in str(torch.cpu.get_capabilities().get("cpu_name", "intel")).lower()
