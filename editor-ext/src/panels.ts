/** The editor tabs of session pages. It feeds them; `page/` draws them. */

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Activity } from "./activity";
import { reason } from "./format";
import type { FromPage, RequestId, SessionId, ToPage } from "./page/messages";
import type { Pages } from "./pages";
import type { TimelineRequest } from "./protocol";
import type { Rules } from "./rules";
import type { Sidecar } from "./sidecar";

const TAB_WIDTH = 36; // characters
const OVERLAP_SECONDS = 30; // a request is dated before it is stored
const LONGEST_REPLY_SECONDS = 1800; // until then, its usage may yet replace the estimate

export class Panels {
  private readonly open = new Map<string, Panel>();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly sidecar: Sidecar,
    private readonly pages: Pages,
    activity: Activity,
    rules: Rules,
  ) {
    const each = (act: (panel: Panel) => Promise<void>) =>
      Promise.all([...this.open.values()].map(act)).then(() => undefined);
    activity.listen(() => each((panel) => panel.refresh()));
    // What is on show may have become private.
    context.subscriptions.push(rules.onChange(() => each((panel) => panel.reload())));
  }

  async show({ folder, session }: SessionId, request?: RequestId): Promise<void> {
    const key = JSON.stringify([folder, session]);
    let panel = this.open.get(key);
    if (!panel) {
      panel = new Panel(this.context.extensionUri, this.sidecar, this.pages, { folder, session });
      panel.view.onDidDispose(() => this.open.delete(key));
      this.open.set(key, panel);
    }
    panel.view.reveal();
    await panel.choose(request);
  }
}

class Panel {
  readonly view: vscode.WebviewPanel;
  private requests: TimelineRequest[] = [];
  private chosen?: RequestId;
  private started?: number;
  private ready = false;
  private closed = false;
  private queue = Promise.resolve();

  constructor(
    extension: vscode.Uri,
    private readonly sidecar: Sidecar,
    private readonly pages: Pages,
    private readonly id: SessionId,
  ) {
    const dist = vscode.Uri.joinPath(extension, "dist");
    this.view = vscode.window.createWebviewPanel(
      "ctxsieve.session",
      "Session",
      vscode.ViewColumn.Active,
      {
        enableScripts: true,
        enableFindWidget: true,
        retainContextWhenHidden: true,
        localResourceRoots: [dist],
      },
    );
    this.view.webview.html = frame(this.view.webview, dist);
    this.view.webview.onDidReceiveMessage((message: FromPage) => this.receive(message));
    this.view.onDidChangeViewState(() => this.refresh());
    this.view.onDidDispose(() => (this.closed = true));
  }

  refresh(): Promise<void> {
    return this.inTurn(async () => {
      if (!this.view.visible) return;
      const row = () => JSON.stringify(this.requests.find((it) => this.isChosen(it)));
      const before = row();
      await this.sendTimeline();
      if (row() !== before) await this.sendChosen(); // its usage has come
    });
  }

  reload(): Promise<void> {
    return this.inTurn(async () => {
      this.requests = [];
      await this.sendTimeline();
      await this.sendChosen();
    });
  }

  choose(request?: RequestId): Promise<void> {
    this.chosen = request;
    return this.inTurn(() => this.sendChosen());
  }

  private async receive(message: FromPage): Promise<void> {
    if (message.type === "ready") {
      this.ready = true;
      await this.reload();
    } else if (message.type === "choose") await this.choose(message.request);
    else if (message.type === "diff") {
      const { session, sequence } = message.request;
      await this.pages.showCut({ folder: this.id.folder, session, sequence }, message.position);
    } else {
      const command = message.paused ? "ctxsieve.pause" : "ctxsieve.resume";
      await vscode.commands.executeCommand(command, this.id);
      await this.refresh();
    }
  }

  private isChosen({ session, sequence }: RequestId): boolean {
    return session === this.chosen?.session && sequence === this.chosen.sequence;
  }

  /** In order, so that an older answer never replaces a newer one. */
  private inTurn(step: () => Promise<void>): Promise<void> {
    return (this.queue = this.queue
      .then(() => (this.ready && !this.closed ? step() : undefined))
      .catch((error) => this.post({ type: "error", message: reason(error) })));
  }

  private async sendTimeline(): Promise<void> {
    const newest = this.requests.at(-1)?.time ?? 0;
    const waiting = this.requests.find(
      ({ estimated, time }) => estimated && time > newest - LONGEST_REPLY_SECONDS,
    );
    const since = Math.max((waiting?.time ?? newest) - OVERLAP_SECONDS, 0);
    const timeline = await this.sidecar.call("ctxsieve/editor/timeline", { ...this.id, since });
    this.requests = [...this.requests.filter(({ time }) => time < since), ...timeline.requests];
    const { title, started } = timeline.overview;
    if (since && started !== this.started) {
      this.requests = []; // it was forgotten, and has begun again
      return this.sendTimeline();
    }
    this.started = started;
    this.post({ type: "timeline", timeline: { ...timeline, requests: this.requests } });
    if (!this.closed)
      this.view.title = title.length > TAB_WIDTH ? `${title.slice(0, TAB_WIDTH - 1)}…` : title;
  }

  private async sendChosen(): Promise<void> {
    const request = this.chosen;
    if (!request) return this.post({ type: "request" });
    const { session, sequence } = request;
    const params = { folder: this.id.folder, session, sequence };
    const compared = await this.sidecar.call("ctxsieve/editor/compare", params);
    if (request === this.chosen) this.post({ type: "request", shown: { ...request, compared } });
  }

  private post(message: ToPage): void {
    if (!this.closed) void this.view.webview.postMessage(message);
  }
}

/** It holds no text of the session, which arrives in messages and is only ever set as text. */
function frame(webview: vscode.Webview, dist: vscode.Uri): string {
  const nonce = randomUUID();
  const address = (name: string) =>
    webview.asWebviewUri(vscode.Uri.joinPath(dist, name)).toString();
  const policy = `default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'`;
  return `<!DOCTYPE html><html lang="${vscode.env.language}"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <link rel="stylesheet" href="${address("page.css")}"></head>
    <body><main></main><script nonce="${nonce}" src="${address("page.js")}"></script></body></html>`;
}
