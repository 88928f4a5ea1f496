/** The session page. It runs in a webview, and shows either the whole session or one request. */

import { h, patch } from "./dom";
import type { TimelineResult } from "../protocol";
import type { FromPage, ToPage } from "./messages";
import { header, overview } from "./overview";
import { request } from "./request";
import type { Page, State } from "./state";

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void };

const editor = acquireVsCodeApi();
const main = document.querySelector("main")!;
const state: State = {
  sort: "time",
  descending: false,
  page: 0,
  allAlerts: false,
  toggled: new Set(),
};
let timeline: TimelineResult | undefined;
let error: string | undefined;
let leftAt: { scroll: number; focus: Element | null } | undefined;

function draw(): void {
  const page: Page | undefined = timeline && {
    ...state,
    timeline,
    update: (change) => {
      Object.assign(state, change);
      draw();
    },
    send: (message) => editor.postMessage(message),
    choose: (chosen) =>
      editor.postMessage({
        type: "choose",
        request: chosen && { session: chosen.session, sequence: chosen.sequence },
      }),
  };
  patch(
    main,
    h("main", [
      h("div", error && h("p.notice.bad", error), { role: "alert" }),
      page
        ? [
            header(page),
            h("div.overview", overview(page), { hidden: Boolean(page.shown) }),
            page.shown && request(page, page.shown),
          ]
        : !error && h("p.quiet", "Reading the session…"),
    ]),
  );
}

window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
  const before = state.shown;
  error = data.type === "error" ? data.message : undefined;
  if (data.type === "timeline") timeline = data.timeline;
  // After an error, nothing vouches that a text on show is still public.
  else state.shown = data.type === "request" ? data.shown : undefined;
  const now = state.shown;
  if (now?.session !== before?.session || now?.sequence !== before?.sequence) state.toggled.clear();
  if (now && !before) leftAt = { scroll: scrollY, focus: document.activeElement };
  draw();
  if (now && !before) {
    scrollTo(0, 0);
    main.querySelector<HTMLElement>(".back")?.focus();
  } else if (before && !now && leftAt) {
    (leftAt.focus as HTMLElement | null)?.focus({ preventScroll: true });
    scrollTo(0, leftAt.scroll);
  }
});
window.addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && state.shown) editor.postMessage({ type: "choose" });
});
draw();
editor.postMessage({ type: "ready" });
