/** The agents on this machine, how well each is covered, and the view that lists them. */

import * as fs from "node:fs";
import * as vscode from "vscode";
import { ErrorCodes } from "vscode-languageclient/node";
import { clock, inert, plural, reason } from "./format";
import { coverRecord } from "./places";
import type { AgentStatus, AgentsStatus, BypassedSession } from "./protocol";
import type { Sidecar } from "./sidecar";
import { Row, Tree } from "./tree";
import { tick } from "./walkthrough";

const POLL_MS = 60_000; // an agent that bypasses ctxsieve leaves no trace but its own log
const POLL_IN_SIGHT_MS = 10_000;
const RECORD_POLL_MS = 2000; // one `stat`; a watcher needs a folder that exists
const BYPASSES_REMEMBERED = 500;
const WARNING = new vscode.ThemeColor("list.warningForeground");

type Level = AgentStatus["level"];

export const LEVELS: Record<Level, { icon: string; meaning: string }> = {
  protected: {
    icon: "shield",
    meaning: "Its requests go through ctxsieve, which withholds private text however it was read.",
  },
  guarded: {
    icon: "eye",
    meaning:
      "Its hooks deny reads of private paths, and prompts with secrets. Its requests are not filtered.",
  },
  "not covered": { icon: "unlock", meaning: "It can read and send private files." },
};

export function canImprove(agent: AgentStatus): boolean {
  return agent.level !== agent.bestLevel;
}

export class Agents {
  /** Undefined until the sidecar has answered, and when it cannot. */
  status?: AgentsStatus;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;
  private readonly tree = new Tree("ctxsieve.agents");
  private timer?: NodeJS.Timeout;
  private asked = 0;
  private shown?: string;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly sidecar: Sidecar,
  ) {
    const refresh = () => void this.refresh();
    fs.watchFile(coverRecord(), { interval: RECORD_POLL_MS, persistent: false }, refresh);
    context.subscriptions.push(
      this.tree,
      { dispose: () => fs.unwatchFile(coverRecord(), refresh) },
      { dispose: () => clearTimeout(this.timer) },
      sidecar.onState(refresh),
      vscode.extensions.onDidChange(refresh),
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.refresh()),
      this.tree.view.onDidChangeVisibility(({ visible }) => visible && this.refresh()),
    );
  }

  /** Those that the user has, or has covered in advance. */
  get present(): AgentStatus[] {
    return this.status?.agents.filter(({ found, level }) => found || level !== "not covered") ?? [];
  }

  /** This editor's own, which the sidecar cannot guess under `--user-data-dir` or a profile. */
  get settingsFiles(): string[] {
    return [vscode.Uri.joinPath(this.context.globalStorageUri, "../../settings.json").fsPath];
  }

  /** The user has chosen to leave it uncovered, and wants to hear no more of it. */
  isDeclined({ name }: AgentStatus): boolean {
    return this.context.globalState.get(`declined ${name}`, false);
  }

  async decline(agents: AgentStatus[]): Promise<void> {
    for (const { name } of agents) await this.context.globalState.update(`declined ${name}`, true);
  }

  async refresh(): Promise<void> {
    const turn = ++this.asked;
    let status: AgentsStatus | undefined, failure: string | undefined;
    try {
      if (this.sidecar.running)
        status = await this.sidecar.call("ctxsieve/agents/status", {
          settingsFiles: this.settingsFiles,
        });
    } catch (error) {
      const isOld = (error as { code?: number }).code === ErrorCodes.MethodNotFound;
      failure = isOld ? "This sidecar is too old to cover agents. Update it." : reason(error);
    }
    if (turn !== this.asked) return;
    this.pollLater();
    this.status = status;
    const answer = JSON.stringify([status, failure]);
    if (answer === this.shown) return;
    this.shown = answer;
    this.tree.show(this.present.map(agentRow), failure);
    if (this.present.some(({ level }) => level !== "not covered")) tick(this.context, "cover");
    this.changed.fire();
    await this.warnOfBypasses();
  }

  private pollLater(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(
      () => vscode.window.state.focused && void this.refresh(),
      this.tree.view.visible ? POLL_IN_SIGHT_MS : POLL_MS,
    );
  }

  /** Once for each session, also across windows that were closed. */
  private async warnOfBypasses(): Promise<void> {
    const { workspaceState } = this.context;
    const known = workspaceState.get<string[]>("bypasses", []);
    const watched = this.present.filter((it) => it.level !== "not covered" || !this.isDeclined(it));
    const news = watched.flatMap((agent) =>
      bypasses(agent)
        .map(({ session }) => ({ agent, key: `${agent.name} ${session}` }))
        .filter(({ key }) => !known.includes(key)),
    );
    if (news.length === 0) return;
    const keys = [...known, ...news.map(({ key }) => key)];
    await workspaceState.update("bypasses", keys.slice(-BYPASSES_REMEMBERED));
    if (!vscode.workspace.getConfiguration("ctxsieve").get("alerts")) return;
    const who = titles([...new Set(news.map(({ agent }) => agent))]);
    const message = `${who} ran ${plural(news.length, "session")} here without ctxsieve, so private files may have been sent.`;
    const offers = { "See What Left": "ctxsieve.audit", "Show Agents": "ctxsieve.agents.focus" };
    void vscode.window
      .showWarningMessage(inert(message), "See What Left", "Show Agents")
      .then((choice) => choice && vscode.commands.executeCommand(offers[choice]));
  }
}

