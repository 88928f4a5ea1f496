/** What the extension and the session page say to each other. */

import type { CompareResult, TimelineResult } from "../protocol";

export interface SessionId {
  folder: string;
  session: string;
}

export interface RequestId {
  session: string;
  sequence: number;
}

export interface ShownRequest extends RequestId {
  compared: CompareResult;
}

export type ToPage =
  | { type: "timeline"; timeline: TimelineResult }
  | { type: "request"; shown?: ShownRequest }
  | { type: "error"; message: string };

export type FromPage =
  | { type: "ready" }
  | { type: "choose"; request?: RequestId }
  | { type: "pause"; paused: boolean }
  | { type: "diff"; request: RequestId; position: number };
