/** The one status item: tokens and cost of the file or selection, and how well agents are covered. */

import * as vscode from "vscode";
import { type Agents, canImprove, LEVELS, weakest } from "./agents";
import { STEPS } from "./cover";
import { dollars, inert, reason, tokens } from "./format";
import type { Rules } from "./rules";
import type { Sidecar } from "./sidecar";
import { trouble } from "./trouble";

const DELAY_MS = 400;
const LONGEST = 1_000_000; // characters sent to be counted; a longer text is sampled
const SAMPLES = 10;
const SHOW_AGENTS = "ctxsieve.agents.focus";
const KEPT = {
  protected: "It is kept from these agents.",
  guarded: "A guarded agent may not read it, but can still be given it as an open file.",
  "not covered": "An agent that is not covered can still read it.",
};

export class Status {
  private readonly item = vscode.window.createStatusBarItem(
    "status",
    vscode.StatusBarAlignment.Right,
    101,
  );
  private timer?: NodeJS.Timeout;
  /** Names what the item shows or is about to, so that a mere cursor move counts nothing. */
  private subject?: string;
  private defaultModel?: string;

  constructor(
    context: vscode.ExtensionContext,
    private readonly sidecar: Sidecar,
    private readonly rules: Rules,
    private readonly agents: Agents,
  ) {
    this.item.name = "ctxsieve";
    const later = () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => void this.update(), DELAY_MS);
    };
    const afresh = () => {
      this.subject = undefined;
      void this.update();
    };
    context.subscriptions.push(
      this.item,
      sidecar.onState(afresh),
      agents.onChange(afresh),
      rules.onChange(() => {
        this.defaultModel = undefined;
        afresh();
      }),
      vscode.window.onDidChangeActiveTextEditor(afresh),
      vscode.window.onDidChangeTextEditorSelection(later),
      vscode.workspace.onDidChangeTextDocument(later),
      vscode.workspace.onDidChangeConfiguration(
        (change) => change.affectsConfiguration("ctxsieve.model") && afresh(),
      ),
    );
  }

  private async update(): Promise<void> {
    const { state } = this.sidecar;
    const problem = trouble(state);
    if (problem) {
      const busy = state.name === "starting" || state.name === "installing";
      const icon = busy ? "$(loading~spin)" : "$(warning)";
      return this.show(
        `${icon} ctxsieve: ${problem.status}`,
        problem.message,
        "ctxsieve.explain",
        !busy,
      );
    }
    if (this.rules.broken)
      return this.show(
        "$(warning) ctxsieve: cannot read the rules",
        this.rules.broken,
        "ctxsieve.rules.focus",
        true,
      );
    const cover = this.cover();
    const editor = vscode.window.activeTextEditor;
    if (!editor || ["output", STEPS.scheme].includes(editor.document.uri.scheme)) {
      return this.show(`${cover.icon} ctxsieve: ${cover.words}`, cover.tooltip, SHOW_AGENTS);
    }

    const { document } = editor;
    const selected = editor.selections.filter((selection) => !selection.isEmpty);
    const subject = JSON.stringify([document.uri, document.version, selected]);
    if (subject === this.subject) return;
    this.subject = subject;
    const text = selected.length
      ? selected.map((range) => document.getText(range)).join("\n")
      : document.getText();
    try {
      const [count, rule] = await Promise.all([this.count(text), this.rules.behind(document.uri)]);
      if (subject !== this.subject) return;
      const size = `${tokens(count.tokens, count.estimated)} ${selected.length ? "selected" : "tokens"}`;
      const cost = dollars(count.cost, count.estimated || Boolean(count.estimatedFrom));
      const what = selected.length ? "The selection" : "This file";
      const priced =
        count.cost === null
          ? `${count.model} is unpriced.`
          : `${what} costs ${cost} as uncached input to ${count.model}.`;
      const withheld = `This file is private. ${KEPT[cover.level]}`;
      const [command, onClick] = cover.improvable
        ? [SHOW_AGENTS, "Click to cover your agents."]
        : ["ctxsieve.pickModel", "Click to choose the model."];
      this.show(
        `${cover.icon} ${rule ? `private · ${size}` : `${size} · ${cost}`} · ${cover.words}`,
        [rule ? withheld : priced, cover.tooltip, onClick].join("\n\n"),
        command,
        Boolean(rule) && cover.level === "not covered" && cover.improvable,
      );
    } catch (error) {
      if (subject === this.subject)
        this.show("$(warning) ctxsieve", reason(error), "ctxsieve.showLog", true);
    }
  }

  private cover() {
    const { present, status } = this.agents;
    const { level, words } = weakest(present);
    const lines = present.map((agent) => `${agent.title}: ${agent.level}`);
    return {
      level,
      icon: `$(${LEVELS[level].icon})`,
      words: status ? words : "cover unknown",
      tooltip: status ? lines.join("\n") || "No agent was found." : "See the Agents view.",
      improvable: present.some(canImprove),
    };
  }

  private async count(text: string) {
    const sample = text.length > LONGEST ? sampled(text) : text;
    this.defaultModel ??= (await this.sidecar.call("ctxsieve/editor/models", {})).default;
    const model = chosenModel() ?? this.defaultModel;
    const count = await this.sidecar.call("ctxsieve/text/count", { text: sample, model });
    if (sample === text) return count;
    const scale = text.length / sample.length;
    return {
      ...count,
      tokens: Math.round(count.tokens * scale),
      cost: count.cost && count.cost * scale,
      estimated: true,
    };
  }

  private show(text: string, tooltip: string, command: string, warn = false): void {
    const backgroundColor = warn
      ? new vscode.ThemeColor("statusBarItem.warningBackground")
      : undefined;
    Object.assign(this.item, { text, tooltip, command, backgroundColor });
    this.item.show();
  }
}

function sampled(text: string): string {
  const starts = Array.from({ length: SAMPLES }, (_, n) => Math.floor((n * text.length) / SAMPLES));
  return starts.map((start) => text.slice(start, start + LONGEST / SAMPLES)).join("");
}

export function chosenModel(): string | undefined {
  return vscode.workspace.getConfiguration("ctxsieve").get<string>("model") || undefined;
}

export async function pickModel(sidecar: Sidecar): Promise<void> {
  const known = await sidecar.call("ctxsieve/editor/models", {});
  const current = chosenModel();
  const choices = [
    { label: "Automatic", description: inert(known.default), name: undefined },
    ...known.models.map(({ name, price }) => ({
      label: inert(name),
      description: `$${+price.toFixed(3)} per million input tokens${name === current ? " · in use" : ""}`,
      name,
    })),
  ];
  const choice = await vscode.window.showQuickPick(choices, {
    title: "Price hints for which model?",
  });
  if (!choice) return;
  const settings = vscode.workspace.getConfiguration("ctxsieve");
  await settings.update("model", choice.name, whereSet(settings, "model"));
}

export async function toggleHints(): Promise<void> {
  const settings = vscode.workspace.getConfiguration("ctxsieve");
  await settings.update("hints", !settings.get("hints"), whereSet(settings, "hints"));
}

/** The user's settings, unless the workspace's would override them. */
function whereSet(
  settings: vscode.WorkspaceConfiguration,
  name: string,
): vscode.ConfigurationTarget {
  const { Global, Workspace } = vscode.ConfigurationTarget;
  return settings.inspect(name)?.workspaceValue === undefined ? Global : Workspace;
}
