/** The badge and the colour of private files and folders. */

import * as vscode from "vscode";
import type { Rules } from "./rules";

interface Git {
  getAPI(version: 1): { onDidOpenRepository: vscode.Event<unknown> };
}

/**
 * VS Code replaces a folder's badge by a dot while git has changes below it, and then only the
 * colour is left to mark it. The provider that registered last sets the colour, and git registers
 * one for each repository that it opens, so ours registers again after that.
 */
export class Badges implements vscode.FileDecorationProvider {
  readonly onDidChangeFileDecorations: vscode.Event<undefined>;
  private registration?: vscode.Disposable;

  constructor(
    context: vscode.ExtensionContext,
    private readonly rules: Rules,
  ) {
    this.onDidChangeFileDecorations = rules.onChange;
    context.subscriptions.push({ dispose: () => void this.registration?.dispose() });
    this.register();
    vscode.extensions
      .getExtension<Git>("vscode.git")
      ?.activate()
      .then((git) => {
        context.subscriptions.push(git.getAPI(1).onDidOpenRepository(() => this.register()));
        this.register();
      })
      .then(undefined, () => undefined); // git is switched off, or not installed
  }

  async provideFileDecoration(file: vscode.Uri): Promise<vscode.FileDecoration | undefined> {
    const rule = await this.rules.behind(file).catch(() => undefined); // the view has the cause
    const color = new vscode.ThemeColor("ctxsieve.private");
    return rule && { badge: "P", tooltip: `Private: ${rule.pattern}`, color };
  }

  private register(): void {
    this.registration?.dispose();
    this.registration = vscode.window.registerFileDecorationProvider(this);
  }
}
