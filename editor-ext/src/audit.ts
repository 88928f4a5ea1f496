/** Runs `ctxsieve audit` on the workspace's agent logs and shows its page. */

import * as fs from "node:fs/promises";
import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { run } from "./locate";
import type { Sidecar } from "./sidecar";

export async function audit(sidecar: Sidecar): Promise<void> {
  const program = sidecar.program();
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) throw new Error("Open the folder that the agent worked in.");
  const folder = folders.length > 1 ? await vscode.window.showWorkspaceFolderPick() : folders[0];
  if (!folder) return;

  const scratch = await fs.mkdtemp(path.join(os.tmpdir(), "ctxsieve-"));
  try {
    const page = path.join(scratch, "audit.html");
    await vscode.window.withProgress(
      {
        location: vscode.ProgressLocation.Notification,
        title: "Auditing agent logs",
        cancellable: true,
      },
      (_, token) => run(program, ["audit", "--html", page], { cwd: folder.uri.fsPath, token }),
    );
    const html = await fs.readFile(page, "utf8");
    const panel = vscode.window.createWebviewPanel(
      "ctxsieve.audit",
      `Audit of ${folder.name}`,
      vscode.ViewColumn.Active,
      {
        enableFindWidget: true,
        localResourceRoots: [],
      },
    );
    panel.webview.html = html;
  } finally {
    await fs.rm(scratch, { recursive: true, force: true });
  }
}
