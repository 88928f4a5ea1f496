/** The live view of the agent sessions in this window's folders, whichever process serves them. */

import * as path from "node:path";
import * as vscode from "vscode";
import type { Activity } from "./activity";
import { COPIES } from "./bundle";
import { caveats, saving } from "./figures";
import { clock, dollars, inert, plural, reason, tokens } from "./format";
import type { SessionId } from "./page/messages";
import type { OverviewResult, SessionOverview } from "./protocol";
import type { Sidecar } from "./sidecar";
import { Row, Tree } from "./tree";
import { tick } from "./walkthrough";

const BATCH = 20;
const ALERTS_SHOWN = 3;
const WARNING = new vscode.ThemeColor("list.warningForeground");

class SessionRow extends Row implements SessionId {
  readonly folder: string;
  readonly session: string;

  constructor(overview: SessionOverview, severalFolders: boolean) {
    const { folder, session, title, totals, alerts, paused, line, updated } = overview;
    const open: [string, SessionId] = ["ctxsieve.openSession", { folder, session }];
    const facts = [
      paused && "paused",
      dollars(totals.spent, totals.estimated),
      severalFolders && path.basename(folder),
      clock(updated),
    ].filter(Boolean);
    super(title, {
      id: JSON.stringify([folder, session]),
      description: facts.join(" · "),
      tooltip: [title, facts.join(" · "), line, session].join("\n"),
      icon: paused ? "debug-pause" : alerts.length ? "warning" : "hubot",
      color: alerts.length ? WARNING : undefined,
      command: open,
      children: () => details(overview, open),
    });
    this.contextValue = paused ? "paused" : "pausable";
    this.folder = folder;
    this.session = session;
  }
}

export class Sessions {
  private readonly tree = new Tree("ctxsieve.sessions");
  private limit = BATCH;
  private shown?: string;
  private anySeen = false;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly sidecar: Sidecar,
    private readonly activity: Activity,
  ) {
    activity.listen(() => this.refresh());
    context.subscriptions.push(
      this.tree,
      this.tree.view.onDidChangeVisibility(() => void activity.refresh()),
    );
  }

  showOlder(): Promise<void> {
    this.limit *= 2;
    return this.refresh();
  }

  async setPaused(paused: boolean, given?: SessionId): Promise<void> {
    const chosen = given ?? (await this.pick((it) => Boolean(it.paused) !== paused));
    const method = paused ? "ctxsieve/session/pause" : "ctxsieve/session/resume";
    await this.sidecar.call(method, { folder: chosen.folder, session: chosen.session });
    await this.activity.refresh();
  }

  /** For the palette, which names no session. */
  async pick(wanted: (session: SessionOverview) => boolean = () => true): Promise<SessionId> {
    const items = (await this.list()).sessions.filter(wanted).map((session) => ({
      label: inert(session.title),
      description: `${dollars(session.totals.spent, session.totals.estimated)} · ${clock(session.updated)}`,
      session,
    }));
    if (items.length === 0) throw new Error("There is no such session in this window.");
    const chosen = await vscode.window.showQuickPick(items, { placeHolder: "Which session?" });
    if (!chosen) throw new vscode.CancellationError();
    return chosen.session;
  }

  private async list(): Promise<OverviewResult> {
    const all = await this.sidecar.call("ctxsieve/editor/sessions", { limit: this.limit });
    return { ...all, sessions: all.sessions.filter(({ session }) => session !== COPIES) };
  }

  private async refresh(): Promise<void> {
    if (!this.tree.view.visible && this.anySeen) return;
    try {
      const listed = this.sidecar.running ? await this.list() : { sessions: [], omitted: 0 };
      this.anySeen ||= listed.sessions.length > 0;
      if (this.anySeen) tick(this.context, "agent");
      const state = JSON.stringify(listed);
      if (state !== this.shown) this.tree.show(rows(listed));
      this.shown = state;
    } catch (error) {
      this.shown = undefined;
      this.tree.fail(reason(error));
    }
  }
}

function rows({ sessions, omitted }: OverviewResult): Row[] {
  const severalFolders = new Set(sessions.map(({ folder }) => folder)).size > 1;
  const older = new Row("Show older sessions", {
    id: "older",
    description: `${omitted} more`,
    icon: "ellipsis",
    command: ["ctxsieve.showOlderSessions"],
  });
  return [...sessions.map((it) => new SessionRow(it, severalFolders)), ...(omitted ? [older] : [])];
}

function details(overview: SessionOverview, command: [string, SessionId]): Row[] {
  const { line, totals, model, alerts, sideAgents } = overview;
  const { requests = 0, redactions = 0, tokensBefore = 0, tokensAfter = 0 } = totals;
  const sides = Object.keys(sideAgents).length;
  return [
    ...(line ? [new Row(line, { icon: "pulse" })] : []),
    new Row(`Spent: ${dollars(totals.spent, totals.estimated)}`, {
      icon: "credit-card",
      description: [model, ...caveats(totals)].filter(Boolean).join(" · "),
    }),
    new Row(saving(totals), {
      icon: "filter",
      tooltip: `Sent ${tokens(tokensAfter, true)} of ${tokens(tokensBefore, true)} tokens. Dollars are net of cache rewrites and recalls.`,
    }),
    new Row(plural(requests, "request"), {
      icon: "cloud-upload",
      description: sides ? "with its side agents'" : undefined,
      command,
    }),
    new Row(plural(redactions, "redaction"), { icon: "eye-closed", command }),
    ...alerts
      .slice(-ALERTS_SHOWN)
      .map(({ message }) => new Row(message, { icon: "warning", color: WARNING, command })),
    ...(alerts.length > ALERTS_SHOWN
      ? [new Row("Show all alerts", { icon: "ellipsis", command })]
      : []),
  ];
}
