"""Unused. It goes, with `Pipeline._run`, once the protocol fuzzer no longer imports it."""


class Batcher:
    run = None
