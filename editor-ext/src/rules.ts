/** The privacy rules: a badge on each private file, and the view that lists them all. */

import * as path from "node:path";
import * as vscode from "vscode";
import { reason } from "./format";
import type { PathRule, Rules as RuleList, VariableRule } from "./protocol";
import type { Sidecar } from "./sidecar";
import { Row, Tree } from "./tree";

const DELAY_MS = 200;
const OWN_FILES = [".ctxsieveignore", ".ctxsieve.toml", "settings.toml"];

export class Rules implements vscode.FileDecorationProvider {
  /** Why the rules cannot be read, when they cannot. */
  broken?: string;
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onChange = this.changed.event;
  readonly onDidChangeFileDecorations = this.changed.event;
  private readonly tree = new Tree("ctxsieve.rules");
  private watcher?: vscode.FileSystemWatcher;
  private timer?: NodeJS.Timeout;

  constructor(
    context: vscode.ExtensionContext,
    private readonly sidecar: Sidecar,
  ) {
    context.subscriptions.push(
      this.tree,
      { dispose: () => void this.watcher?.dispose() },
      vscode.window.registerFileDecorationProvider(this),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.soon()),
      // The user's own settings lie outside the workspace, where nothing watches them.
      vscode.workspace.onDidSaveTextDocument(
        ({ fileName }) => fileName.endsWith(".toml") && this.soon(),
      ),
      sidecar.onRulesEdited(() => this.soon()),
      sidecar.onState(() => {
        this.watch();
        void this.refresh();
      }),
    );
  }

  /** The rule that makes a file private. With no sidecar to vouch for one, there is none. */
  async behind(file: vscode.Uri): Promise<PathRule | undefined> {
    if (file.scheme !== "file" || !this.sidecar.running || this.broken) return undefined;
    return (
      (await this.sidecar.call("ctxsieve/privacy/explain", { path: file.fsPath })).rule ?? undefined
    );
  }

  async provideFileDecoration(file: vscode.Uri): Promise<vscode.FileDecoration | undefined> {
    const rule = await this.behind(file).catch(() => undefined); // `refresh` reports the cause
    return (
      rule && {
        badge: "P",
        tooltip: `Private: ${rule.pattern}`,
        color: new vscode.ThemeColor("ctxsieve.private"),
      }
    );
  }

  async refresh(): Promise<void> {
    try {
      this.tree.show(
        this.sidecar.running
          ? rows(this.sidecar, await this.sidecar.call("ctxsieve/privacy/list", {}))
          : [],
      );
      this.broken = undefined;
    } catch (error) {
      this.broken = reason(error);
      this.tree.fail(`Requests through ctxsieve fail until this is fixed: ${this.broken}`);
    }
    this.changed.fire(undefined);
  }

  private soon(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.refresh(), DELAY_MS);
  }

  private watch(): void {
    if (this.watcher || !this.sidecar.about) return;
    const watcher = (this.watcher = vscode.workspace.createFileSystemWatcher(
      this.sidecar.about.ruleFiles,
    ));
    for (const event of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete])
      event(() => this.soon());
  }
}

function rows(sidecar: Sidecar, { paths, env, allowed, alerts }: RuleList): Row[] {
  const group = (label: string, children: Row[], expanded = true) =>
    children.length
      ? [
          new Row(label, {
            id: label,
            description: String(children.length),
            children: () => children,
            expanded,
          }),
        ]
      : [];
  const warning = new vscode.ThemeColor("list.warningForeground");
  const allowedRow = (hash: string) =>
    new Row(hash, {
      icon: "eye",
      remove: () => sidecar.call("ctxsieve/privacy/allow", { hash, allowed: false }),
    });
  const pathRow = (rule: PathRule) =>
    ruleRow(
      sidecar,
      rule,
      "lock",
      rule.content
        ? "Its text is withheld wherever it appears."
        : "Withheld when it is read by its path.",
    );
  const variableRow = (rule: VariableRule) =>
    ruleRow(
      sidecar,
      rule,
      "symbol-variable",
      `Values are known for: ${rule.names.join(", ") || "none"}`,
    );
  return [
    ...alerts.map((alert) => new Row(alert.message, { icon: "warning", color: warning })),
    ...group("Private paths", paths.filter((rule) => rule.file).map(pathRow)),
    ...group("Private variables", env.filter((rule) => rule.file).map(variableRow)),
    ...group("Allowed findings", allowed.map(allowedRow)),
    ...group(
      "Defaults",
      [
        ...paths.filter((rule) => !rule.file).map(pathRow),
        ...env.filter((rule) => !rule.file).map(variableRow),
      ],
      false,
    ),
  ];
}

function ruleRow(
  sidecar: Sidecar,
  rule: PathRule | VariableRule,
  icon: string,
  tooltip: string,
): Row {
  return new Row(rule.pattern, {
    icon,
    tooltip,
    description: rule.file ? vscode.workspace.asRelativePath(rule.file) : undefined,
    command: rule.file
      ? ["vscode.open", ...placeOf(rule.file, "line" in rule ? rule.line : null)]
      : undefined,
    remove: isOurs(rule) ? () => removeRule(sidecar, rule) : undefined,
  });
}

export function placeOf(
  file: string,
  line: number | null,
): [vscode.Uri, vscode.TextDocumentShowOptions] {
  const start = new vscode.Position((line ?? 1) - 1, 0);
  return [vscode.Uri.file(file), { selection: new vscode.Range(start, start) }];
}

/** Other tools' ignore files are not ours to edit. */
export function isOurs(rule: PathRule | VariableRule): boolean {
  return OWN_FILES.includes(path.basename(rule.file ?? ""));
}

export function removeRule(sidecar: Sidecar, rule: PathRule | VariableRule): Promise<unknown> {
  return sidecar.call("ctxsieve/privacy/unregister", {
    ["names" in rule ? "env" : "paths"]: [rule.pattern],
    source: rule.file,
  });
}
