/** What the page shows, and what its parts may do. */

import type { TimelineRequest, TimelineResult } from "../protocol";
import type { FromPage, RequestId, ShownRequest } from "./messages";

export type Column = "time" | "action" | "tokensAfter" | "cut" | "dollars";

export interface State {
  shown?: ShownRequest;
  sort: Column;
  descending: boolean;
  /** Of the table, from 0. */
  page: number;
  /** The position of the request under the chart's cursor. */
  cursor?: number;
  allAlerts: boolean;
  /** Parts of the shown request that the user has opened or closed. */
  toggled: Set<string>;
}

export interface Page extends State {
  timeline: TimelineResult;
  update: (change: Partial<State>) => void;
  send: (message: FromPage) => void;
  choose: (request?: RequestId) => void;
}

export function isSame(one: RequestId, other: { session: string; sequence: number | null }) {
  return one.session === other.session && one.sequence === other.sequence;
}

/** Side agents count their requests by themselves, so each gets a number: `2.14`. */
export function numberOf({ timeline }: Page, { session, sequence }: RequestId): string {
  const side = Object.keys(timeline.overview.sideAgents).indexOf(session) + 1;
  return side ? `${side}.${sequence}` : String(sequence);
}

/** By dollars, and among unpriced requests by size. */
export function costliest(requests: TimelineRequest[]): TimelineRequest | undefined {
  const dearer = (a: TimelineRequest, b: TimelineRequest) =>
    ((b.dollars ?? 0) - (a.dollars ?? 0) || b.tokensAfter - a.tokensAfter) > 0 ? b : a;
  return requests.length ? requests.reduce(dearer) : undefined;
}
