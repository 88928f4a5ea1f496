"""Bedrock and Vertex, as strict as their documentation. botocore judges signatures and streams."""

import base64
import json
import re
from urllib.parse import unquote

from aiohttp import web
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.eventstream import EventStreamBuffer

from tests.fakes import noise
from tests.proxy.strict import StrictProvider

KEY_ID, KEY, SESSION_TOKEN, BEARER = (noise(size, seed="aws") for size in (20, 40, 60, 50))
KEYS = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": KEY}
NO_METADATA = {"AWS_EC2_METADATA_DISABLED": "true", "METADATA_SERVER_DETECTION": "none"}
SCOPE = re.compile(r"Credential=(\w+)/\d+/([\w-]+)/(\w+)/aws4_request, SignedHeaders=(\S+),")
CLAUDE = "anthropic.claude-sonnet-4-5-20250929-v1:0"


def signed(url, body, keys=(KEY_ID, KEY), method="POST", service="bedrock"):
    """The headers that an AWS SDK would send."""
    request = AWSRequest(method, url, {"Content-Type": "application/json"}, body)
    SigV4Auth(Credentials(*keys), service, "eu-west-1").add_auth(request)
    return dict(request.headers)


def messages_in(stream):
    buffer = EventStreamBuffer()
    buffer.add_data(stream)
    return list(buffer)


def events_in(stream):
    chunks = (m for m in messages_in(stream) if m.headers.get(":event-type") == "chunk")
    return [json.loads(base64.b64decode(json.loads(m.payload)["bytes"])) for m in chunks]


def counted(received):
    return json.loads(base64.b64decode(received.body["input"]["invokeModel"]["body"]))


class CloudProvider(StrictProvider):
    def __init__(self, script):
        super().__init__(script)
        self.key_of = {KEY_ID: KEY}.get
        self.signers = []  # the key and the region of each good signature

    async def answer(self, request, received):
        if problem := self._login_fault(request, received) or _wire_fault(received):
            self.faults.append(problem)
            return web.json_response({"message": problem}, status=403)
        if request.path.startswith("/inference-profiles"):
            model = {"modelArn": f"arn:aws:bedrock:eu-west-1::foundation-model/{CLAUDE}"}
            return web.json_response({"inferenceProfileSummaries": [], "models": [model]})
        response = await super().answer(request, received)
        if response.content_type == "application/vnd.amazon.eventstream":
            self.reasoned.update(re.findall(r"toolu_\d+", str(events_in(response.body))))
        return response

    def _login_fault(self, request, received):
        given = request.headers.get("Authorization", "")
        if not (scope := SCOPE.search(given)):
            is_catalogue = request.method == "GET" and not given
            return None if given == f"Bearer {BEARER}" or is_catalogue else "no login"
        key_id, region, service, names = scope.groups()
        wanted = {"host", *(n.lower() for n in request.headers if n.lower().startswith("x-amz-"))}
        if not wanted <= set(names.split(";")) or service != "bedrock":
            return "the signature covers too little"
        headers = {name: request.headers[name] for name in names.split(";")}
        headers.pop("x-amz-content-sha256", None)  # the body itself has to match
        url = f"http://{request.host}{request.raw_path}"
        copy = AWSRequest(request.method, url, headers, received.raw)
        copy.context["timestamp"] = request.headers["X-Amz-Date"]
        auth = SigV4Auth(Credentials(key_id, self.key_of(key_id) or ""), service, region)
        expected = auth.signature(auth.string_to_sign(copy, auth.canonical_request(copy)), copy)
        if not given.endswith(f"Signature={expected}"):
            return "the signature does not match"
        self.signers.append((key_id, region))


def _wire_fault(received):
    path = unquote(received.path)
    if not (received.format or "count-tokens" in path):
        return None
    is_bedrock = path.startswith("/model/")
    body = counted(received) if path.endswith("/count-tokens") else received.body
    own = "bedrock-2023-05-31" if is_bedrock else "vertex-2023-10-16"
    if body.get("anthropic_version") not in (own, "2026-10-21"):  # newer SDKs send the second
        return "anthropic_version is wrong"
    if ("model" in body) != path.endswith("count-tokens:rawPredict"):
        return "the model is in the wrong place"
    return "Bedrock takes no `stream`" if is_bedrock and "stream" in body else None
