"""The optional encoder."""

from collections.abc import Iterator

from spamfilter.config import Config
from spamfilter.doctor.results import Diagnosis, ok, problem
from spamfilter.encoder.report import read_encoder


def check(config: Config) -> Iterator[Diagnosis]:
    if config.model.encoder:
        report = read_encoder(config.state_dir, config.model.encoder)
        yield problem(report.problem) if report.problem else ok(f"{report.name} is {report.state}")
