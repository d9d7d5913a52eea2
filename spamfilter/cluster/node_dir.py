"""The cluster's folder within the state, and what this node is called."""

import os
import secrets
import socket
from pathlib import Path

import xxhash

from spamfilter.store import state_files
from spamfilter.store.cluster_settings import ClusterSettings

NAME = "cluster"


def make(state_dir: Path, name: str = "") -> Path:
    """The folder, or the folder `name` within it."""
    home = state_files.make_folder(state_dir, NAME)
    if home.is_symlink() or (made := state_files.make_folder(home, name)).is_symlink():
        raise state_files.StateError(
            f"{home / name}: is a symbolic link. Put the folder itself there."
        )
    return made


def read(path: Path) -> bytes:
    """Empty if there is no such file."""
    with state_files.explained(path):
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except FileNotFoundError:
            return b""
        with open(descriptor, "rb") as file:
            return file.read()


def write(path: Path, data: bytes) -> None:
    """Replaces the file in one step. Its loss in a power cut must do no harm."""
    draft = path.with_suffix(f".{secrets.token_hex(4)}")
    with state_files.explained(path):
        try:
            with open(state_files.create(draft), "wb") as file:
                file.write(data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def node_name(settings: ClusterSettings) -> str:
    return settings.name or socket.gethostname()[:64]


def node_id(state_dir: Path, settings: ClusterSettings) -> str:
    """Machines may share a name and clones their state, but rarely both. Empty before `enrol`."""
    seed = read(state_dir / NAME / "node")
    return xxhash.xxh3_64_hexdigest(seed + os.fsencode(node_name(settings))) if seed else ""


def enrol(state_dir: Path, settings: ClusterSettings) -> str:
    """The node's id, which is made if there is none."""
    if not node_id(state_dir, settings):
        write(make(state_dir) / "node", secrets.token_hex(16).encode())
    return node_id(state_dir, settings)
