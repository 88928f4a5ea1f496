import base64
import json
import re

import pytest

from ctxsieve.privacy.secrets import Detector
from tests.fakes import HEX, fake_key, noise

LAYOUTS = {
    "plain": lambda n, line: f"{line}\n",
    "crlf": lambda n, line: f"{line}\r\n",
    "indented": lambda n, line: f"    {line}\n",
    "cat -n": lambda n, line: f"{n:6}\t{line}\n",
    "arrow": lambda n, line: f"{n:6}→{line}\n",
    "colon": lambda n, line: f"{n}: {line}\n",
    "added": lambda n, line: f"+{line}\n",
    "removed": lambda n, line: f"-{line}\n",
    "grep": lambda n, line: f"deploy/production/certificates/internal/server.pem-{n}-{line}\n",
    "log": lambda n, line: f"2031-04-05T10:00:{n:02}Z web | {line}\n",
    "comment": lambda n, line: f"# {line}\n",
    "concatenated": lambda n, line: f'    "{line}\\n" +\n',
    "list": lambda n, line: f"  '{line}',\n",
    "html": lambda n, line: f"{line}<br>\n",
    "escaped": lambda n, line: f"{line}\\n",
    "coloured": lambda n, line: f"\x1b[32m+\x1b[m\x1b[32m{line}\x1b[m\n",
}
CUTS = {"whole": slice(None), "head": slice(5), "tail": slice(-5, None), "no end": slice(-1)}


def without_secrets(text):
    for secret in reversed(Detector().find(text)):
        text = (
            text[: secret.start]
            + re.sub(r"[^\n]+", "#", text[secret.start : secret.end])
            + text[secret.end :]
        )
    return text


def blanked(lines):
    return [line if "-" in line or not line else "#" for line in lines]


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_line_of_a_key_goes_and_nothing_else(layout, cut):
    def laid_out(lines):
        body = "".join(LAYOUTS[layout](n, line) for n, line in enumerate(lines, 1))
        return f"$ show\n{body}exit code 0\n"

    for seed in range(8):
        lines = fake_key(seed=seed, size=601 + 3 * seed).split("\n")[CUTS[cut]]
        text, expected = laid_out(lines), laid_out(blanked(lines))
        assert without_secrets(text) == expected
        assert without_secrets(json.dumps(text)) == json.dumps(expected)


def test_a_plain_body_is_one_secret():
    key = fake_key()
    [secret] = Detector().find(key)
    assert key[secret.start : secret.end] == "\n".join(key.split("\n")[1:-1])


@pytest.mark.parametrize("size", range(576, 625))
def test_a_last_line_of_any_length(size):
    lines = fake_key("OPENSSH PRIVATE KEY", size=size).split("\n")
    for joint in ("\n", " ", "\\n"):
        assert without_secrets(joint.join(lines)) == joint.join(blanked(lines))


def test_armour_headers_stay():
    begin, *body, end = fake_key().split("\n")
    lines = [
        begin,
        "Proc-Type: 4,ENCRYPTED",
        f"DEK-Info: AES-128-CBC,{noise(32, HEX)}",
        "",
        *body,
        end,
    ]
    assert without_secrets("\n".join(lines)) == "\n".join(blanked(lines))


def test_pgp_with_its_checksum():
    begin, *body, end = fake_key("PGP PRIVATE KEY BLOCK").split("\n")
    left = without_secrets("\n".join([begin, "", *body, "=" + noise(4), end]))
    assert left.split("\n") == [begin, "", *"#" * len(body), "=#", end]


def test_putty():
    body = fake_key().split("\n")[1:-1]
    public = f"Public-Lines: 1\n{noise(64)}\nPrivate-Lines: {len(body)}"
    left = without_secrets("\n".join([public, *body, f"Private-MAC: {noise(40, HEX)}"]))
    assert left == "\n".join([public, *"#" * len(body), f"Private-MAC: {noise(40, HEX)}"])


def test_a_body_without_its_armour():
    body = base64.b64encode(b"openssh-key-v1\0\0\0\0").decode() + noise(200)
    assert without_secrets(f"material {body} end") == "material # end"


def test_certificates_beside_a_key_stay():
    certificate, key = fake_key("CERTIFICATE", seed=1), fake_key().split("\n")
    for lines in (key, key[:4], key[-4:]):
        text, expected = (
            "\n".join([certificate, *part, certificate]) for part in (lines, blanked(lines))
        )
        assert without_secrets(text) == expected
