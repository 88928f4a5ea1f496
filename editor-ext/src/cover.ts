/** Covering agents and undoing it: the offer, the confirmation, and the steps left to the user. */

import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { type Agents, canImprove, LEVELS, titles } from "./agents";
import { inert, plural } from "./format";
import type { AgentStatus, CoverResult } from "./protocol";
import type { Sidecar } from "./sidecar";

export const STEPS = vscode.Uri.from({ scheme: "ctxsieve-agents", path: "/Covering your agents" });

type Verb = "protect" | "unprotect";

export class Cover implements vscode.TextDocumentContentProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private offered = false;

  constructor(
    context: vscode.ExtensionContext,
    private readonly sidecar: Sidecar,
    private readonly agents: Agents,
  ) {
    context.subscriptions.push(
      vscode.workspace.registerTextDocumentContentProvider(STEPS.scheme, this),
      agents.onChange(() => this.changed.fire(STEPS)),
    );
  }

  /** After something was marked private. Once in a window, and never for an agent turned down. */
  async offer(): Promise<void> {
    if (this.offered) return;
    await this.agents.refresh();
    const open = this.agents.present.filter(
      (agent) =>
        agent.level === "not covered" && canImprove(agent) && !this.agents.isDeclined(agent),
    );
    if (open.length === 0 || this.offered) return;
    this.offered = true;
    const { changes } = await this.send("protect", open, true);
    const them = open.length === 1 ? "it" : "them";
    const accept = `Cover ${open.length === 1 ? titles(open) : "Them"}`;
    const choice = await vscode.window.showWarningMessage(
      inert(
        `${titles(open)} can still read what you mark private. ` +
          `Covering ${them} changes ${plural(changes.length, "file")} of your set-up, and can be undone.`,
      ),
      accept,
      "Show Changes",
      "Don't Ask Again",
    );
    if (choice === accept) await this.apply("protect", open);
    else if (choice === "Show Changes") await this.confirm("protect", open);
    else if (choice) await this.agents.decline(open);
  }

  /** One agent, or all that were found. With none found, the user names one. */
  async cover(agent?: AgentStatus): Promise<void> {
    await this.agents.refresh();
    if (!this.agents.status) return vscode.commands.executeCommand("ctxsieve.agents.focus"); // it says why
    const open = agent ? [agent] : this.agents.present.filter(canImprove);
    const others = this.agents.status?.agents.filter(canImprove) ?? [];
    const chosen = open.length ? open : await pick(others, "Cover which agents?");
    if (chosen?.length === 0)
      void vscode.window.showInformationMessage("No agent is left to cover.");
    else if (chosen) await this.confirm("protect", chosen);
  }

  async uncover(agent?: AgentStatus): Promise<void> {
    await this.agents.refresh();
    const covered = this.agents.present.filter(({ level }) => level !== "not covered");
    const chosen = agent ? [agent] : await pick(covered, "Stop covering which agents?");
    if (chosen?.length === 0) void vscode.window.showInformationMessage("No agent is covered.");
    else if (chosen) await this.confirm("unprotect", chosen);
  }

  async showSteps(): Promise<void> {
    await vscode.window.showTextDocument(STEPS, { preview: false });
  }

  /** Plain text, so that an address can be copied from it while the user follows the steps. */
  provideTextDocumentContent(): string {
    const { present, status } = this.agents;
    const openFirst = [...present.filter(canImprove), ...present.filter((it) => !canImprove(it))];
    const sections = openFirst.map(({ title, level, notes }) =>
      [`${title}: ${level}. ${LEVELS[level].meaning}`, ...notes].map(laidOut).join("\n\n"),
    );
    if (status?.address)
      sections.push(
        wrapped(
          "The local address answers while any window of this editor is open. When you stop covering an agent, or remove the extension, it gets its provider's own address back.",
        ),
      );
    return `${sections.join("\n\n\n") || "No agent was found."}\n`;
  }

  private async confirm(verb: Verb, chosen: AgentStatus[]): Promise<void> {
    const { changes } = await this.send(verb, chosen, true);
    if (changes.length) {
      const [question, button] =
        verb === "protect" ? ["Cover", "Cover"] : ["Stop covering", "Stop Covering"];
      const detail = changes.map((change) => `${fromHome(change.path)}: ${change.summary}`);
      const options = { modal: true, detail: detail.join("\n") };
      if (
        !(await vscode.window.showInformationMessage(
          `${question} ${titles(chosen)}?`,
          options,
          button,
        ))
      )
        return;
    }
    await this.apply(verb, chosen);
  }

  private async apply(verb: Verb, chosen: AgentStatus[]): Promise<void> {
    const { agents } = await this.send(verb, chosen, false);
    await this.agents.refresh();
    const levels = agents.map(({ title, level }) => `${title} is ${level}.`);
    const covered = agents.some(({ level }) => level !== "not covered");
    const message = [
      ...levels,
      ...(covered ? ["An agent that is running now needs a restart."] : []),
    ];
    const hasSteps = verb === "protect" && agents.some(({ notes }) => notes.length);
    if (hasSteps && agents.some(canImprove)) await this.showSteps();
    // Without a button, VS Code would cut the message to one line.
    const [button, command] = hasSteps
      ? ["Show Details", "ctxsieve.showSteps"]
      : ["Show Agents", "ctxsieve.agents.focus"];
    void vscode.window
      .showInformationMessage(inert(message.join(" ")), button)
      .then((choice) => choice && vscode.commands.executeCommand(command));
  }

  private send(verb: Verb, chosen: AgentStatus[], dryRun: boolean): Promise<CoverResult> {
    const params = { agents: names(chosen), dryRun, settingsFiles: this.agents.settingsFiles };
    return this.sidecar.call(`ctxsieve/agents/${verb}`, params);
  }
}

function names(agents: AgentStatus[]): string[] {
  return agents.map(({ name }) => name);
}

/** Undefined when the user cancels, and empty when there was nothing to choose from. */
async function pick(agents: AgentStatus[], title: string): Promise<AgentStatus[] | undefined> {
  if (agents.length === 0) return [];
  const items = agents.map((agent) => ({ label: agent.title, description: agent.level, agent }));
  const chosen = await vscode.window.showQuickPick(items, { title, canPickMany: true });
  return chosen?.length ? chosen.map(({ agent }) => agent) : undefined;
}

function fromHome(file: string): string {
  const inside = path.relative(os.homedir(), file);
  return inside.startsWith("..") || path.isAbsolute(inside) ? file : path.join("~", inside);
}

/** What the user has to type stands on a line of its own. */
function laidOut(note: string): string {
  const [words = "", typed] = note.split(/ ((?:\w+: )?http:\/\/127\.0\.0\.1:\S+)$/);
  return wrapped(words) + (typed ? `\n\n    ${typed}` : "");
}

function wrapped(text: string): string {
  return text
    .replace(/(.{1,88})(?: +|$)/gm, "$1\n")
    .replace(/\n\n/g, "\n")
    .trimEnd();
}
