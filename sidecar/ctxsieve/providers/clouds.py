"""The hosts of Bedrock and Vertex, which differ by region."""

import configparser
import re
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from ctxsieve.errors import InputError

# As an upstream, each stands for that cloud's host in the region of each request.
BEDROCK_API = "https://bedrock-runtime.amazonaws.com"
VERTEX_API = "https://aiplatform.googleapis.com/v1"
NEEDS_BOTOCORE = (
    "a request with an AWS signature must be signed again, which needs botocore: install "
    "'ctxsieve[bedrock]', or use a key in AWS_BEARER_TOKEN_BEDROCK"
)

_REGION = "[a-z][a-z0-9-]*"
_LOCATION = re.compile(f"/locations/({_REGION})/")
_CATALOGUE = ("/inference-profiles", "/foundation-models")  # not on the host that runs the models


def regional(url: str, target: str, region: str | None) -> str:
    """Any address but the two above stays as it is. Vertex has the region in the path."""
    if url == VERTEX_API:
        region = found[1] if (found := _LOCATION.search(target)) else "global"
        if region in ("us", "eu"):
            return f"https://aiplatform.{region}.rep.googleapis.com/v1"
        return url if region == "global" else f"https://{region}-aiplatform.googleapis.com/v1"
    if url != BEDROCK_API:
        return url
    if not re.fullmatch(_REGION, region or ""):
        raise InputError("set AWS_REGION to the region in which Bedrock is to be called")
    service = "bedrock" if target.startswith(_CATALOGUE) else "bedrock-runtime"
    return f"https://{service}.{region}.amazonaws.com"


def aws_region(environ: Mapping[str, str]) -> str | None:
    """As AWS's SDKs find it: in the variables, or else in the profile."""
    if region := environ.get("AWS_REGION") or environ.get("AWS_DEFAULT_REGION"):
        return region
    profile = environ.get("AWS_PROFILE") or "default"
    files = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#", ";"))
    paths = (
        environ.get("AWS_CONFIG_FILE") or "~/.aws/config",
        environ.get("AWS_SHARED_CREDENTIALS_FILE") or "~/.aws/credentials",
    )
    try:
        files.read([Path(path).expanduser() for path in paths], "utf-8-sig")
    except (configparser.Error, ValueError):  # the agent's own SDK will say what is wrong
        return None
    regions = (files.get(name, "region", fallback=None) for name in (profile, f"profile {profile}"))
    return next(filter(None, regions), None)


def can_sign() -> bool:
    return find_spec("botocore") is not None
