/** Wires the parts together. All that concerns privacy or cost is decided by the sidecar. */

import * as vscode from "vscode";
import { Activity } from "./activity";
import { type AgentRow, Agents } from "./agents";
import { Alerts } from "./alerts";
import { audit } from "./audit";
import { Badges } from "./badges";
import { copyBundle } from "./bundle";
import { Cover } from "./cover";
import { reason } from "./format";
import { makePublic, markPrivate, markVariable, targets } from "./marking";
import type { RequestId, SessionId } from "./page/messages";
import { Pages } from "./pages";
import { Panels } from "./panels";
import { Routing } from "./routing";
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
  const activity = new Activity(context, sidecar);
  const sessions = new Sessions(context, sidecar, activity);
  const panels = new Panels(context, sidecar, pages, activity, rules);
  const agents = new Agents(context, sidecar);
  const cover = new Cover(context, sidecar, agents);
  new Alerts(context, sidecar, activity);
  new Badges(context, rules);
  new Routing(context, sidecar, agents);
  new Status(context, sidecar, rules, agents);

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
    makePublic: (...args) => makePublic(sidecar, targets(...args)),
    markVariable: () => markVariable(sidecar),
    cover: (row?: AgentRow) => cover.cover(row?.agent),
    uncover: (row?: AgentRow) => cover.uncover(row?.agent),
    showSteps: () => cover.showSteps(),
    removeRule: (row: Row) => row.options.remove?.(),
    preview: (clicked) => pages.preview(targets(clicked)[0]),
    copyBundle: (...args) => copyBundle(sidecar, args.length ? targets(...args) : []),
    pickModel: () => pickModel(sidecar),
    openSession: async (session?: SessionId, request?: RequestId) =>
      panels.show(session ?? (await sessions.pick()), request),
    showOlderSessions: () => sessions.showOlder(),
    pause: (session?: SessionId) => sessions.setPaused(true, session),
    resume: (session?: SessionId) => sessions.setPaused(false, session),
    refresh: () => Promise.all([rules.refresh(), activity.refresh(), agents.refresh()]),
    audit: () => audit(sidecar),
  };
  for (const [name, command] of Object.entries({ ...always, ...whenRunning })) {
    const guarded = async (...args: never[]) => {
      try {
        if (name in whenRunning && !(await sidecar.settled())) await explain(sidecar.state);
        else await command(...args);
      } catch (error) {
        if (!(error instanceof vscode.CancellationError)) showError(error);
      }
    };
    context.subscriptions.push(vscode.commands.registerCommand(`ctxsieve.${name}`, guarded));
  }

  context.subscriptions.push(
    sidecar.log,
    rules.onMended(() => Promise.all([activity.refresh(), agents.refresh()])),
    sidecar.onRulesEdited(
      (method) => method === "ctxsieve/privacy/register" && cover.offer().catch(showError),
    ),
    sidecar.onState((state) => void announce(context, state)),
    sidecar.onState(() => sidecar.running && tick(context, "sidecar")),
    vscode.workspace.onDidGrantWorkspaceTrust(() => sidecar.restart()),
    vscode.workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("ctxsieve.path") && sidecar.restart(),
    ),
  );
  void sidecar.restart().then(() => sidecar.upgrade());
}

function showError(error: unknown): void {
  void vscode.window.showErrorMessage(reason(error));
}

export function deactivate(): Promise<void> | undefined {
  return current?.stop();
}
