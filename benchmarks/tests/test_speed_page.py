"""`python -m benchmarks.speed --write` changes the tables of the page and nothing else."""

import pytest

from benchmarks.speed.__main__ import PAGE, SECTIONS, markdown, with_table


@pytest.mark.parametrize("section", SECTIONS)
def test_a_table_replaces_the_one_before(section):
    page, mark = PAGE.read_text(), f"<!-- {section} -->\n"
    table = markdown([["Set", "Ratio"], ["", "0.5"]])
    assert table == "| Set | Ratio |\n|---|---|\n|  | 0.5 |\n"
    bare = with_table(page, section, "")
    assert f"{mark}\n" in bare
    assert with_table(page, section, table) == bare.replace(mark, mark + table)
