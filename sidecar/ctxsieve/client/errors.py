"""What a call can raise."""


class SidecarError(Exception):
    """The sidecar could not be started, has died or was closed. Nothing may be sent without it."""


class RequestError(SidecarError):
    """The sidecar refused one request, and goes on serving. `code` is an `ErrorCode`."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code
