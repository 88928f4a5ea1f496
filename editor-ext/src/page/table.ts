/** The requests, sortable, a page at a time. */

import { dollars, moment, tokens } from "../figures";
import type { TimelineRequest } from "../protocol";
import { button, type Child, h } from "./dom";
import { type Column, isSame, numberOf, type Page } from "./state";

const ROWS = 25;
const COLUMNS: [Column, string][] = [
  ["time", "#"],
  ["action", "Action"],
  ["tokensAfter", "Sent"],
  ["cut", "Cut"],
  ["dollars", "Cost"],
];

export function table(page: Page): Child {
  const { sort, descending } = page;
  const order = (a: TimelineRequest, b: TimelineRequest) =>
    sort === "action" ? a.action.localeCompare(b.action) : (a[sort] ?? 0) - (b[sort] ?? 0);
  const sorted = page.timeline.requests.toSorted((a, b) => (descending ? -1 : 1) * order(a, b));
  const last = Math.max(Math.ceil(sorted.length / ROWS) - 1, 0);
  const at = Math.min(page.page, last);
  const rows = sorted.slice(at * ROWS, (at + 1) * ROWS);

  const heading = ([column, label]: [Column, string]) => {
    const isSorted = column === sort;
    const next = isSorted ? !descending : !["time", "action"].includes(column);
    const arrow = isSorted && h("span", descending ? " ↓" : " ↑", { "aria-hidden": "true" });
    return h(
      `th.${column}`,
      button("plain", [label, arrow], () =>
        page.update({ sort: column, descending: next, page: 0 }),
      ),
      { "aria-sort": isSorted && (descending ? "descending" : "ascending") },
    );
  };
  const turn = (label: string, to: number) => {
    const isOff = to === at || to < 0 || to > last;
    const act = () => isOff || page.update({ page: to });
    return button("link", label, act, { "aria-disabled": isOff });
  };
  return [
    h(
      "nav",
      last > 0 && [
        h("span.quiet", `${at * ROWS + 1}–${at * ROWS + rows.length} of ${sorted.length}`),
        [turn("First", 0), turn("Previous", at - 1), turn("Next", at + 1), turn("Last", last)],
      ],
    ),
    h("table", [
      h("thead", h("tr", COLUMNS.map(heading))),
      h(
        "tbody",
        rows.map((request) => row(page, request)),
      ),
    ]),
  ];
}

function row(page: Page, request: TimelineRequest): Element {
  const { action, cut, findings, session } = request;
  const side = page.timeline.overview.sideAgents[session];
  const tags = [
    page.timeline.alerts.some((alert) => isSame(request, alert)) && h("span.tag.warn", "alert"),
    findings.some(({ kind }) => kind !== "local-path") && h("span.tag", "withheld"),
    request.rewritten && h("span.tag", "rewrite"),
  ];
  const when = moment(request.time, document.documentElement.lang);
  return h(
    "tr",
    [
      h("td.time.quiet", numberOf(page, request), { title: side ? `${when}, ${side}` : when }),
      h("td.action", h("div", [h("button.plain", action, { title: action }), tags])),
      h("td.tokensAfter", tokens(request.tokensAfter, true)),
      h("td.cut", cut > 0 && tokens(cut, true)),
      h("td.dollars", dollars(request.dollars, request.estimated)),
    ],
    {},
    { onclick: () => page.choose(request) },
  );
}
