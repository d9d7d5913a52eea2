"""What a copy for each recipient costs behind Postfix. `python -m benchmarks.copies`, as root."""

from contextlib import ExitStack, redirect_stdout
from io import StringIO
from statistics import median

from benchmarks.peers.process import HOST, usage
from benchmarks.peers.scores import spread
from benchmarks.speed.rig import Effort, site, split
from testkit.daemon import wait_until
from testkit.next_hop import NextHop
from testkit.postfix import Postfix

MESSAGES, TURNS, RECIPIENTS = 20, 3, (1, 5, 50)
# Postfix's recipients to a copy, and our settings. Without XFORWARD, copies share no scan.
WAYS = {
    "One copy for all": (1000, {}),
    "A copy each, one scan": (1, {}),
    "A copy and a scan each": (1, {"xforward_from": ["192.0.2.1"]}),
}


def measure(stack: ExitStack) -> dict[tuple[int, str], list[float]]:
    """The workers' milliseconds for a message, in each turn."""
    mail, sites = split("modern-mixed", Effort(quick=False, peers=False)), {}
    for way, (limit, smtp) in WAYS.items():
        postfix = stack.enter_context(Postfix(stack.enter_context(NextHop()).port))
        ours = stack.enter_context(site(mail.training))
        ours.configure(smtp={"next_hop": f"{HOST}:{postfix.return_port}", **smtp})
        postfix.follow_readme("after-queue", stack.enter_context(ours).smtp[1])
        postfix.run(f"postconf scan_destination_recipient_limit={limit}; postfix reload")
        sites[way] = postfix, ours

    def cost(way: str, count: int) -> float:
        postfix, ours = sites[way]
        workers, scored = ours.children("worker"), ours.scored()
        before = usage(workers)[0]
        for raw in spread(mail.timed, MESSAGES):
            postfix.send(raw, [f"user{number}@example.net" for number in range(count)])
        wait_until(lambda: not postfix.queued(), "an empty queue", 300)
        assert ours.scored() - scored >= MESSAGES
        return (usage(workers)[0] - before) * 1000 / MESSAGES

    for way in WAYS:
        cost(way, 2)  # which warms it up
    costs: dict[tuple[int, str], list[float]] = {(n, way): [] for n in RECIPIENTS for way in WAYS}
    for count, way in [*costs] * TURNS:
        costs[count, way].append(cost(way, count))
    return costs


if __name__ == "__main__":
    with redirect_stdout(StringIO()), ExitStack() as stack:  # Postfix's log is not wanted
        costs = measure(stack)
    print("| Recipients |", " | ".join(WAYS), "|")
    for count in RECIPIENTS:
        print(f"| {count} |", " | ".join(f"{median(costs[count, w]):.1f} ms" for w in WAYS), "|")
