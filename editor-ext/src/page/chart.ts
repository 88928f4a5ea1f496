/** Cost and context for each request, in the order in which they left. */

import { dollars, tokens } from "../figures";
import type { TimelineRequest } from "../protocol";
import { type Child, h } from "./dom";
import { isSame, numberOf, type Page } from "./state";

const HEIGHT = 100;
const LEAST_SLOTS = 24; // so that a young session's bars are not as wide as the page

type Measure = (request: TimelineRequest) => number;

export function chart(page: Page): Element {
  const { requests, alerts, overview } = page.timeline;
  const slots = Math.max(requests.length, LEAST_SLOTS);
  const isSide = ({ session }: TimelineRequest) => session !== overview.session;
  const most = (measure: Measure) => requests.reduce((top, it) => Math.max(top, measure(it)), 0);
  const gap = slots > 150 ? 0 : 0.1;
  const bars = (name: string, top: number, measure: Measure) => {
    const bar = (request: TimelineRequest, at: number) => {
      const height = ((measure(request) / top) * HEIGHT).toFixed(1);
      return measure(request) ? `M${at + gap} ${HEIGHT}v-${height}h${1 - 2 * gap}v${height}z` : "";
    };
    return h(`path.${name}`, [], { d: requests.map(bar).join("") });
  };
  const byAgent = (top: number, measure: Measure) => [
    bars("own", top, (it) => (isSide(it) ? 0 : measure(it))),
    bars("side", top, (it) => (isSide(it) ? measure(it) : 0)),
  ];
  const rules = (name: string, positions: number[]) =>
    h(`path.${name}`, [], { d: positions.map((at) => `M${at + 0.5} 0v${HEIGHT}`).join("") });
  const began = alerts.map((alert) => requests.findIndex((it) => isSame(it, alert)));
  const plot = (title: string, top: string, paths: Child) => [
    h("div.axis", [h("h2", title), h("span.quiet", `up to ${top}`)]),
    h(
      "svg",
      [
        rules(
          "alert",
          [...new Set(began)].filter((at) => at >= 0),
        ),
        paths,
        rules("cursor", page.cursor === undefined ? [] : [page.cursor]),
      ],
      { viewBox: `0 0 ${slots} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" },
    ),
  ];

  const cost: Measure = (it) => it.dollars ?? 0;
  const [dearest, largest] = [most(cost), most((it) => Math.max(it.tokensBefore, it.tokensAfter))];
  const plots = [
    dearest > 0 && plot("Cost of each request", dollars(dearest), byAgent(dearest, cost)),
    plot("Context", `${tokens(largest, true)} tokens`, [
      bars("uncut", largest, (it) => it.tokensBefore),
      byAgent(largest, (it) => it.tokensAfter),
    ]),
  ];

  const last = requests.length - 1;
  const pointed = page.cursor === undefined ? undefined : requests[page.cursor];
  const said = pointed
    ? `#${numberOf(page, pointed)} · ${dollars(pointed.dollars, pointed.estimated)} · ${tokens(pointed.tokensAfter, true)} tokens · ${pointed.action}`
    : "Click a request, or use the arrow keys and Enter.";
  const move = (to?: number) => {
    const cursor = to === undefined ? to : Math.min(Math.max(to, 0), last);
    if (cursor !== page.cursor) page.update({ cursor });
  };
  const under = ({ clientX, currentTarget }: MouseEvent) => {
    const { left, width } = (currentTarget as Element).getBoundingClientRect();
    return Math.min(Math.floor(((clientX - left) / width) * slots), last);
  };
  const key = (name: string, label: string) => h("span", [h(`i.${name}`), label]);
  return h("section", [
    h(
      "div.chart",
      plots,
      {
        tabindex: 0,
        role: "slider",
        "aria-label": "Cost and context of each request",
        "aria-valuemin": 0,
        "aria-valuemax": last,
        "aria-valuenow": page.cursor ?? 0,
        "aria-valuetext": said,
      },
      {
        onpointermove: (event) => move(under(event)),
        onpointerleave: () => move(),
        onclick: (event) => page.choose(requests[under(event)]),
        onkeydown: (event) => {
          const at = page.cursor ?? -1;
          const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
          if (to !== undefined) move(to);
          else if (event.key === "Enter" && pointed) page.choose(pointed);
          else return;
          event.preventDefault();
        },
      },
    ),
    h(pointed ? "p.line" : "p.line.quiet", said),
    h("p.legend.quiet", [
      key("own", "sent"),
      requests.some(isSide) && key("side", "sent by a side agent"),
      key("uncut", "left out by ctxsieve"),
      alerts.length > 0 && key("alert", "an alert began"),
    ]),
  ]);
}
