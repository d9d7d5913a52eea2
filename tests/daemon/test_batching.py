import asyncio

from spamfilter.daemon import batching
from spamfilter.net.stream import Stream


def steps(name, count, taken):
    for number in range(count):
        taken.append(f"{name}{number}")
        yield


def run(*sizes, cancel_first=False):
    """The order in which the steps of messages a, b and c are taken. They have 2, 3 and 1."""

    async def main():
        shared, taken = batching.Batcher(), []
        members = zip("abc", (2, 3, 1), sizes, strict=True)
        done = [shared.run(steps(name, count, taken), size) for name, count, size in members]
        if cancel_first:
            done.pop(0).cancel()
        await asyncio.gather(*done)
        return " ".join(taken)

    return asyncio.run(main())


def test_messages_that_are_ready_take_each_step_together():
    assert run(10, 10, 10) == "a0 b0 c0 a1 b1 b2"


def test_a_cohort_that_is_large_enough_takes_no_more():
    assert run(10, batching.MAX_BYTES, 10) == "a0 b0 a1 b1 b2 c0"


def test_a_client_that_is_cut_off_holds_up_no_other():
    assert run(10, 10, 10, cancel_first=True).endswith("b2")


def test_input_that_never_stops_delays_a_scan_by_a_few_turns():
    async def main():
        done, turns = batching.Batcher().run(steps("a", 1, []), 10), 0
        while not done.done():
            Stream.reads += 1
            turns += 1
            await asyncio.sleep(0)
        return turns

    assert 1 < asyncio.run(main()) <= batching.MAX_TURNS + 2
