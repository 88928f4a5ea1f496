"""AWS's Signature Version 4 covers the body, so a redacted request has to be signed again.

The proxy lends its credentials only to a caller that has shown that it has them too: its own
signature checks out, or `run` started it and gave it the secret address. The second way is for
temporary credentials, of which each process gets its own. Nothing here is stored or logged.
"""

import hashlib
import hmac
import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from threading import Lock
from typing import Any, NamedTuple

from yarl import URL

from ctxsieve.errors import SieveError
from ctxsieve.providers.clouds import NEEDS_BOTOCORE, can_sign
from ctxsieve.providers.wire import Headers

Sign = Callable[[str, str, Headers, bytes], Headers]  # from a method, address, headers and body

_AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 +Credential=(?P<key_id>[^/]+)/\d+/(?P<region>[a-z0-9-]+)/"
    r"(?P<service>[\w-]+)/aws4_request, *SignedHeaders=(?P<names>[^,]+), *Signature=(?P<value>\w+)"
)
_PAYLOAD_HASH, _SESSION_TOKEN, _DATE = "x-amz-content-sha256", "x-amz-security-token", "x-amz-date"
_REPLACED = ("authorization", _PAYLOAD_HASH, _SESSION_TOKEN, _DATE)
_LIFETIME = timedelta(minutes=5)  # of a signature
_INVITED_TO = "bedrock"


class SigningError(SieveError):
    """The proxy cannot, or will not, sign. It answers 400, as a 403 reads as an expired login."""


class Signature(NamedTuple):
    key_id: str
    region: str
    service: str
    names: str  # of the headers that it covers
    value: str


class Incoming(NamedTuple):
    """A request as its caller signed it."""

    method: str
    target: str
    headers: Mapping[str, str]
    body: bytes


def signature_of(headers: Mapping[str, str]) -> Signature | None:
    authorization = headers.get("Authorization", "")
    if not authorization.startswith("AWS4-"):
        return None
    if found := _AUTHORIZATION.fullmatch(authorization):
        return Signature(**found.groupdict())
    raise SigningError("the request's AWS signature is not in the form of Signature Version 4")


class Signer:
    """Its methods may block, as credentials can come from a program or over the network."""

    def __init__(self, environ: Mapping[str, str], *, invited: bool = False) -> None:
        self._environ, self._invited = environ, invited
        self._lock = Lock()
        self._found: Any = None  # botocore renews these when they expire
        self._callers_key = ""

    def for_caller(self, signature: Signature, request: Incoming) -> Sign:
        if not can_sign():
            raise SigningError(NEEDS_BOTOCORE)
        credentials = self._credentials(signature.key_id)
        same_key = credentials.access_key == signature.key_id
        temporary = credentials.token and _SESSION_TOKEN in request.headers
        trusted = self._invited and signature.service == _INVITED_TO and (same_key or temporary)
        if not (trusted or (same_key and _is_genuine(signature, request, credentials))):
            advice = "Give both the same keys or AWS_PROFILE"
            if not self._invited:
                advice += ". With SSO or a role, start the program with `ctxsieve run`"
            raise SigningError(
                f"the request was not signed just now with the AWS credentials that ctxsieve has, "
                f"so it is not signed again. {advice}"
            )
        return lambda *outgoing: _signed(credentials, signature, *outgoing)

    def _credentials(self, key_id: str) -> Any:
        from botocore.credentials import EnvProvider

        try:
            # Where both keys and a profile are set, SDKs differ in which they take.
            if key_id == self._environ.get("AWS_ACCESS_KEY_ID"):
                return EnvProvider(self._environ).load().get_frozen_credentials()
            with self._lock:
                if not self._found or key_id != self._callers_key:  # as after a new login
                    self._found, self._callers_key = self._look_up(), key_id
                frozen = self._found and self._found.get_frozen_credentials()
        except Exception as error:  # its message may quote a credential program's output
            self._found = None
            raise SigningError(
                f"ctxsieve's AWS credentials could not be loaded ({type(error).__name__}). "
                "Check them with `aws sts get-caller-identity`"
            ) from None
        if not frozen:
            raise SigningError(
                "the request must be signed again, but ctxsieve finds no AWS credentials. Set "
                "AWS_PROFILE or the keys where it starts, or use AWS_BEARER_TOKEN_BEDROCK"
            )
        return frozen

    def _look_up(self) -> Any:
        """By the agent's variables, which its own settings may add to."""
        from botocore.session import Session

        session = Session(profile=self._environ.get("AWS_PROFILE") or None)
        files = {
            "config_file": "AWS_CONFIG_FILE",
            "credentials_file": "AWS_SHARED_CREDENTIALS_FILE",
        }
        for setting, variable in files.items():
            if path := self._environ.get(variable):
                session.set_config_variable(setting, path)
        return session.get_credentials()


def _is_genuine(signature: Signature, request: Incoming, credentials: Any) -> bool:
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest

    stamp, digest = request.headers.get(_DATE, ""), hashlib.sha256(request.body).hexdigest()
    try:
        age = datetime.now(UTC) - datetime.strptime(stamp, "%Y%m%dT%H%M%S%z")
    except ValueError:
        return False
    if abs(age) > _LIFETIME or request.headers.get(_PAYLOAD_HASH, digest) != digest:
        return False
    covered = {name: request.headers.get(name, "") for name in signature.names.split(";")}
    copy = AWSRequest(request.method, f"http://host{request.target}", covered, request.body)
    copy.context["timestamp"] = stamp
    auth = SigV4Auth(credentials, signature.service, signature.region)
    auth.headers_to_sign = lambda request: request.headers  # the caller's choice, not botocore's
    expected = auth.signature(auth.string_to_sign(copy, auth.canonical_request(copy)), copy)
    return hmac.compare_digest(expected.encode(), signature.value.encode())


def _signed(
    credentials: Any, scope: Signature, method: str, address: str, headers: Headers, body: bytes
) -> Headers:
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest

    kept = [(name, value) for name, value in headers if name.lower() not in _REPLACED]
    request = AWSRequest(method, str(URL(address, encoded=True).with_user(None)), data=body)
    for name, value in kept:
        if name.lower() == "content-type" or name.lower().startswith("x-amz"):  # as AWS asks
            request.headers[name] = value
    SigV4Auth(credentials, scope.service, scope.region).add_auth(request)
    return [*kept, *(pair for pair in request.headers.items() if pair[0].lower() in _REPLACED)]
