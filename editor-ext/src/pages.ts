/** Read-only texts from the sidecar: a file as an agent would see it, and both sides of a cut. */

import * as path from "node:path";
import * as vscode from "vscode";
import { reason } from "./format";
import type { CompareParams } from "./protocol";
import type { Rules } from "./rules";
import type { Sidecar } from "./sidecar";

const PREVIEW = "ctxsieve-preview";
const CUT = "ctxsieve-cut";
const DELAY_MS = 300;

type Side = "whole" | "sent";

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
        .filter(({ uri }) => [PREVIEW, CUT].includes(uri.scheme) && wanted(uri))
        .forEach(({ uri }) => this.changed.fire(uri));
    context.subscriptions.push(
      vscode.workspace.registerTextDocumentContentProvider(PREVIEW, this),
      vscode.workspace.registerTextDocumentContentProvider(CUT, this),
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
      const [request, position, side] = JSON.parse(page.query) as [CompareParams, number, Side];
      const { comparisons } = await this.sidecar.call("ctxsieve/editor/compare", request);
      return comparisons[position]?.[side] ?? "";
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

  async showCut(request: CompareParams, position: number): Promise<void> {
    const side = (name: Side) =>
      vscode.Uri.from({
        scheme: CUT,
        path: `/${name}`,
        query: JSON.stringify([request, position, name]),
      });
    const title = `Request ${request.sequence}: before the cut ↔ sent`;
    await vscode.commands.executeCommand("vscode.diff", side("whole"), side("sent"), title);
  }

  private async redacted(file: vscode.Uri) {
    const text = (await vscode.workspace.openTextDocument(file)).getText();
    return this.sidecar.call("ctxsieve/editor/preview", {
      text,
      path: file.scheme === "file" ? file.fsPath : null,
    });
  }
}
