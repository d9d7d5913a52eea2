"""The task that keeps the gauges."""

import asyncio
from contextlib import nullcontext

from spamfilter.config import Config
from spamfilter.daemon import gauges


def test_a_fault_is_logged_once_and_the_gauges_are_kept_again(tmp_path, monkeypatch, caplog):
    calls = []

    def set_gauges(*_):
        calls.append(None)
        if len(calls) < 3:
            raise ValueError("a fault")
        return []

    async def serve():
        async with gauges.with_gauges(Config(state_dir=tmp_path), nullcontext):
            while len(calls) < 3 and len(asyncio.all_tasks()) > 1:
                await asyncio.sleep(0.001)

    monkeypatch.setattr(gauges, "_set_gauges", set_gauges)
    monkeypatch.setattr(gauges, "_TICK_SECONDS", 0)
    asyncio.run(serve())
    assert len(calls) >= 3 and caplog.text.count("ValueError: a fault") == 1
