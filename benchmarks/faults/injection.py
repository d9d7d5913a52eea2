"""The faults. Each is brought about, lasts for `Scene.linger`, and is taken away again.

Taking it away never repairs what the daemon promises to repair by itself.
"""

import os
import random
import resource
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benchmarks.faults.traffic import Gate
from spamfilter.store import state_files
from spamfilter.web.secret import ensure_token
from testkit.clamd import Clamd
from testkit.clients import Http
from testkit.daemon import children, is_running, letter, wait_until
from testkit.faulty import PipedDaemon, mounted

# How long after a kill the gate may take to notice it.
NOTICE_SECONDS = 2.0


@dataclass
class Scene:
    daemon: PipedDaemon
    gate: Gate
    clamd: Clamd
    rng: random.Random
    state: Path
    backup: Path
    linger: Callable[[], None]  # lets a moment pass
    flow: Callable[[], None]  # the same, and fails unless mail gets through meanwhile
    kills: list[tuple[float, float]] = field(default_factory=list)  # from when to when

    @contextmanager
    def killing(self) -> Iterator[None]:
        self.gate.killing_until = float("inf")
        began = time.time()
        yield
        self.kills.append((began, time.time()))
        self.gate.killing_until = time.monotonic() + NOTICE_SECONDS

    def child(self, role: str) -> int:
        return int(self.rng.choice(wait_until(lambda: self.daemon.children(role), f"a {role}")))


def kill_child(role: str, scene: Scene) -> None:
    with scene.killing(), suppress(ProcessLookupError):
        os.kill(scene.child(role), signal.SIGKILL)
    scene.flow()


def kill_helper(scene: Scene) -> None:
    def helpers() -> list[int]:
        return [pid for worker in scene.daemon.children("worker") for pid in children(worker)]

    with suppress(ProcessLookupError):
        os.kill(scene.rng.choice(wait_until(helpers, "a helper")), signal.SIGKILL)
    scene.flow()


def kill_clamd(scene: Scene) -> None:
    scene.clamd.stop()
    scene.linger()
    scene.clamd.start()
    scene.flow()


def kill_trainer_after_a_request(scene: Scene) -> None:
    with closing(Http(scene.daemon.http, ensure_token(scene.state))) as client:
        client.post("forget", letter())
    kill_child("trainer", scene)


def kill_daemon(scene: Scene) -> None:
    family = scene.daemon.children()
    with scene.killing():
        scene.daemon.kill()
    wait_until(lambda: not any(map(is_running, family)), "the end of all processes")
    scene.daemon.start()


def kill_supervisor(scene: Scene) -> None:
    orphans = scene.daemon.children()
    scene.daemon.process.kill()
    scene.daemon.process.wait()
    wait_until(lambda: not any(map(is_running, orphans)), "the orphans to leave")
    scene.daemon.start()


def restart(scene: Scene) -> None:
    assert scene.daemon.stop() == 0
    scene.daemon.start()


def reload(scene: Scene) -> None:
    assert scene.daemon.reload(smtp={"before_queue": scene.rng.random() < 0.5})
    scene.flow()


def reload_bad_edit(scene: Scene) -> None:
    scene.daemon.config.write_text("treshold: [")
    assert not scene.daemon.reload()
    scene.flow()
    scene.daemon.configure()
    assert scene.daemon.reload()


def upset_next_hop(mood: str, scene: Scene) -> None:
    gate, before = scene.gate, scene.gate.spoiled
    gate.mood = mood
    wait_until(lambda: gate.spoiled >= before + 8, "the filter to try the next hop")
    gate.mood = ""
    scene.linger()


def fill_disk(scene: Scene) -> None:
    ballast = scene.state / "ballast"
    with ballast.open("wb", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(1 << 20))
    scene.flow()
    assert scene.daemon.reload()
    scene.flow()
    ballast.unlink()


def freeze_state(scene: Scene) -> None:
    # Files that are open stay writable, hence the reloads.
    with mounted(scene.state, "--bind", "--read-only", scene.state) as done:
        assert done and scene.daemon.reload()
        scene.flow()
    assert scene.daemon.reload()


def harm(name: str, way: str, scene: Scene) -> None:
    """In place, so that a process which has the file open or mapped feels it."""
    path, rng = scene.state / name, scene.rng
    wait_until(path.exists, f"{path} to be there")
    # A worker that touches a mapped page beyond the new end is killed by the kernel.
    with scene.killing(), suppress(FileNotFoundError), path.open("r+b") as file:
        size = file.seek(0, os.SEEK_END)
        if way == "removed":
            path.unlink()
        elif way == "truncated":
            file.truncate(rng.randrange(size // 2 + 1))
        else:
            for start in (0, *(rng.randrange(size + 1) for _ in range(20))):
                file.seek(start)
                file.write(rng.randbytes(min(size - start, 1 << 16)))
    scene.flow()
    if name == state_files.LEDGER:  # the one file that cannot be made anew
        done = scene.daemon.run("restore", "--force", scene.backup)
        assert not done.returncode, done.stderr


def exhaust_descriptors(scene: Scene) -> None:
    limits = {}
    for pid in scene.daemon.children():
        with suppress(ProcessLookupError, FileNotFoundError):
            limits[pid] = resource.prlimit(pid, resource.RLIMIT_NOFILE)
            few = max(len(os.listdir(f"/proc/{pid}/fd")) - scene.rng.randrange(12), 0)
            resource.prlimit(pid, resource.RLIMIT_NOFILE, (few, limits[pid][1]))
    scene.linger()
    scene.linger()
    for pid in limits.keys() & scene.daemon.children():
        resource.prlimit(pid, resource.RLIMIT_NOFILE, limits[pid])


def stall_log(scene: Scene) -> None:
    with scene.daemon.reader_stalled():
        kill_child("http", scene)  # which the supervisor has to log
        scene.child("http")


def lose_log(scene: Scene) -> None:
    with scene.daemon.reader_gone():
        kill_child("http", scene)
        scene.child("http")


Fault = Callable[[Scene], None]
NEED_MOUNT: dict[str, Fault] = {"disk full": fill_disk, "state read-only": freeze_state}
FAULTS: dict[str, Fault] = {
    **{f"{r} killed": partial(kill_child, r) for r in ("worker", "trainer", "http")},
    "trainer killed after a request": kill_trainer_after_a_request,
    "helper killed": kill_helper,
    "clamd killed": kill_clamd,
    "daemon killed": kill_daemon,
    "supervisor killed": kill_supervisor,
    "restart": restart,
    "reload": reload,
    "reload of a bad edit": reload_bad_edit,
    **{
        f"next hop {mood}": partial(upset_next_hop, mood)
        for mood in ("slow", "silent", "refuses", "hangs up", "nonsense")
    },
    **{
        f"{Path(name).stem} {way}": partial(harm, name, way)
        for name in (state_files.MODEL_FILE, state_files.LEDGER, state_files.HISTORY)
        for way in ("damaged", "truncated", "removed")
    },
    "descriptors exhausted": exhaust_descriptors,
    "log reader stalled": stall_log,
    "log reader gone": lose_log,
    **NEED_MOUNT,
}
