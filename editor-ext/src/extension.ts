/** Wires the parts together. All that concerns privacy or cost is decided by the sidecar. */

import * as vscode from "vscode";
import { audit } from "./audit";
import { copyBundle } from "./bundle";
import { reason } from "./format";
import { makePublic, markPrivate, markVariable, targets } from "./marking";
import { Pages } from "./pages";
import { Rules } from "./rules";
import { Sessions } from "./sessions";
import { Sidecar } from "./sidecar";
import { pickModel, Status, toggleHints } from "./status";
import type { Row } from "./tree";
import { announce, explain } from "./trouble";
import { tick } from "./walkthrough";

type Commands = Record<string, (...args: never[]) => unknown>;

let current: Sidecar | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const sidecar = (current = new Sidecar(context));
  const rules = new Rules(context, sidecar);
  const pages = new Pages(context, sidecar, rules);
  const sessions = new Sessions(context, sidecar);
  new Status(context, sidecar, rules);

  const always: Commands = {
    explain: () => explain(sidecar.state),
    install: async () =>
      (await sidecar.settled())
        ? vscode.window.showInformationMessage("ctxsieve is already installed and running.")
        : sidecar.install(),
    restart: () => sidecar.restart(),
    showLog: () => sidecar.log.show(),
    toggleHints,
  };
  const whenRunning: Commands = {
    markPrivate: (...args) => markPrivate(sidecar, targets(...args)),
    makePublic: (...args) => makePublic(sidecar, rules, targets(...args)),
    markVariable: () => markVariable(sidecar),
    removeRule: (row: Row) => row.options.remove?.(),
    preview: (clicked) => pages.preview(targets(clicked)[0]),
    copyBundle: (...args) => copyBundle(sidecar, args.length ? targets(...args) : []),
    pickModel: () => pickModel(sidecar),
    showSent: (session, sequence) => pages.showSent(session, sequence),
    refresh: () => Promise.all([rules.refresh(), sessions.refresh()]),
    audit: () => audit(sidecar),
  };
  for (const [name, command] of Object.entries({ ...always, ...whenRunning })) {
    const guarded = async (...args: never[]) => {
      try {
        if (name in whenRunning && !(await sidecar.settled())) await explain(sidecar.state);
        else await command(...args);
      } catch (error) {
        if (!(error instanceof vscode.CancellationError))
          void vscode.window.showErrorMessage(reason(error));
      }
    };
    context.subscriptions.push(vscode.commands.registerCommand(`ctxsieve.${name}`, guarded));
  }

  context.subscriptions.push(
    sidecar.log,
    sidecar.onState((state) => void announce(context, state)),
    sidecar.onState(() => sidecar.running && tick(context, "sidecar")),
    vscode.workspace.onDidGrantWorkspaceTrust(() => sidecar.restart()),
    vscode.workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("ctxsieve.path") && sidecar.restart(),
    ),
  );
  void sidecar.restart();
}

export function deactivate(): Promise<void> | undefined {
  return current?.stop();
}
