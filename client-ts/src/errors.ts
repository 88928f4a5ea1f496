/** The sidecar could not be started, has died or was closed. Nothing may be sent without it. */
export class SidecarError extends Error {
  override name = "SidecarError";
}

/** The sidecar refused one request, and goes on serving. */
export class RequestError extends SidecarError {
  override name = "RequestError";

  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}
