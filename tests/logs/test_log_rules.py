"""Every pattern has a sample, and the engines work from whatever rules they are given."""

import ast
import io
import re
from pathlib import Path

import pytest
from log_samples import MADE_UP_LOG, digest_of

from comfy_checks import logs
from comfy_checks.core.articles import ARTICLE_OF, ARTICLES
from comfy_checks.logs.lines import parse
from comfy_checks.logs.patterns import regex
from comfy_checks.logs.prefilter import SHAPE, Prefilter
from comfy_checks.logs.signature import Signature
from comfy_checks.topics.signatures import rule_set

RULES = rule_set()
PREFILTER = Prefilter(RULES)
ENGINE = sorted(Path(logs.__file__).parent.glob("*.py"))
TWIN = sorted(Path(__file__).parents[2].glob("docs/javascripts/log-*.js"))


def rules_for(line):
    return PREFILTER[line.encode().translate(SHAPE).decode()] or ()


def matching_rules(line):
    """The rules that match as the reader tries them: past the prefilter, and not in source code."""
    parsed = parse(line.encode(), ())
    return [] if parsed.code else [r for r in rules_for(line) if regex(r.pattern.source).search(parsed.text)]


def test_every_pattern_matches_a_sample_of_its_own_rule():
    unmatched = set(RULES.rules)
    for owner in (*RULES.facts, *RULES.marks, *RULES.signatures):
        samples = (*owner.samples, *(owner.examples if isinstance(owner, Signature) else ()))
        for line in "\n".join(samples).splitlines():
            unmatched -= {rule for rule in matching_rules(line) if rule.owner is owner}
    assert sorted(rule.pattern.source for rule in unmatched) == []


@pytest.mark.parametrize("signature", [s for s in RULES.signatures if s.samples], ids=lambda s: s.id)
def test_a_sample_leads_to_its_signature(signature):
    found = {sample: [hit.signature for hit in digest_of(sample).hits] for sample in signature.samples}
    assert {sample: ids for sample, ids in found.items() if ids != [signature.id]} == {}


@pytest.mark.parametrize("fact", RULES.facts, ids=lambda fact: fact.key)
def test_a_sample_gives_its_fact(fact):
    assert {line: digest_of(line).banner.get(fact.key) for line in fact.samples} == fact.samples
    assert fact.key in RULES.banner_labels


@pytest.mark.parametrize("mark", RULES.marks, ids=lambda mark: mark.name)
def test_a_sample_is_read_as_its_mark(mark):
    assert [
        line for line in mark.samples if mark.name not in parse(line.encode(), rules_for(line)).marks
    ] == []


@pytest.mark.parametrize("path", [*ENGINE, *TWIN], ids=lambda path: path.name)
def test_an_engine_names_no_problem_signature_or_article(path):
    source = path.read_text("utf-8")
    # An id of one plain word may stand in a comment, but not in quotes.
    ids = {*RULES.by_id, *ARTICLE_OF, *ARTICLES}
    forms = {id: rf"(?<![\w-]){id}(?![\w-])" if "-" in id else rf"[\"'`.]{id}[\"'`]" for id in ids}
    assert [id for id, form in forms.items() if re.search(form, source)] == []


@pytest.mark.parametrize("path", ENGINE, ids=lambda path: path.name)
def test_the_engine_imports_no_rules(path):
    imports = [
        n for n in ast.walk(ast.parse(path.read_bytes())) if isinstance(n, ast.Import | ast.ImportFrom)
    ]
    assert not re.findall("topics|articles|importlib", " ".join(map(ast.unparse, imports)))


def test_a_made_up_rule_set_decides_everything(made_up_rules):
    digest = logs.read_log(made_up_rules, io.BytesIO(MADE_UP_LOG.encode()), "test.log")
    assert (digest.starts, logs.describe_banner(made_up_rules, digest)) == (2, [("Oven", "left")])
    assert [(hit.signature, hit.outcome, hit.count, hit.values) for hit in digest.hits] == [
        ("unrecognised", "stopped", 1, {"exception": "torch.OutOfMemoryError"}),
        ("burnt", "stopped", 1, {"phase": "grilling", "model": "Rye"}),
        ("bad-recipe", "node", 1, {"node_pack": "scones"}),
        ("stale", "warning", 2, {"text": "milk"}),
        ("stale", "warning", 1, {"text": "eggs"}),
    ]
    findings = logs.log_findings(made_up_rules, digest)
    assert [finding.subjects for finding in findings] == [(), (), ("scones",), ("milk",), ("eggs",)]
    assert "It was under the grill." in findings[1].evidence
    assert findings[1].commands == ()
