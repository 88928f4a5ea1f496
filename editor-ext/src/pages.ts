/** Read-only texts from the sidecar: a file as an agent would see it, and what a request sent. */

import * as path from "node:path";
import * as vscode from "vscode";
import { clock, plural, reason, tokens } from "./format";
import type { Finding, SentResult } from "./protocol";
import type { Rules } from "./rules";
import type { Sidecar } from "./sidecar";

const PREVIEW = "ctxsieve-preview";
const SENT = "ctxsieve-sent";
const DELAY_MS = 300;

export class Pages implements vscode.TextDocumentContentProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private timer?: NodeJS.Timeout;

  constructor(
    context: vscode.ExtensionContext,
    private readonly sidecar: Sidecar,
    rules: Rules,
  ) {
    const refresh = (wanted: (page: vscode.Uri) => boolean) =>
      vscode.workspace.textDocuments
        .filter(({ uri }) => [PREVIEW, SENT].includes(uri.scheme) && wanted(uri))
        .forEach(({ uri }) => this.changed.fire(uri));
    context.subscriptions.push(
      vscode.workspace.registerTextDocumentContentProvider(PREVIEW, this),
      vscode.workspace.registerTextDocumentContentProvider(SENT, this),
      rules.onChange(() => refresh(() => true)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (!["file", "untitled"].includes(document.uri.scheme)) return;
        clearTimeout(this.timer);
        this.timer = setTimeout(
          () => refresh((page) => page.query === document.uri.toString()),
          DELAY_MS,
        );
      }),
    );
  }

  async provideTextDocumentContent(page: vscode.Uri): Promise<string> {
    try {
      if (page.scheme === PREVIEW) return (await this.redacted(vscode.Uri.parse(page.query))).text;
      const [session, sequence] = JSON.parse(page.query) as [string, number];
      return describeSent(await this.sidecar.call("ctxsieve/ledger/show", { session, sequence }));
    } catch (error) {
      return reason(error); // if this threw, VS Code would go on showing the old text
    }
  }

  async preview(file?: vscode.Uri): Promise<void> {
    if (!file) throw new Error("Open or select a file.");
    await vscode.workspace.openTextDocument(file); // says so when the file is binary
    const title = `${path.basename(file.path)} ↔ as an agent sees it`;
    const page = vscode.Uri.from({
      scheme: PREVIEW,
      path: file.path.replace(/^\/+/, "/"),
      query: file.toString(),
    });
    this.changed.fire(page);
    await vscode.commands.executeCommand("vscode.diff", file, page, title);
  }

  async showSent(session: string, sequence: number): Promise<void> {
    const page = vscode.Uri.from({
      scheme: SENT,
      path: `/Request ${sequence}`,
      query: JSON.stringify([session, sequence]),
    });
    await vscode.window.showTextDocument(page);
  }

  private async redacted(file: vscode.Uri) {
    const text = (await vscode.workspace.openTextDocument(file)).getText();
    return this.sidecar.call("ctxsieve/editor/preview", {
      text,
      path: file.scheme === "file" ? file.fsPath : null,
    });
  }
}

export function describeFinding({ kind, source, count = 1 }: Finding): string {
  return `${kind}${source ? ` ${source}` : ""}${count > 1 ? ` ×${count}` : ""}`;
}

function describeSent({ entry, messages }: SentResult): string {
  const { before, after, estimated } = entry.tokens;
  const list = (title: string, items: string[]) =>
    items.length ? [`${title}: ${items.join(", ")}`] : [];
  return [
    `Request ${entry.sequence} of ${entry.session}, at ${clock(entry.time)}${entry.model ? `, to ${entry.model}` : ""}`,
    `Sent: ${tokens(after, estimated)} of ${tokens(before, estimated)} tokens`,
    ...list("Withheld", entry.findings.map(describeFinding)),
    ...list(
      "Shortened",
      entry.cuts.map((cut) => `${cut.reason} (${tokens(cut.tokens, true)} tokens)`),
    ),
    ...list("Restored in the reply", (entry.restored ?? []).map(describeFinding)),
    ...entry.alerts.map((alert) => `Alert: ${alert.message}`),
    `\n${plural(messages.length, "message")} left this machine for the first time:`,
    ...messages.map(({ role, text }) => `\n──── ${role} ────\n${text}`),
  ].join("\n");
}
