/** One request: what it cost, what was cut beside what was sent, and what was withheld. */

import { describeFinding, dollars, moment, plural, tokens } from "../figures";
import type { Comparison, Finding, LedgerEntry } from "../protocol";
import { button, type Child, h } from "./dom";
import type { ShownRequest } from "./messages";
import { exposed } from "./overview";
import { isSame, numberOf, type Page } from "./state";

const LONGEST = 200_000; // characters that are drawn until the user asks for all
const CONTEXT = 2; // lines beside a difference
const LEAST_SKIPPED = 6;
const OPEN_CUTS = 3;
const OPEN_MESSAGES = 4;

export function request(page: Page, shown: ShownRequest): Element {
  const { entry, comparisons, messages, exposures = [], remade } = shown.compared;
  const { requests, alerts, overview } = page.timeline;
  const at = requests.findIndex((it) => isSame(it, shown));
  const row = requests[at];
  const step = (label: string, to = shown as Parameters<Page["choose"]>[0]) =>
    button("link", label, () => page.choose(to), { "aria-disabled": to === shown });
  const facts = [
    row && dollars(row.dollars, row.estimated),
    `${tokens(entry.tokens.after, true)} of ${tokens(entry.tokens.before, true)} tokens sent`,
    entry.model,
    entry.estimatedFrom && `priced like ${entry.estimatedFrom}`,
    moment(entry.time, document.documentElement.lang),
    overview.sideAgents[shown.session],
  ];
  return h("article", [
    h("nav", [
      button("link.back", "‹ All requests", () => page.choose()),
      [step("Previous", requests[at - 1]), step("Next", requests[at + 1])],
    ]),
    h("h2.title", [`Request ${numberOf(page, shown)}`, row && `: ${row.action}`]),
    h("p", facts.filter(Boolean).join(" · ")),
    h("p.quiet", billed(entry)),
    exposed(page, exposures),
    alerts
      .filter((alert) => isSame(shown, alert) && !alert.exposure)
      .map(({ message }) => h("p.notice", ["Began here: ", message])),
    h("section.cuts", [
      h("h2", "What was cut"),
      remade &&
        comparisons.length > 0 &&
        h("p.quiet", "A later rule changed this history, so these texts were cut anew."),
      comparisons.map((comparison, position) => sideBySide(page, shown, comparison, position)),
      comparisons.length === 0 && h("p.quiet", withoutTexts(entry)),
    ]),
    findings("Withheld", entry.findings),
    findings("Restored in the reply", entry.restored ?? []),
    h("section", [
      h("h2", `Sent for the first time: ${plural(messages.length, "message")}`),
      messages.map(({ role, text }, position) =>
        fold(
          page,
          `message ${position}`,
          position >= messages.length - OPEN_MESSAGES && role !== "system",
          [h("b", role), h("span.quiet", ` ${size(text)}`)],
          () => long(page, `text ${position}`, text),
        ),
      ),
    ]),
  ]);
}

function billed({ usage }: LedgerEntry): string {
  if (!usage) return "The provider has reported no usage, so the cost is an estimate of the input.";
  const parts: [number | undefined, string][] = [
    [usage.inputTokens, "uncached input"],
    [usage.cacheWriteTokens, "written to the cache"],
    [usage.cacheReadTokens, "read from the cache"],
    [usage.outputTokens, "output"],
  ];
  const said = parts.flatMap(([count, what]) => (count ? `${tokens(count)} ${what}` : []));
  return `Tokens billed: ${said.join(", ") || "none"}.`;
}

function withoutTexts({ cuts }: LedgerEntry): string {
  if (cuts.length === 0) return "Nothing new was cut in this request.";
  const saved = cuts.reduce((sum, cut) => sum + cut.tokens, 0);
  const reasons = [...new Set(cuts.map(({ reason }) => reason))].join(", ");
  return `${tokens(saved, true)} tokens (${reasons}). The uncut text of this request is not kept.`;
}

function findings(title: string, found: Finding[]): Child {
  const item = (finding: Finding) =>
    h("li", [describeFinding(finding), h("span.quiet", ` ${plural(finding.count ?? 1, "time")}`)]);
  return found.length > 0 && h("section", [h("h2", title), h("ul", found.map(item))]);
}

function sideBySide(page: Page, shown: ShownRequest, cut: Comparison, position: number): Element {
  const { action, reasons, whole, sent } = cut;
  const request = { session: shown.session, sequence: shown.sequence };
  const facts = ` ${tokens(Math.max(cut.tokens, 0), true)} tokens less: ${reasons.join(", ")}`;
  const pane = (name: string, title: string, text: string, other: string, mark: string) =>
    h(`div.${name}`, [
      h("h3", [title, h("span.quiet", ` ${size(text)}`)]),
      long(page, `${name} ${position}`, text, (part) => marked(part, other, mark)),
    ]);
  const title = [h("b", action), h("span.quiet", facts)];
  return fold(page, `cut ${position}`, position < OPEN_CUTS, title, () => [
    h("div.pair", [
      pane("whole", "Before the cut", whole, sent, "del"),
      pane("sent", "Sent", sent, whole, "ins"),
    ]),
    button("link", "Open in the diff editor", () => page.send({ type: "diff", request, position })),
  ]);
}

/** Runs of lines that the other text lacks are wrapped in `mark`, and long shared ones are skipped. */
function marked(text: string, other: string, mark: string): Child {
  const shared = new Set(other.split(/\r?\n/));
  const runs: { isShared: boolean; lines: string[] }[] = [];
  for (const line of text.split(/\r?\n/)) {
    const [isShared, run] = [shared.has(line), runs.at(-1)];
    if (run && (run.isShared === isShared || !line)) run.lines.push(line);
    else runs.push({ isShared, lines: [line] });
  }
  const block = (tag: string, lines: string[]) => h(tag, lines.join("\n"));
  return runs.map(({ isShared, lines }) => {
    const skipped = lines.length - 2 * CONTEXT;
    if (!isShared || skipped < LEAST_SKIPPED) return block(isShared ? "span" : mark, lines);
    return [
      block("span", lines.slice(0, CONTEXT)),
      h("i.quiet", `⋯ ${plural(skipped, "line")} on both sides`),
      block("span", lines.slice(-CONTEXT)),
    ];
  });
}

function long(page: Page, key: string, text: string, draw = (part: string): Child => part): Child {
  const isWhole = text.length <= LONGEST || page.toggled.has(key);
  return [
    h("pre", draw(isWhole ? text : text.slice(0, LONGEST)), { tabindex: 0 }),
    !isWhole && button("link", "This is only the start. Show all", () => toggle(page, key)),
  ];
}

function fold(page: Page, key: string, atFirst: boolean, title: Child, body: () => Child): Element {
  const isOpen = page.toggled.has(key) !== atFirst;
  return h("div.fold", [
    button("plain", title, () => toggle(page, key), { "aria-expanded": String(isOpen) }),
    isOpen && body(),
  ]);
}

function toggle({ toggled, update }: Page, key: string): void {
  if (!toggled.delete(key)) toggled.add(key);
  update({ toggled });
}

function size(text: string): string {
  return plural(text ? text.trimEnd().split("\n").length : 0, "line");
}
