/** Finding the sidecar and Python, and installing the wheel that the extension carries. */

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

const WINDOWS = process.platform === "win32";
const PROGRAM = WINDOWS ? "ctxsieve.exe" : "ctxsieve";
const PYTHONS = ["python3", "python", "py", "python3.14", "python3.13", "python3.12", "python3.11"];
const RECENT_ENOUGH = "import sys; sys.exit(sys.version_info < (3, 11))";

export interface Found {
  program: string;
  by: "the ctxsieve.path setting" | "PATH" | "the extension's own copy";
}

export class NoPython extends Error {}

export function findSidecar(own: OwnCopy): Found | undefined {
  const chosen = vscode.workspace.getConfiguration("ctxsieve").get<string>("path");
  if (chosen) {
    const program = chosen.replace(/^~(?=[\\/])/, () => os.homedir());
    const base = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? os.homedir();
    return {
      program: onPath(program) ?? path.resolve(base, program),
      by: "the ctxsieve.path setting",
    };
  }
  const installed = onPath(PROGRAM);
  if (installed) return { program: installed, by: "PATH" };
  return own.installed ? { program: own.program, by: "the extension's own copy" } : undefined;
}

function onPath(name: string): string | undefined {
  // An editor started from the desktop often lacks the folder that pipx and uv install into.
  const folders = [
    ...(process.env.PATH ?? "").split(path.delimiter),
    path.join(os.homedir(), ".local", "bin"),
  ];
  return folders
    .filter((folder) => path.isAbsolute(folder)) // a relative entry would run the workspace's file
    .map((folder) => path.join(folder, name))
    .find((file) => fs.existsSync(file) && fs.statSync(file).isFile());
}

/** Runs a program with no shell. A failure's message is the last line that the program wrote. */
export function run(
  program: string,
  args: string[],
  options: { cwd?: string; log?: vscode.LogOutputChannel; token?: vscode.CancellationToken } = {},
): Promise<void> {
  const { cwd, log, token } = options;
  return new Promise((resolve, reject) => {
    const child = execFile(
      program,
      args,
      { cwd, maxBuffer: 2 ** 26, windowsHide: true },
      (error, stdout, stderr) => {
        cancelling?.dispose();
        const said = (stderr.trim() || stdout.trim()).split("\n").at(-1);
        if (token?.isCancellationRequested) reject(new vscode.CancellationError());
        else if (error) reject(new Error(said || error.message));
        else resolve();
      },
    );
    const cancelling = token?.onCancellationRequested(() => child.kill());
    for (const stream of [child.stdout, child.stderr]) {
      stream?.on("data", (text: string) => log?.info(text.trimEnd()));
    }
  });
}

/** A virtual environment in the extension's storage, holding the carried wheel. */
export class OwnCopy {
  readonly program: string;
  /** Holds ctxsieve alone, so that it can go on a terminal's PATH without another Python. */
  private readonly bin: string;
  private readonly home: string;
  private readonly wheel: string;

  constructor(context: vscode.ExtensionContext) {
    const wheels = context.asAbsolutePath(path.join("dist", "wheel"));
    this.wheel = path.join(wheels, fs.readdirSync(wheels)[0] ?? "");
    this.home = path.join(context.globalStorageUri.fsPath, "sidecar");
    this.bin = path.join(this.home, "bin");
    this.program = path.join(this.bin, PROGRAM);
  }

  get pathEntry(): string {
    return path.delimiter + this.bin;
  }

  /** False too when it came with another version of the extension. */
  get installed(): boolean {
    return fs.existsSync(this.program) && fs.existsSync(this.receipt);
  }

  private get receipt(): string {
    const digest = createHash("sha256").update(fs.readFileSync(this.wheel)).digest("hex");
    return path.join(this.home, `installed-${digest.slice(0, 16)}`);
  }

  async install(
    log: vscode.LogOutputChannel,
    report: (step: string) => void,
    token: vscode.CancellationToken,
  ): Promise<void> {
    report("looking for Python");
    const python = await findPython();
    const venv = path.join(this.home, "venv");
    const scripts = path.join(venv, WINDOWS ? "Scripts" : "bin");
    await fs.promises.rm(this.home, { recursive: true, force: true });
    await fs.promises.mkdir(this.bin, { recursive: true });
    const options = { cwd: this.home, log, token };

    report("creating its environment");
    await run(python, ["-I", "-m", "venv", venv], options);
    report("downloading its dependencies");
    const pip = ["-I", "-m", "pip", "install", "--disable-pip-version-check", "--no-input"];
    await run(path.join(scripts, "python"), [...pip, this.wheel], options);
    // The launcher names its interpreter by an absolute path, so a copy of it works.
    await fs.promises.copyFile(path.join(scripts, PROGRAM), this.program);
    await fs.promises.writeFile(this.receipt, "");
  }
}

async function findPython(): Promise<string> {
  for (const name of PYTHONS) {
    const program = onPath(WINDOWS ? `${name}.exe` : name);
    if (program === undefined) continue;
    try {
      await run(program, ["-I", "-c", RECENT_ENOUGH]);
      return program;
    } catch {
      continue; // too old, or a stub that only opens a store
    }
  }
  throw new NoPython();
}
