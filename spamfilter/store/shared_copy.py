"""One copy of the model file in memory for all processes that are forked after this is imported.

A mapping of the file itself would change, or end in SIGBUS, when someone wrote over the file. The
copy is a memory file without a name. Its descriptor waits in an inherited socket, where each
process peeks at it, and the kernel frees it once the last of them has moved on to a newer one.

Sharing only saves memory. Where it fails, as when two processes race, one keeps its own copy.
"""

import mmap
import os
import socket
from array import array
from contextlib import suppress

_KEY_BYTES = 256
_sender, _receiver = socket.socketpair(type=socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)


def find(key: bytes) -> memoryview | None:
    """The content that was last shared, if that was under `key`."""
    with suppress(OSError):
        found, ancillary, _, _ = _receiver.recvmsg(
            _KEY_BYTES, socket.CMSG_LEN(array("i").itemsize), socket.MSG_PEEK
        )
        for _, _, packed in ancillary:
            for descriptor in array("i", packed):
                try:
                    return _map(descriptor) if found == key else None
                finally:
                    os.close(descriptor)
    return None


def share(key: bytes, content: bytes) -> memoryview:
    """Offers `content` to the other processes, and gives the copy to use in its place."""
    # A Python that was built against a C library from before 2018 has no memfd_create.
    with suppress(OSError, AttributeError), open(os.memfd_create("tables"), "wb") as file:
        file.write(content)
        file.flush()
        if theirs := find(key):
            return theirs
        with suppress(BlockingIOError):
            while True:
                _receiver.recv(_KEY_BYTES)
        socket.send_fds(_sender, [key], [file.fileno()])
        return _map(file.fileno())
    return memoryview(content)


def _map(descriptor: int) -> memoryview:
    return memoryview(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ))
