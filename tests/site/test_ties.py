"""Checks, problems, signatures, articles and notebooks all name each other correctly."""

import re

import pytest

from comfy_checks.core.articles import ARTICLES, section_of
from comfy_checks.core.i18n import _, language
from comfy_checks.topics import registry
from comfy_checks.topics.registry import all_checks, checks_of
from handbook import notebooks
from handbook.examples import examples

each_edition = pytest.mark.parametrize(("slug", "code"), notebooks.editions())


def test_every_check_is_in_an_article_and_has_an_example():
    assert set(all_checks()) == set(registry._CHECKS) == set(examples())
    assert all(notebooks.article_path(slug).is_file() and checks_of(slug) for slug in ARTICLES)


@each_edition
def test_an_article_shows_each_check_in_the_section_that_it_links_to(slug, code):
    shown = [
        (re.search(r"\{#([\w-]+)\}", part)[1], id)
        for part in re.split(r"\n(?=#{2,3} )", notebooks.article_source(slug, code))
        for id in re.findall(r'check\("([\w.-]+)"', part)
    ]
    declared = [
        (s.anchor, id) for id in checks_of(slug) for s in all_checks()[id].sections if s.article == slug
    ]
    assert sorted(shown) == sorted(declared)
    assert list(dict(shown)) == ARTICLES[slug].outline.split()


@each_edition
def test_the_notebook_is_the_one_that_the_article_gives(slug, code):
    written = notebooks.notebook_path(slug, code).read_text("utf-8")
    assert written == notebooks.build(slug, code), "run: python -m handbook.notebooks"


@each_edition
def test_the_doctor_calls_an_article_by_its_title(slug, code):
    with language(code):
        assert notebooks.article_source(slug, code).startswith(f"# {_(ARTICLES[slug].title)}\n")


def test_no_notebook_lacks_an_article():
    assert set(notebooks.FOLDER.glob("*.ipynb")) == {
        notebooks.notebook_path(*edition) for edition in notebooks.editions()
    }


@pytest.mark.parametrize("slug", [slug for slug, code in notebooks.editions() if code == "en"])
def test_every_problem_has_its_section_and_the_notebook_is_linked(site, slug):
    for problem in ARTICLES[slug].problems:
        folder, anchor = section_of(problem).address.split("#")
        page = (site / folder / "index.html").read_text("utf-8")
        assert re.search(f'<h[23] id="{anchor}"', page)
    link = re.search(r'href="([^"]+\.ipynb)"', page)[1]
    assert (site / folder / link).read_bytes() == notebooks.notebook_path(slug).read_bytes()


def test_no_page_types_program_output():
    typed = [
        page.name
        for page in notebooks.DOCS.rglob("*.md")
        if re.search("```(text|console)", page.read_text("utf-8"))
    ]
    assert typed == []
