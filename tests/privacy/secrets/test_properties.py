"""What holds for every rule, built in or added by a user."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxsieve.errors import ConfigError
from ctxsieve.privacy.secrets import Detector, Secret
from tests.fakes import KINDS, fake_key, fake_secret, noise

FRAGMENTS = (
    *"\"'\\=:;,&%@/ \t\n(){}<>$#é\ud800",
    *("password", "API_KEY", "token", "Bearer ", "Cookie: ", "://app:", "mysql -p", "\\n", "%3D"),
    *("\x1b[31m", "&quot;", "value: ", "--", "__SIEVE_token_0a1b2c3d4e5f__", noise(9), noise(24)),
    *(fake_secret(), fake_secret("password"), *fake_key(size=100).split("\n")),
)
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join)


def redacted(text, detector):
    for secret in reversed(detector.find(text)):
        digest = hashlib.sha256(text[secret.start : secret.end].encode("utf-8", "replace"))
        name = f"__SIEVE_{secret.kind.replace('-', '_')}_{digest.hexdigest()[:12]}__"
        text = text[: secret.start] + name + text[secret.end :]
    return text


@settings(max_examples=300, derandomize=True, deadline=None)
@given(texts)
def test_findings_are_ordered_and_apart(text):
    edges = [edge for secret in Detector().find(text) for edge in (secret.start, secret.end)]
    assert all(a <= b for a, b in pairwise([0, *edges, len(text)]))
    assert all(start < end for start, end in zip(edges[::2], edges[1::2], strict=True))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(texts)
def test_redacting_twice_changes_nothing(text):
    once = redacted(text, Detector())
    assert redacted(once, Detector()) == once


@settings(max_examples=300, derandomize=True, deadline=None)
@given(texts, texts)
def test_json_stays_well_formed(first, second):
    assert list(json.loads(redacted(json.dumps({"a": first, "b": second}), Detector()))) == [
        "a",
        "b",
    ]


@pytest.mark.parametrize("kind", sorted(set(KINDS) - {"password", "token"}))
def test_a_shaped_secret_needs_no_name(kind):
    for seed in range(50):
        assert [secret.kind for secret in Detector().find(fake_secret(kind, seed))] == [kind]


def test_threads_can_share_a_detector():
    detector, samples = Detector(), [" " * n + fake_secret(seed=n) for n in range(200)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(detector.find, samples))
    assert found == [[Secret(n, n + 40, "github-token")] for n in range(200)]


def test_a_users_rule_takes_its_group_or_the_whole_match():
    detector = Detector([("badge", r"Größe-(\pL+)"), ("ticket", r"T-\d+")])
    text = "\ud800😀 Größe-Über, T-12 T-\x1b[1m345"
    found = [(secret.kind, text[secret.start : secret.end]) for secret in detector.find(text)]
    assert found == [("badge", "Über"), ("ticket", "T-12"), ("ticket", "T-\x1b[1m345")]


def test_a_users_rule_spares_placeholders():
    detector = Detector([("pin", r"pin (\S+)")])
    once = redacted("pin 4711", detector)
    assert "4711" not in once
    assert redacted(once, detector) == once


@pytest.mark.parametrize("pattern", ["(opensesame", "(?<=open)sesame", "(opensesame)?", "\ud800"])
def test_a_bad_rule_is_named_but_not_quoted(pattern, capfd):
    with pytest.raises(ConfigError, match="'door'") as raised:
        Detector([("door", pattern)])
    assert "sesame" not in str(raised.value) + capfd.readouterr().err
