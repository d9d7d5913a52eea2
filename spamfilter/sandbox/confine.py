"""Takes from a process all but computing, and the use of the descriptors that it holds.

A seccomp filter does that for root as for any user. It needs no privilege, namespace or library,
and it is set by prctl, which systemd's @system-service allows.
"""

import ctypes
import errno
import os
import resource
import struct
from pathlib import Path

# Each call's number on x86-64 and on 64-bit ARM (asm/unistd.h). Any other fails with EPERM. None of
# these takes a path, makes a descriptor or a process, or reaches another process.
_ALLOWED = {
    "read": (0, 63),
    "write": (1, 64),
    "close": (3, 57),
    "mmap": (9, 222),
    "mprotect": (10, 226),
    "munmap": (11, 215),
    "brk": (12, 214),
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "pread64": (17, 67),
    "sched_yield": (24, 124),
    "mremap": (25, 216),
    "setitimer": (38, 103),
    "getpid": (39, 172),
    "sendto": (44, 206),
    "recvfrom": (45, 207),
    "exit": (60, 93),
    "gettimeofday": (96, 169),
    "gettid": (186, 178),
    "futex": (202, 98),
    "restart_syscall": (219, 128),
    "clock_gettime": (228, 113),
    "clock_nanosleep": (230, 115),
    "exit_group": (231, 94),
    "getrandom": (318, 278),
}
# The column above, and AUDIT_ARCH from linux/audit.h.
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
# From linux/filter.h, linux/seccomp.h and linux/prctl.h.
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_CALL_AT, _ARCHITECTURE_AT = 0, 4
_ALLOW, _REFUSE, _KILL = 0x7FFF0000, 0x00050000 | errno.EPERM, 0x80000000
_SET_SECCOMP, _MODE_FILTER, _SET_NO_NEW_PRIVS = 22, 2, 38


def confine(memory: int) -> None:
    """For good. The process may grow by `memory` bytes. Raises OSError if that cannot be done."""
    if len(os.listdir("/proc/self/task")) > 1:
        raise OSError("a library has started a thread, which the filter would not cover")
    size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    hard = resource.getrlimit(resource.RLIMIT_AS)[1]
    most = size + memory if hard == resource.RLIM_INFINITY else min(size + memory, hard)
    resource.setrlimit(resource.RLIMIT_AS, (most, most))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold mail
    code = _filter(os.uname().machine)
    instructions = ctypes.create_string_buffer(code)
    program = ctypes.create_string_buffer(
        struct.pack("HP", len(code) // 8, ctypes.addressof(instructions))
    )
    prctl = ctypes.CDLL(None, use_errno=True).prctl
    prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
    if prctl(_SET_NO_NEW_PRIVS, 1, 0, 0, 0) or prctl(
        _SET_SECCOMP, _MODE_FILTER, ctypes.addressof(program), 0, 0
    ):
        raise OSError(f"the kernel refuses a seccomp filter: {os.strerror(ctypes.get_errno())}")


def _filter(machine: str) -> bytes:
    if machine not in _MACHINES:
        raise OSError(f"there is no seccomp filter for {machine} processors")
    column, architecture = _MACHINES[machine]
    calls = [numbers[column] for numbers in _ALLOWED.values()]
    # An operation, how many to skip if it holds and if not, and its operand.
    program = [
        (_LOAD, 0, 0, _ARCHITECTURE_AT),
        (_JUMP_IF_EQUAL, 1, 0, architecture),
        (_RETURN, 0, 0, _KILL),
        (_LOAD, 0, 0, _CALL_AT),
        *[(_JUMP_IF_EQUAL, len(calls) - at, 0, call) for at, call in enumerate(calls)],
        (_RETURN, 0, 0, _REFUSE),
        (_RETURN, 0, 0, _ALLOW),
    ]
    return b"".join([struct.pack("HBBI", *instruction) for instruction in program])
