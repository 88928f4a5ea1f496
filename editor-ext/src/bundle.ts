/** Copies files for a chat: redacted, and fitted to a budget. */

import * as vscode from "vscode";
import { inert, plural, tokens } from "./format";
import type { Sidecar } from "./sidecar";
import { chosenModel } from "./status";

/** The ledger's name for these bundles, which are no agent's session. */
export const COPIES = "copied from the editor";

export async function copyBundle(sidecar: Sidecar, chosen: vscode.Uri[]): Promise<void> {
  const folders = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri);
  const picked = chosen.length ? chosen : await pickOpenFiles();
  if (!picked) return;
  const paths = picked.length ? picked : folders;
  if (paths.length === 0) throw new Error("Open a folder first.");
  const goal = await vscode.window.showInputBox({
    title: `Bundle ${picked.length ? named(picked) : "the whole workspace"}`,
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
    files: paths.map((path) => path.fsPath),
    budget: Number(budget),
    purpose: "subtask",
    recall: false,
    metered: false,
  });
  const { whole = [], excerpted = [], outlined = [], others = 0 } = report.files ?? {};
  const shown = [...whole, ...excerpted];
  if (shown.length + outlined.length === 0) {
    throw new Error(
      others
        ? "Nothing was copied: no part of these files fits that budget."
        : "Nothing was copied: ignored, generated and private files are left out of a folder.",
    );
  }
  const messages = request.messages as { content: string | { text: string }[] }[];
  const texts = messages.flatMap(({ content }) =>
    typeof content === "string" ? content : content.map((part) => part.text),
  );
  await vscode.env.clipboard.writeText(texts.join("\n\n"));

  const unsaved = vscode.workspace.textDocuments.some(
    (open) => open.isDirty && shown.some((name) => open.uri.path.endsWith(`/${name}`)),
  );
  const left = outlined.length + others;
  const summary = [
    `Copied ${tokens(report.tokens.after, report.tokens.estimated)} tokens from ${plural(shown.length, "file")}, with ${plural(report.findings.length, "redaction")}.`,
    excerpted.length > 0 && `Only passages of ${plural(excerpted.length, "file")} are in it.`,
    left > 0 && `It outlines, names or counts ${plural(left, "other file")}.`,
    unsaved && "Unsaved edits are not in it.",
  ];
  void vscode.window.showInformationMessage(summary.filter(Boolean).join(" "));
}

function named(paths: vscode.Uri[]): string {
  const [only, ...more] = paths;
  return only && more.length === 0
    ? inert(vscode.workspace.asRelativePath(only))
    : `${paths.length} files or folders`;
}

/** None means the whole workspace, and undefined that the user gave up. */
async function pickOpenFiles(): Promise<vscode.Uri[] | undefined> {
  const inputs = vscode.window.tabGroups.all.flatMap((group) => group.tabs.map((tab) => tab.input));
  const open = inputs
    .filter((input) => input instanceof vscode.TabInputText)
    .map(({ uri }) => uri)
    .filter((uri) => uri.scheme === "file" && vscode.workspace.getWorkspaceFolder(uri));
  const files = [...new Map(open.map((uri) => [uri.fsPath, uri])).values()];
  if (files.length === 0) return [];
  const items = files.map((uri) => ({ label: inert(vscode.workspace.asRelativePath(uri)), uri }));
  const picked = await vscode.window.showQuickPick(items, {
    title: "Files to bundle",
    placeHolder: "Tick none to take what bears on your goal from the whole workspace",
    canPickMany: true,
  });
  return picked?.map(({ uri }) => uri);
}
