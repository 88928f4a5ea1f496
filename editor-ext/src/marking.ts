/** The commands that make files and variables private, and public again. */

import * as path from "node:path";
import * as vscode from "vscode";
import { inert } from "./format";
import type { PathRule } from "./protocol";
import { isOurs, placeOf, removeRule, ruleOf } from "./rules";
import type { Sidecar } from "./sidecar";

const MOST_NAMED = 3;

interface Staying {
  file: vscode.Uri;
  rule: PathRule;
}

/** The explorer passes the clicked file and the selection, a tab its file, the palette nothing. */
export function targets(clicked?: unknown, selected?: unknown): vscode.Uri[] {
  const given = Array.isArray(selected) && selected.length ? selected : [clicked ?? activeFile()];
  return given.filter((item) => item instanceof vscode.Uri);
}

/** By its tab, since an image or a diff has no text editor of that file. */
function activeFile(): vscode.Uri | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  if (input instanceof vscode.TabInputTextDiff)
    return input.original.scheme === "file" ? input.original : input.modified;
  return (input as { uri?: vscode.Uri } | undefined)?.uri;
}

function onDisk(files: vscode.Uri[]): vscode.Uri[] {
  const saved = files.filter((file) => file.scheme === "file");
  if (saved.length === 0) throw new Error("Open or select a file that is saved on disk.");
  return saved;
}

export async function markPrivate(sidecar: Sidecar, files: vscode.Uri[]): Promise<void> {
  await sidecar.call("ctxsieve/privacy/register", {
    files: onDisk(files).map((file) => file.fsPath),
  });
}

export async function markVariable(sidecar: Sidecar): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const word = editor?.document.getWordRangeAtPosition(
    editor.selection.active,
    /\b[A-Z][A-Z0-9_]{2,}\b/,
  );
  const name = await vscode.window.showInputBox({
    title: "Keep a variable's value from agents",
    prompt: "Its name, or a glob such as ACME_*",
    value: word && editor?.document.getText(word),
    validateInput: (text) =>
      text.includes("=") ? "Give only the name, not the value." : undefined,
  });
  if (name?.trim()) await sidecar.call("ctxsieve/privacy/register", { env: [name.trim()] });
}

/** Does what it can for each file, and then says which stay private, and why. */
export async function makePublic(sidecar: Sidecar, files: vscode.Uri[]): Promise<void> {
  const staying: Staying[] = [];
  const kept = new Set<string>(); // rules that the user was asked about, and chose to keep
  let found = false;
  for (const file of onDisk(files)) {
    // Several rules can cover one file.
    let last: string | undefined;
    for (let rule; (rule = await ruleOf(sidecar, file));) {
      found = true;
      const key = JSON.stringify([rule.file, rule.pattern]);
      if (!isOurs(rule) || key === last) {
        staying.push({ file, rule });
        break;
      }
      if (kept.has(key) || !(await mayRemove(rule, file))) {
        kept.add(key);
        break;
      }
      await removeRule(sidecar, rule);
      last = key;
    }
  }
  if (!found) void vscode.window.showInformationMessage("No rule makes that private.");
  await pointTo(staying);
}

/** Asks first when the rule covers more than the file that the user chose. */
async function mayRemove(rule: PathRule, file: vscode.Uri): Promise<boolean> {
  const own = path
    .relative(path.dirname(rule.file ?? ""), file.fsPath)
    .split(path.sep)
    .join("/");
  if (rule.pattern.replace(/\\(.)/g, "$1").replace(/\/$/, "") === `/${own}`) return true;
  const detail = `${path.basename(file.fsPath)} is private by this rule. Removing it makes everything that it covers public.`;
  return Boolean(
    await vscode.window.showWarningMessage(
      `Remove the rule ${rule.pattern}?`,
      { modal: true, detail },
      "Remove Rule",
    ),
  );
}

async function pointTo(staying: Staying[]): Promise<void> {
  if (staying.length === 0) return;
  const reasons = staying.slice(0, MOST_NAMED).map(({ file, rule }) => {
    const stays = `${path.basename(file.fsPath)} stays private by the rule ${rule.pattern}`;
    return rule.file
      ? `${stays} in ${path.basename(rule.file)}.`
      : `${stays}, a default that only your own settings.toml can switch off.`;
  });
  if (staying.length > MOST_NAMED) reasons.push(`So do ${staying.length - MOST_NAMED} more.`);
  const stated = staying.find(({ rule }) => rule.file)?.rule;
  const offers = stated ? ["Open Rule"] : [];
  const choice = await vscode.window.showInformationMessage(inert(reasons.join(" ")), ...offers);
  if (choice && stated?.file)
    await vscode.window.showTextDocument(...placeOf(stated.file, stated.line));
}
