/** Installs the wheel that the extension carries, with the system's Python or with uv. */

import { createHash } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import { executable, onPath, run } from "./locate";
import { stateFolder, WINDOWS } from "./places";

const PYTHONS = ["python3", "python", "py", "python3.14", "python3.13", "python3.12", "python3.11"];
// Debian ships Python without `ensurepip`, and such a one cannot make an environment.
const FIT = "import ensurepip, sys; sys.exit(sys.version_info < (3, 11))";
const HAS_PIP = "import pip";
// Only one of its own: the system's were found wanting, and a broken one among them stops uv.
const UV_PYTHON = ["--python", ">=3.11", "--python-preference", "only-managed"];

export class NoPython extends Error {}

/**
 * A virtual environment beside ctxsieve's state. The editor deletes an extension's own storage
 * with the extension, and agents that were set to start through this copy must outlive that.
 */
export class OwnCopy {
  readonly program: string;
  /** Holds ctxsieve alone, so that it can go on a terminal's PATH without another Python. */
  readonly bin: string;
  private readonly home = path.join(stateFolder(), "sidecar");
  private readonly wheel: string;

  constructor(context: vscode.ExtensionContext) {
    const wheels = context.asAbsolutePath(path.join("dist", "wheel"));
    this.wheel = path.join(wheels, fs.readdirSync(wheels)[0] ?? "");
    this.bin = path.join(this.home, "bin");
    this.program = path.join(this.bin, executable("ctxsieve"));
  }

  get installed(): boolean {
    return fs.existsSync(this.program) && fs.existsSync(this.receipt);
  }

  /** It came with another version of the extension. */
  get outdated(): boolean {
    return fs.existsSync(this.program) && !this.installed;
  }

  /** Each wheel's stays, so that two editors with different versions do not take turns. */
  private get receipt(): string {
    const digest = createHash("sha256").update(fs.readFileSync(this.wheel)).digest("hex");
    return path.join(this.home, `installed-${digest.slice(0, 16)}`);
  }

  /** Over the copy that is there, which keeps serving agents if the download fails. */
  async install(
    log: vscode.LogOutputChannel,
    report: (step: string) => void,
    token: vscode.CancellationToken,
  ): Promise<void> {
    const venv = path.join(this.home, "venv");
    const scripts = path.join(venv, WINDOWS ? "Scripts" : "bin");
    const python = path.join(scripts, executable("python"));
    const uv = onPath(executable("uv"));
    const options = { cwd: this.home, log, token };
    await fs.promises.mkdir(this.bin, { recursive: true });

    if (!(await passes(python, uv ? "" : HAS_PIP))) {
      report("looking for Python");
      const system = await findPython();
      if (!system && !uv) throw new NoPython();
      report("creating its environment");
      await fs.promises.rm(venv, { recursive: true, force: true });
      if (system) await run(system, ["-I", "-m", "venv", venv], options);
      else if (uv) await run(uv, ["venv", "--no-project", ...UV_PYTHON, venv], options);
    }
    report("downloading its dependencies");
    // Two builds may have one version number, hence the reinstalling.
    if (uv && !(await passes(python, HAS_PIP))) {
      const install = ["pip", "install", "--python", python, "--reinstall-package", "ctxsieve"];
      await run(uv, [...install, "--compile-bytecode", this.wheel], options);
    } else {
      const install = ["-I", "-m", "pip", "install", "--disable-pip-version-check", "--no-input"];
      // An older release with a wheel is better than a newer one that needs a compiler.
      await run(python, [...install, "--prefer-binary", this.wheel], options);
      await run(python, [...install, "--force-reinstall", "--no-deps", this.wheel], options);
    }
    // The launcher names its interpreter by an absolute path, so a copy of it works.
    await fs.promises.copyFile(path.join(scripts, executable("ctxsieve")), this.program);
    await fs.promises.writeFile(this.receipt, "");
  }
}

async function findPython(): Promise<string | undefined> {
  for (const name of PYTHONS) {
    const program = onPath(executable(name));
    if (program && (await passes(program, FIT))) return program;
  }
  return undefined;
}

/** False too for a Python that is missing, or a stub that only opens a store. */
function passes(python: string, check: string): Promise<boolean> {
  return run(python, ["-I", "-c", check]).then(
    () => true,
    () => false,
  );
}
