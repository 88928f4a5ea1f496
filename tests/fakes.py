"""Fake secrets, made at run time so that the repository holds nothing like a credential."""

import base64
import json
import random
import string
import textwrap

ALNUM = string.ascii_letters + string.digits
URLSAFE = ALNUM + "-_"
HEX = "0123456789abcdef"


def noise(length, alphabet=ALNUM, seed=0):
    return "".join(random.Random(f"{seed}/{length}/{alphabet}").choices(alphabet, k=length))


def fake_key(label="RSA PRIVATE KEY", seed=0, size=610):
    """A PEM block around random bytes."""
    body = base64.b64encode(random.Random(seed).randbytes(size)).decode()
    return "\n".join(
        [f"-----BEGIN {label}-----", *textwrap.wrap(body, 64), f"-----END {label}-----"]
    )


def _jwt(seed):
    parts = (
        json.dumps(part).encode() for part in ({"alg": "HS256"}, {"sub": noise(12, seed=seed)})
    )
    head, claims = (base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)
    return f"{head}.{claims}.{noise(43, seed=seed)}"


_MAKERS = {
    "github-token": lambda seed: "ghp_" + noise(36, seed=seed),
    "gitlab-token": lambda seed: "glpat-" + noise(20, seed=seed),
    "anthropic-key": lambda seed: "sk-ant-api03-" + noise(93, URLSAFE, seed) + "AA",
    "openai-key": lambda seed: "sk-proj-" + noise(120, URLSAFE, seed) + "A",
    "aws-access-key": lambda seed: "AKIA" + noise(16, string.ascii_uppercase + "234567", seed),
    "google-key": lambda seed: "AIzaSy" + noise(33, seed=seed),
    "slack-token": lambda seed: f"xoxb-{noise(12, string.digits, seed)}-{noise(24, seed=seed)}",
    "stripe-key": lambda seed: "sk_live_" + noise(40, seed=seed),
    "npm-token": lambda seed: "npm_" + noise(36, seed=f"npm{seed}"),
    "jwt": _jwt,
    "private-key": lambda seed: fake_key(seed=seed),
    # These two have no shape of their own: they are found only beside a name such as DB_PASSWORD.
    "password": lambda seed: f"{noise(7, seed=seed)}7!{noise(9, seed=seed)}",
    "token": lambda seed: noise(40, HEX, seed),
}
KINDS = tuple(_MAKERS)


def fake_secret(kind="github-token", seed=0):
    """The same kind and seed always give the same secret."""
    return _MAKERS[kind](seed)
