/** The whole session: its figures, alerts, requests and what was withheld. */

import { caveats, describeFinding, dollars, moment, plural, saving, tokens } from "../figures";
import type { Exposure, PlacedAlert } from "../protocol";
import { chart } from "./chart";
import { button, type Child, h } from "./dom";
import type { RequestId } from "./messages";
import { costliest, numberOf, type Page } from "./state";
import { table } from "./table";

const ALERTS_SHOWN = 4;

export function header({ timeline, send }: Page): Element {
  const { title, model, started, line, paused, folder } = timeline.overview;
  const facts = [
    model,
    folder.split(/[\\/]/).pop(),
    moment(started, document.documentElement.lang),
  ];
  return h("header", [
    h("div", [
      h("h1", title),
      h("p.quiet", facts.filter(Boolean).join(" · ")),
      h("p.line.quiet", line, { title: line }),
    ]),
    button("primary", paused ? "Resume" : "Pause", () => send({ type: "pause", paused: !paused }), {
      title: "A paused session's next request is refused, and so are its side agents'",
    }),
    h(
      "div.status",
      paused &&
        h(
          "p.notice",
          "Paused. Its next request is refused, and so are its side agents'. After Resume, tell the agent to go on.",
        ),
      { role: "status" },
    ),
  ]);
}

export function overview(page: Page): Child {
  const { requests, exposures } = page.timeline;
  return [
    cards(page),
    h("div", exposed(page, exposures)),
    h("div", requests.length > 0 && chart(page)),
    h("div", alerts(page)),
    h("section", [h("h2", "Requests"), table(page)]),
    h("div", sideAgents(page)),
    h("section", [h("h2", "Withheld"), withheld(page)]),
  ];
}

function link(page: Page, label: string, request: RequestId): Element {
  return button("link", `${label} ${numberOf(page, request)}`, () => page.choose(request));
}

function cards(page: Page): Element {
  const { totals } = page.timeline.overview;
  const { requests = 0, tokensBefore = 0, tokensAfter = 0 } = totals;
  const top = costliest(page.timeline.requests);
  const card = (name: string, figure: Child, note: string) => [
    h("span.quiet", name),
    h("strong", figure),
    h("span.quiet.note", note, { title: note }),
  ];
  const fewer = Math.floor(100 * (1 - tokensAfter / tokensBefore));
  const spent = dollars(totals.spent, totals.estimated);
  return h("div.cards", [
    h(
      "div.card",
      card("Spent", spent, [plural(requests, "request"), ...caveats(totals)].join(", ")),
    ),
    h(
      "div.card.words",
      card(
        "Net effect",
        saving(totals),
        `${tokens(tokensAfter, true)} tokens sent${fewer > 0 ? `, ${fewer}% fewer` : ""}`,
      ),
    ),
    top &&
      button(
        "card",
        card(
          top.dollars == null ? "Largest request ›" : "Costliest request ›",
          top.dollars == null ? tokens(top.tokensAfter, true) : dollars(top.dollars, top.estimated),
          `#${numberOf(page, top)} ${top.action}`,
        ),
        () => page.choose(top),
      ),
  ]);
}

export function exposed(page: Page, exposures: Exposure[]): Child {
  const item = ({ message, session, requests: [sequence] }: Exposure) => {
    const side = page.timeline.overview.sideAgents[session];
    const isShown = page.shown?.session === session && page.shown.sequence === sequence;
    return h("p", [
      side && `${side} — `,
      `${message} `,
      sequence !== undefined && !isShown && link(page, "First in request", { session, sequence }),
    ]);
  };
  return (
    exposures.length > 0 &&
    h("section.notice.bad", [h("h2", "Left before it became private"), exposures.map(item)])
  );
}

function alerts(page: Page): Child {
  const all = page.timeline.alerts.filter(({ exposure }) => !exposure).reverse();
  const item = ({ message, session, sequence }: PlacedAlert) =>
    h("li", [`${message} `, !!sequence && link(page, "Began in request", { session, sequence })]);
  const toggle = () => page.update({ allAlerts: !page.allAlerts });
  return (
    all.length > 0 &&
    h("section", [
      h("h2", "Alerts"),
      h("ul.alerts", all.slice(0, page.allAlerts ? undefined : ALERTS_SHOWN).map(item)),
      all.length > ALERTS_SHOWN &&
        button("link", page.allAlerts ? "Show fewer" : `Show all ${all.length}`, toggle),
    ])
  );
}

function sideAgents(page: Page): Child {
  const items = Object.entries(page.timeline.overview.sideAgents).map(([session, title]) => {
    const own = page.timeline.requests.filter((request) => request.session === session);
    const priced = own.flatMap((request) => request.dollars ?? []);
    const spent = priced.length ? priced.reduce((sum, amount) => sum + amount) : null;
    const estimated = own.some((request) => request.estimated);
    const facts = ` ${plural(own.length, "request")}, ${dollars(spent, estimated)} `;
    return h("li", [title, h("span.quiet", facts), own[0] && link(page, "From request", own[0])]);
  });
  return items.length > 0 && h("section", [h("h2", "Side agents"), h("ol", items)]);
}

function withheld(page: Page): Element {
  const found = new Map<string, { name: string; count: number; first: RequestId }>();
  for (const request of page.timeline.requests) {
    for (const finding of request.findings) {
      const name = describeFinding(finding);
      const known = found.get(name) ?? { name, count: 0, first: request };
      found.set(name, { ...known, count: known.count + (finding.count ?? 1) });
    }
  }
  if (found.size === 0) return h("p.quiet", "Nothing private has come up.");
  return h(
    "ul",
    [...found.values()].map(({ name, count, first }) =>
      h("li", [
        name,
        h("span.quiet", ` ${plural(count, "time")} `),
        link(page, "First in request", first),
      ]),
    ),
  );
}
