import os
import re
from pathlib import Path

import pytest

from testkit.daemon import spamfilter

KVM64 = "fpu cx8 cmov mmx fxsr sse sse2 syscall nx lm pni cx16 x2apic hypervisor lahf_lm"


def serve_help(tmp_path, cpuinfo):
    (tmp_path / "cpuinfo").write_text(cpuinfo)
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\nfrom spamfilter.cli import _processor\n"
        f"_processor.CPUINFO = {str(tmp_path / 'cpuinfo')!r}\n"
        "assert not {'numpy', 'hyperscan'} & set(sys.modules)  # they would die before the check\n"
    )
    env = {**os.environ, "PYTHONPATH": f"{tmp_path}:{Path.cwd()}"}
    return spamfilter("serve", "--help", env=env, text=True)


def test_too_old_a_processor_gets_one_line(tmp_path):
    result = serve_help(tmp_path, f"processor\t: 0\nflags\t\t: {KVM64}\n")
    assert result.returncode == 1
    assert re.fullmatch(r"spamfilter: .* lacks popcnt, sse4_1, sse4_2, ssse3, .*\n", result.stderr)


@pytest.mark.parametrize(
    "cpuinfo", [f"flags\t\t: {KVM64} ssse3 sse4_1 sse4_2 popcnt\n", "Features\t: fp asimd\n", ""]
)
def test_any_other_is_accepted(tmp_path, cpuinfo):
    result = serve_help(tmp_path, cpuinfo)
    assert (result.returncode, result.stderr) == (0, "")
