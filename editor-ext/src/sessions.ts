/** The live view of this workspace's agent sessions, whichever process serves them. */

import * as fs from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import { COPIES } from "./bundle";
import { clock, dollars, inert, plural, reason, tokens } from "./format";
import { describeFinding } from "./pages";
import type { Alert, LedgerEntry, SessionInfo } from "./protocol";
import type { Sidecar } from "./sidecar";
import { Row, Tree } from "./tree";
import { tick } from "./walkthrough";

const THROTTLE_MS = 1500;
const REQUESTS_SHOWN = 200;
const WARNING = new vscode.ThemeColor("list.warningForeground");

export class Sessions {
  private readonly tree = new Tree("ctxsieve.sessions");
  private readonly watchers: fs.FSWatcher[] = [];
  private timer?: NodeJS.Timeout;
  private shown?: string;
  /** Each kind of alert interrupts once for a session; those from before this window, never. */
  private readonly announced = new Set<string>();
  private readonly opened = Date.now() / 1000;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly sidecar: Sidecar,
  ) {
    context.subscriptions.push(
      this.tree,
      { dispose: () => this.unwatch() },
      sidecar.onState(() => void this.refresh()),
      sidecar.onAlert((alert) => this.announce(alert.session, alert)),
      this.tree.view.onDidChangeVisibility(() => void this.refresh()),
    );
  }

  /**
   * Every sidecar writes to one database, so watching that needs no polling. A damaged one is
   * followed by a new folder beside it, hence the parent, and the asking each time.
   */
  private async watch(): Promise<void> {
    const { store } = await this.sidecar.call("ctxsieve/editor/describe", {});
    this.unwatch();
    try {
      for (const folder of [store, path.dirname(store)]) {
        const watcher = fs.watch(folder, () => this.soon());
        this.watchers.push(watcher.on("error", (error) => this.sidecar.log.warn(reason(error))));
      }
    } catch (error) {
      this.sidecar.log.warn(`Sessions will not refresh by themselves: ${reason(error)}`);
    }
  }

  private unwatch(): void {
    for (const watcher of this.watchers.splice(0)) watcher.close();
  }

  private soon(): void {
    this.timer ??= setTimeout(() => {
      void this.refresh();
      this.timer = undefined;
    }, THROTTLE_MS);
  }

  async refresh(): Promise<void> {
    try {
      if (this.sidecar.running) {
        await this.watch();
        await this.announceNew();
      } else this.unwatch();
      if (!this.tree.view.visible) return;
      const all = this.sidecar.running
        ? await this.sidecar.call("ctxsieve/session/list", {})
        : undefined;
      const sessions = all?.sessions.filter(({ session }) => session !== COPIES) ?? [];
      const listed = JSON.stringify(sessions);
      if (listed !== this.shown)
        this.tree.show(sessions.map((session, index) => this.sessionRow(session, index === 0)));
      this.shown = listed;
    } catch (error) {
      this.shown = undefined;
      this.tree.fail(reason(error));
    }
  }

  /** Reads the ledger, which is cheaper than the sessions' status lines. */
  private async announceNew(): Promise<void> {
    const { entries } = await this.sidecar.call("ctxsieve/ledger/list", { limit: 10 });
    if (entries.some(({ session }) => session !== COPIES)) tick(this.context, "agent");
    for (const entry of entries.filter(({ time }) => time > this.opened)) {
      entry.alerts.forEach((alert) => this.announce(entry.session, alert));
    }
  }

  private announce(session: string, alert: Alert): void {
    // A limit that was raised can be passed again.
    const again = ["spend-limit", "limit-reached"].includes(alert.code);
    const key = JSON.stringify([session, alert.code, again && alert.message]);
    if (session === COPIES || this.announced.has(key)) return;
    this.announced.add(key);
    if (!vscode.workspace.getConfiguration("ctxsieve").get("alerts")) return;
    const subject = session ? `Agent session ${session}: ` : "";
    void vscode.window
      .showWarningMessage(inert(subject + alert.message), "Show Sessions")
      .then((choice) => choice && vscode.commands.executeCommand("ctxsieve.sessions.focus"));
  }

  private sessionRow(
    { session, updated, model, line, totals, alerts }: SessionInfo,
    newest: boolean,
  ): Row {
    const {
      requests = 0,
      redactions = 0,
      unpriced = 0,
      tokensBefore = 0,
      tokensAfter = 0,
    } = totals;
    const spent = dollars(totals.spent, totals.estimated);
    const leftOut =
      unpriced && totals.spent != null
        ? `without ${plural(unpriced, "unpriced request")}`
        : undefined;
    const saved =
      totals.saved == null
        ? `${tokens(tokensBefore - tokensAfter, true)} tokens`
        : dollars(totals.saved, true);
    const details = [
      new Row(line, { icon: "pulse" }),
      ...alerts.map((alert) => new Row(alert.message, { icon: "warning", color: WARNING })),
      new Row(`Spent: ${spent}`, {
        icon: "credit-card",
        description: leftOut ?? model ?? undefined,
      }),
      new Row(`Saved: ${saved}`, {
        icon: "filter",
        description: totals.saved == null ? undefined : "net",
        tooltip: `Sent ${tokens(tokensAfter, true)} of ${tokens(tokensBefore, true)} tokens. Dollars are net of cache rewrites and recalls.`,
      }),
      new Row(plural(redactions, "redaction"), { icon: "eye-closed" }),
      new Row(plural(requests, "request"), {
        id: `requests ${session}`,
        icon: "cloud-upload",
        description: "what left the machine",
        children: async () => {
          const { entries } = await this.sidecar.call("ctxsieve/ledger/list", {
            session,
            limit: REQUESTS_SHOWN,
          });
          return entries.reverse().map(requestRow);
        },
      }),
    ];
    return new Row(session, {
      id: `session ${session}`,
      description: `${clock(updated)} · ${spent}`,
      tooltip: `${session}\n${line}`,
      ...(alerts.length ? { icon: "warning", color: WARNING } : { icon: "hubot" }),
      children: () => details,
      expanded: newest,
    });
  }
}

function requestRow(entry: LedgerEntry): Row {
  const withheld = entry.findings.reduce((sum, finding) => sum + (finding.count ?? 1), 0);
  const size = `${tokens(entry.tokens.after, entry.tokens.estimated)} tokens`;
  return new Row(`#${entry.sequence}`, {
    description: [size, ...(withheld ? [`${withheld} withheld`] : []), clock(entry.time)].join(
      " · ",
    ),
    tooltip: [
      "Show what this request sent",
      ...entry.findings.map((finding) => `Withheld: ${describeFinding(finding)}`),
    ].join("\n"),
    command: ["ctxsieve.showSent", entry.session, entry.sequence],
  });
}
