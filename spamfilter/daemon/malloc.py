"""When freed memory goes back to the kernel. Only glibc takes such advice."""

import ctypes
import gc

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h
_LARGEST_ON_HEAP = 32 << 20  # the most that glibc allows; larger blocks are mapped and unmapped
_KEPT = 128 << 20  # the copies that a scan makes of one such message

_libc = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_libc, "malloc_trim")


def settle() -> None:
    """Readies what is loaded so far to be shared with children."""
    gc.collect()
    gc.freeze()  # the collector writes to each object that it visits, which would unshare it
    give_back()  # loading has freed some 30 MB


def keep_freed() -> None:
    """Keeps freed memory until `give_back`, since each fresh page costs a fault."""
    if _IS_GLIBC:
        _libc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_ON_HEAP)
        _libc.mallopt(_M_TRIM_THRESHOLD, _KEPT)


def give_back() -> None:
    if _IS_GLIBC:
        _libc.malloc_trim(0)


def make_room(size: int) -> None:
    """Before `size` bytes are copied. Kept memory that they cannot use would add to the peak."""
    if size > _LARGEST_ON_HEAP:
        give_back()
