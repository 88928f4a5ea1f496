/** Says when any process has written to the store, and at most once in a while. */

import * as fs from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import { reason } from "./format";
import type { Sidecar } from "./sidecar";

const THROTTLE_MS = 1500;

export class Activity {
  private readonly listeners: (() => Promise<void>)[] = [];
  private watchers: fs.FSWatcher[] = [];
  private timer?: NodeJS.Timeout;
  private busy = false;
  private due = false;

  constructor(
    context: vscode.ExtensionContext,
    private readonly sidecar: Sidecar,
  ) {
    context.subscriptions.push(
      { dispose: () => this.watchers.forEach((watcher) => watcher.close()) },
      { dispose: () => clearTimeout(this.timer) },
      sidecar.onState(() => void this.refresh()),
      sidecar.onRulesEdited(() => void this.refresh()),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.soon()),
    );
  }

  /** The listener reports its own errors. It is never called again before it has finished. */
  listen(listener: () => Promise<void>): void {
    this.listeners.push(listener);
  }

  async refresh(): Promise<void> {
    this.due = this.busy;
    if (this.busy) return;
    this.busy = true;
    await this.watch();
    await Promise.allSettled(this.listeners.map((listener) => listener()));
    this.busy = false;
    if (this.due) this.soon();
  }

  private soon(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      void this.refresh();
    }, THROTTLE_MS);
  }

  /**
   * Every sidecar writes to one database, so watching that needs no polling. A damaged one is
   * followed by a new folder beside it, hence the parent, and the asking each time.
   */
  private async watch(): Promise<void> {
    const warn = (error: unknown) =>
      this.sidecar.log.warn(`Sessions will not refresh by themselves: ${reason(error)}`);
    try {
      const about =
        this.sidecar.running && (await this.sidecar.call("ctxsieve/editor/describe", {}));
      const earlier = this.watchers;
      this.watchers = (about ? [about.store, path.dirname(about.store)] : []).map((folder) =>
        fs.watch(folder, () => this.soon()).on("error", warn),
      );
      for (const watcher of earlier) watcher.close();
    } catch (error) {
      warn(error);
    }
  }
}
