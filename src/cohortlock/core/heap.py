"""Two hints to glibc's allocator. Elsewhere they do nothing."""

import ctypes
import platform

import numpy as np


def reuse_freed_blocks() -> None:
    """Once it has freed a block this large, it keeps smaller ones. Mapping each anew takes a sixth of an audit."""
    np.empty(32 * 2**20 - 2**16, np.uint8)


def return_freed_blocks() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
