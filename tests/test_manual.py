"""What the manual links to and names is there."""

import re

import click
import pytest
from msgspec import inspect

from spamfilter import __version__
from spamfilter.cli import group
from spamfilter.config import Config
from testkit.recipes import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
INTERNALS = ROOT / "docs/internals"
FENCED = re.compile(r"^ *```.*?^ *```", re.DOTALL | re.MULTILINE)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Those within the project, each as its path and its anchor."""
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub("`[^`]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


@each_page
def test_every_link_leads_somewhere(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def test_the_readme_lists_every_page_for_users():
    pages = {page.resolve() for page in PAGES[1:] if page.parent != INTERNALS}
    assert pages <= {path for path, _ in links(PAGES[0])}


def test_another_page_leads_to_each_page_of_internals():
    linked = {path for page in PAGES for path, _ in links(page) if path != page}
    assert {page.resolve() for page in INTERNALS.glob("*.md")} <= linked


def test_the_package_and_the_changelog_have_the_programs_version():
    assert (ROOT / "debian/changelog").read_text().startswith(f"spamfilter ({__version__}) ")
    assert f"\n## {__version__}\n" in (ROOT / "CHANGELOG.md").read_text()


def test_the_postfix_recipes_stand_once():
    manual = "".join(page.read_text() for page in PAGES)
    for name in ("re-injection", "after-queue", "before-queue"):
        assert manual.count(f"<!-- recipe: {name} -->") == 1


@each_page
def test_every_command_and_its_options_exist(page):
    start = r"(?:^|`|\| |bin/)spamfilter(?: --config \S+)? (?=[a-z])"
    code = "\n".join(FENCED.findall(page.read_text()) + re.findall("`[^`]*`", prose(page)))
    for line in re.findall(rf"{start}([^`#|\n]*)", code, re.MULTILINE):
        command, words = group, line.split()
        while isinstance(command, click.Group) and words:
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        known = {name for parameter in command.params for name in parameter.opts}
        assert set(re.findall(r"--[a-z-]+", line)) <= known, line


@each_page
def test_every_setting_exists(page):
    sections = {
        field.name: {inner.name for inner in kind.fields}
        for field in inspect.type_info(Config).fields
        for kind in getattr(field.type, "types", [field.type])
        if isinstance(kind, inspect.StructType)
    }
    named = re.findall(rf"`({'|'.join(sections)})\.(?!yaml|db|py)([a-z_]+)[`:]", prose(page))
    assert not [(section, key) for section, key in named if key not in sections[section]]
