"""The wheels of numpy and Hyperscan die of an illegal instruction on an older x86 processor."""

from contextlib import suppress

from spamfilter.errors import SpamfilterError

CPUINFO = "/proc/cpuinfo"
# x86-64-v2, under Linux's names: pni is SSE3.
_NEEDED = ("cx16", "lahf_lm", "pni", "popcnt", "sse4_1", "sse4_2", "ssse3")


def check_processor() -> None:
    """Raises SpamfilterError on such a processor. Other families have no line of `flags`."""
    with suppress(OSError), open(CPUINFO, errors="replace") as lines:
        flags = next((line.split() for line in lines if line.startswith("flags")), _NEEDED)
        if missing := [flag for flag in _NEEDED if flag not in flags]:
            raise SpamfilterError(
                f"this processor lacks {', '.join(missing)}, and numpy and Hyperscan need "
                "x86-64-v2. In a virtual machine, set the CPU type to host or x86-64-v2."
            )