function bypasses(agent: AgentStatus): BypassedSession[] {
  return agent.bypassed ?? [];
}

export function titles(agents: AgentStatus[]): string {
  return new Intl.ListFormat("en").format(agents.map(({ title }) => title));
}

/** The weakest level in a few words, since one open agent is enough for a file to leave. */
export function weakest(agents: AgentStatus[]): { level: Level; words: string } {
  for (const level of ["not covered", "guarded", "protected"] as const) {
    const those = agents.filter((agent) => agent.level === level);
    if (those.length === 0) continue;
    if (those.length === agents.length) return { level, words: level };
    const who = those.length === 1 ? titles(those) : plural(those.length, "agent");
    return { level, words: `${who} ${level}` };
  }
  return { level: "not covered", words: "no agent covered" };
}

export class AgentRow extends Row {
  constructor(
    readonly agent: AgentStatus,
    details: Row[],
  ) {
    const { icon, meaning } = LEVELS[agent.level];
    const worrying = agent.level === "not covered" || bypasses(agent).length > 0;
    super(agent.title, {
      id: `agent ${agent.name} ${agent.level}`,
      description: agent.level,
      tooltip: `${agent.title} is ${agent.level}. ${meaning}`,
      icon,
      color: worrying ? WARNING : undefined,
      children: details.length ? () => details : undefined,
      expanded: true,
    });
    const can = [canImprove(agent) && "coverable", agent.level !== "not covered" && "covered"];
    this.contextValue = can.filter(Boolean).join(" ");
  }
}

function agentRow(agent: AgentStatus): AgentRow {
  const details: Row[] = [];
  if (agent.lastTraffic != null)
    details.push(new Row(`Last traffic: ${clock(agent.lastTraffic)}`, { icon: "pulse" }));
  else if (agent.level === "protected") details.push(new Row("No traffic yet", { icon: "pulse" }));
  if (bypasses(agent).length)
    details.push(
      new Row(`${plural(bypasses(agent).length, "session")} bypassed ctxsieve`, {
        icon: "warning",
        color: WARNING,
        tooltip: `The last at ${clock(Math.max(...bypasses(agent).map(({ time }) => time)))}. Click to see what left.`,
        command: ["ctxsieve.audit"],
      }),
    );
  if (canImprove(agent))
    details.push(
      new Row(`Cover ${agent.title}...`, {
        icon: "arrow-right",
        description: `to ${agent.bestLevel}`,
        command: ["ctxsieve.cover", { agent }],
      }),
    );
  for (const note of agent.notes)
    details.push(new Row(note, { icon: "info", command: ["ctxsieve.showSteps"] }));
  return new AgentRow(agent, details);
}
