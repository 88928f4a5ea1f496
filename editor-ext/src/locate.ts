/** Finding programs, the sidecar among them, and running them. */

import { execFile } from "node:child_process";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { WINDOWS } from "./places";

export function executable(name: string): string {
  return WINDOWS ? `${name}.exe` : name;
}

export interface Found {
  program: string;
  by: "the ctxsieve.path setting" | "PATH" | "the extension's own copy";
}

export function findSidecar(own: { program: string; installed: boolean }): Found | undefined {
  const chosen = vscode.workspace.getConfiguration("ctxsieve").get<string>("path");
  if (chosen) {
    const program = chosen.replace(/^~(?=[\\/])/, () => os.homedir());
    const base = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? os.homedir();
    return {
      program: onPath(program) ?? path.resolve(base, program),
      by: "the ctxsieve.path setting",
    };
  }
  const installed = onPath(executable("ctxsieve"));
  if (installed) return { program: installed, by: "PATH" };
  return own.installed ? { program: own.program, by: "the extension's own copy" } : undefined;
}

export function onPath(name: string): string | undefined {
  // An editor started from the desktop often lacks the folders that pipx, uv and Homebrew install into.
  const folders = [
    ...(process.env.PATH ?? "").split(path.delimiter),
    path.join(os.homedir(), ".local", "bin"),
    path.join(os.homedir(), ".cargo", "bin"),
    ...(process.platform === "darwin" ? ["/opt/homebrew/bin", "/usr/local/bin"] : []),
  ];
  return folders
    .filter((folder) => path.isAbsolute(folder)) // a relative entry would run the workspace's file
    .map((folder) => path.join(folder, name))
    .find((file) => fs.existsSync(file) && fs.statSync(file).isFile());
}

/** Runs a program with no shell, for its output. A failure's message is its last error, or last line. */
export function run(
  program: string,
  args: string[],
  options: { cwd?: string; log?: vscode.LogOutputChannel; token?: vscode.CancellationToken } = {},
): Promise<string> {
  const { cwd, log, token } = options;
  return new Promise((resolve, reject) => {
    const child = execFile(
      program,
      args,
      { cwd, maxBuffer: 2 ** 26, windowsHide: true },
      (error, stdout, stderr) => {
        cancelling?.dispose();
        const lines = (stderr.trim() || stdout.trim()).split("\n");
        const said = lines.filter((line) => /^error:/i.test(line)).at(-1) ?? lines.at(-1);
        if (token?.isCancellationRequested) reject(new vscode.CancellationError());
        else if (error) reject(new Error(said || error.message));
        else resolve(stdout);
      },
    );
    const cancelling = token?.onCancellationRequested(() => child.kill());
    for (const stream of [child.stdout, child.stderr]) {
      stream?.on("data", (text: string) => log?.info(text.trimEnd()));
    }
  });
}
