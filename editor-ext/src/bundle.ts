/** Copies files for a chat: redacted, and fitted to a budget. */

import * as vscode from "vscode";
import { inert, plural, tokens } from "./format";
import type { Sidecar } from "./sidecar";
import { chosenModel } from "./status";

/** The ledger's name for these bundles, which are no agent's session. */
export const COPIES = "copied from the editor";
const MOST_FILES = 500;

export async function copyBundle(sidecar: Sidecar, chosen: vscode.Uri[]): Promise<void> {
  const files = chosen.length
    ? (await Promise.all(chosen.map(filesUnder))).flat()
    : await pickOpenFiles();
  if (!files) return;
  if (files.length === 0) throw new Error("Open some files, or select them in the explorer.");
  if (files.length > MOST_FILES) throw new Error(`Choose at most ${MOST_FILES} files.`);
  const goal = await vscode.window.showInputBox({
    title: `Bundle ${plural(files.length, "file")}`,
    prompt: "What is the goal? It decides what stays when not everything fits",
    validateInput: (text) => (text.trim() ? undefined : "State a goal."),
  });
  if (!goal) return;
  const budget = await vscode.window.showInputBox({
    title: "Budget in tokens",
    value: "16000",
    validateInput: (text) => (/^[1-9]\d{0,8}$/.test(text) ? undefined : "Give a whole number."),
  });
  if (!budget) return;

  const { request, report } = await sidecar.call("ctxsieve/context/bundle", {
    session: COPIES,
    format: "openai-chat",
    request: { model: chosenModel(), messages: [{ role: "user", content: goal }] },
    files: files.map((file) => file.fsPath),
    budget: Number(budget),
    purpose: "subtask",
  });
  const messages = request.messages as { content: string | { text: string }[] }[];
  const texts = messages.flatMap(({ content }) =>
    typeof content === "string" ? content : content.map((part) => part.text),
  );
  await vscode.env.clipboard.writeText(texts.join("\n\n"));

  const unsaved = vscode.workspace.textDocuments.some(
    (open) => open.isDirty && files.some((file) => file.fsPath === open.uri.fsPath),
  );
  const summary = [
    `Copied ${tokens(report.tokens.after, report.tokens.estimated)} tokens from ${plural(files.length, "file")}, with ${plural(report.findings.length, "redaction")}.`,
    report.budget?.met === false && "That is over the budget.",
    unsaved && "Unsaved edits are not in it.",
  ];
  void vscode.window.showInformationMessage(summary.filter(Boolean).join(" "));
}

async function filesUnder(uri: vscode.Uri): Promise<vscode.Uri[]> {
  const { type } = await vscode.workspace.fs.stat(uri);
  if (!(type & vscode.FileType.Directory)) return [uri];
  return vscode.workspace.findFiles(
    new vscode.RelativePattern(uri, "**"),
    undefined,
    MOST_FILES + 1,
  );
}

async function pickOpenFiles(): Promise<vscode.Uri[] | undefined> {
  const inputs = vscode.window.tabGroups.all.flatMap((group) => group.tabs.map((tab) => tab.input));
  const open = inputs
    .filter((input) => input instanceof vscode.TabInputText)
    .map(({ uri }) => uri)
    .filter((uri) => uri.scheme === "file" && vscode.workspace.getWorkspaceFolder(uri));
  const files = [...new Map(open.map((uri) => [uri.fsPath, uri])).values()];
  if (files.length < 2) return files;
  const items = files.map((uri) => ({
    label: inert(vscode.workspace.asRelativePath(uri)),
    picked: true,
    uri,
  }));
  return (
    await vscode.window.showQuickPick(items, { title: "Files to bundle", canPickMany: true })
  )?.map(({ uri }) => uri);
}
