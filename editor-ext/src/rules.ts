/** The privacy rules as they stand, and the view that lists them. */

import * as path from "node:path";
import * as vscode from "vscode";
import { inert, plural, reason } from "./format";
import type { PathRule, Rules as RuleList, VariableRule } from "./protocol";
import type { Sidecar } from "./sidecar";
import { Row, Tree } from "./tree";

const DELAY_MS = 200;
const FILES_DELAY_MS = 3000;
const WARNING = new vscode.ThemeColor("list.warningForeground");
const OWN_FILES = [".ctxsieveignore", ".ctxsieve.toml", "settings.toml"];

export class Rules {
  /** Why the rules cannot be read, when they cannot. */
  broken?: string;
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onChange = this.changed.event;
  private readonly mended = new vscode.EventEmitter<void>();
  /** Other views fail too while the rules are broken. */
  readonly onMended = this.mended.event;
  private readonly tree = new Tree("ctxsieve.rules");
  private watcher?: vscode.FileSystemWatcher;
  private timer?: NodeJS.Timeout;
  private filesTimer?: NodeJS.Timeout;
  private anyStated = false;
  private anyUnmatched = false;
  private shown?: string;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly sidecar: Sidecar,
  ) {
    const files = vscode.workspace.createFileSystemWatcher("**", false, true, false);
    context.subscriptions.push(
      this.tree,
      files,
      files.onDidDelete(() => this.anyStated && this.recheck()),
      files.onDidCreate(() => this.anyUnmatched && this.recheck()),
      { dispose: () => void this.watcher?.dispose() },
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
    return ruleOf(this.sidecar, file);
  }

  async refresh(): Promise<void> {
    try {
      const listed = this.sidecar.running
        ? await this.sidecar.call("ctxsieve/privacy/list", {})
        : undefined;
      this.tree.show(listed ? rows(this.sidecar, listed) : []);
      this.shown = JSON.stringify(listed);
      if (listed) this.flag(listed.paths);
      if (this.broken) this.mended.fire();
      this.broken = undefined;
    } catch (error) {
      this.broken = reason(error);
      this.tree.fail(`Requests through ctxsieve fail until this is fixed: ${this.broken}`);
    }
    this.changed.fire(undefined);
  }

  /** A rule that has lost its file speaks up once: the file may now be public under a new name. */
  private flag(rules: PathRule[]): void {
    const key = (rule: PathRule) => JSON.stringify([rule.file, rule.pattern]);
    const unmatched = rules.filter((rule) => rule.unmatched);
    const known = this.context.workspaceState.get<string[]>("unmatched", []);
    const [lost, ...more] = unmatched.filter((rule) => !known.includes(key(rule)));
    void this.context.workspaceState.update("unmatched", unmatched.map(key));
    this.anyStated = rules.some((rule) => rule.file);
    this.anyUnmatched = unmatched.length > 0;
    const tooltip = `${plural(unmatched.length, "rule")} without a file`;
    this.tree.view.badge = this.anyUnmatched ? { value: unmatched.length, tooltip } : undefined;
    if (!lost) return;
    const which = more.length
      ? `${lost.pattern} and ${more.length} more match`
      : `${lost.pattern} matches`;
    const message = `The privacy rule ${which} nothing. If a private file was moved outside the editor, mark it again.`;
    void vscode.window
      .showWarningMessage(inert(message), "Show Rules")
      .then((choice) => choice && vscode.commands.executeCommand("ctxsieve.rules.focus"));
  }

  private soon(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.refresh(), DELAY_MS);
  }

  /** Files come and go by the thousand in a build, so this waits longer, and redraws only for news. */
  private recheck(): void {
    this.filesTimer ??= setTimeout(() => {
      this.filesTimer = undefined;
      this.sidecar.call("ctxsieve/privacy/list", {}).then(
        (listed) => JSON.stringify(listed) !== this.shown && this.soon(),
        () => undefined, // `refresh` reports the cause
      );
    }, FILES_DELAY_MS);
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

function rows(sidecar: Sidecar, { paths, env, allowed, notes, alerts }: RuleList): Row[] {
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
  const allowedRow = (hash: string) =>
    new Row(notes?.[hash] ?? hash, {
      icon: "eye",
      description: notes?.[hash] && hash,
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
    ...alerts
      .filter(({ code }) => code !== "unmatched-rule")
      .map((alert) => new Row(alert.message, { icon: "warning", color: WARNING })),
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
  const where = rule.file ? vscode.workspace.asRelativePath(rule.file) : undefined;
  const unmatched = {
    icon: "warning",
    color: WARNING,
    description: "matches nothing",
    tooltip: `Nothing has this name. If its file has moved, mark that again.\nStated in ${where}`,
  };
  return new Row(rule.pattern, {
    ...("unmatched" in rule && rule.unmatched ? unmatched : { icon, tooltip, description: where }),
    command: rule.file
      ? ["vscode.open", ...placeOf(rule.file, "line" in rule ? rule.line : null)]
      : undefined,
    remove: isOurs(rule) ? () => removeRule(sidecar, rule) : undefined,
  });
}

/** Throws when the rules cannot be read. */
export async function ruleOf(sidecar: Sidecar, file: vscode.Uri): Promise<PathRule | undefined> {
  return (await sidecar.call("ctxsieve/privacy/explain", { path: file.fsPath })).rule ?? undefined;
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
