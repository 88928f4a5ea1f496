export { Client, type Options } from "./client";
export { RequestError, SidecarError } from "./errors";
export type * from "./protocol";
export { WIRE_VERSION } from "./protocol";
export type { RecallTool } from "./recall";
export type { Method } from "./sidecar";
