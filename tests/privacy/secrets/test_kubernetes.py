"""Each value of a Secret goes, and nothing else. <V> makes one."""

import base64
import itertools
import json
import re

import pytest

from tests.fakes import noise
from tests.privacy.secrets.test_detector import check, nested

MANIFESTS = {
    "plain": """
apiVersion: v1
kind: Secret
metadata:
  name: mail
data:
  smtp: <V>
  # rotated monthly
  relay.host: "<V>"

  user: <V> # shared
type: Opaque
""",
    "as kubectl prints it": """
apiVersion: v1
items:
- data:
    smtp: <V>
  kind: Secret
- data:
    mode: fast
  kind: ConfigMap
- apiVersion: v1
  data:
    relay: <V>
  kind: Secret
kind: List
""",
    "among other documents": """
kind: ConfigMap
data:
  mode: fast
---
kind: "Secret"
stringData:
  smtp: <V>
  app.ini: |
    <V>
    <V>
  later: {{ .Values.smtp | b64enc }}
  env: ${SMTP}
---
data:
  mode: slow
kind: ConfigMap
""",
    "flow style": """
kind: Secret
data: {smtp: <V>, relay: '<V>'}
""",
    "a mere reference": """
kind: Gateway
data:
  mode: fast
certificateRefs:
  - kind: Secret
    name: mail
""",
}
LAYOUTS = {
    "plain": "{line}\n",
    "crlf": "{line}\r\n",
    "indented": "    {line}\n",
    "cat -n": "{n:6}\t{line}\n",
    "arrow": "{n:6}→{line}\n",
    "colon": "{n}: {line}\n",
    "grep": "deploy/mail.yaml-{n}-{line}\n",
    "added": "+{line}\n",
    "removed": "-{line}\n",
}


def value(seed):
    return f"«{base64.b64encode(noise(7, seed=seed).encode()).decode()}»"


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("manifest", MANIFESTS)
def test_yaml(manifest, layout):
    seeds = itertools.count()
    lines = re.sub("<V>", lambda _: value(next(seeds)), MANIFESTS[manifest]).strip().split("\n")
    text = "".join(LAYOUTS[layout].format(n=n, line=line) for n, line in enumerate(lines, 5))
    check(text)
    check(nested(text.rstrip()))
    check(nested(nested(text.rstrip())))


def test_both_sides_of_a_diff():
    check(f"@@ -1,4 +1,4 @@\n kind: Secret\n data:\n-  a: {value(0)}\n+  a: {value(1)}\n type: x\n")


@pytest.mark.parametrize("indent", [None, 2])
def test_json(indent):
    secret = {"data": {"smtp": value(0), "none": None, "relay": value(1)}, "kind": "Secret"}
    applied = json.dumps(secret, ensure_ascii=False, separators=(",", ":"))
    items = [
        {"data": {"mode": "fast"}, "kind": "ConfigMap"},
        {**secret, "metadata": {"annotations": {"last-applied-configuration": applied}}},
    ]
    text = json.dumps({"items": items, "kind": "List"}, indent=indent, ensure_ascii=False)
    check(text)
    check(nested(text))
    check(text[: text.index("metadata")])
