/** What agents in this window need of it: the terminals' PATH, the stable address, and recall. */

import { type ChildProcess, spawn } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import type { Agents } from "./agents";
import { reason } from "./format";
import { servingRecord } from "./places";
import { isRemoved, retireAddress } from "./removal";
import type { Sidecar } from "./sidecar";

const RETRY_MS = [1000, 5000, 30_000]; // the last one repeats
const STEADY_MS = 60_000; // a process that lived this long did not fail to start

/** VS Code 1.101 and later have this, and the extension runs on earlier ones too. */
interface McpApi {
  lm?: { registerMcpServerDefinitionProvider?(id: string, provider: object): vscode.Disposable };
  McpStdioServerDefinition: new (label: string, command: string, args: string[]) => object;
}

export class Routing {
  /** The sidecar and the folders that the address is served for. Unset while no agent uses it. */
  private wanted?: { program: string; folders: string[] };
  private readonly changed = new vscode.EventEmitter<void>();
  private child?: ChildProcess;
  private retry?: NodeJS.Timeout;
  private failures = 0;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly sidecar: Sidecar,
    private readonly agents: Agents,
  ) {
    context.subscriptions.push(
      { dispose: () => this.close() },
      agents.onChange(() => this.update()),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.update()),
    );
    const api = vscode as unknown as McpApi;
    const provider = api.lm?.registerMcpServerDefinitionProvider?.("ctxsieve.recall", {
      onDidChangeMcpServerDefinitions: this.changed.event,
      provideMcpServerDefinitions: () => this.recallServers(api),
    });
    if (provider) context.subscriptions.push(provider);
  }

  /** While the sidecar is down all stays as it is, so that no agent loses its cover or its address. */
  private update(): void {
    const { status } = this.agents;
    if (!status || !this.sidecar.running) return;
    this.setPath(status.launchers);
    const onDisk = vscode.workspace.workspaceFolders?.filter(({ uri }) => uri.scheme === "file");
    const folders = onDisk?.map(({ uri }) => uri.fsPath) ?? [];
    const wanted = status.address ? { program: this.sidecar.program(), folders } : undefined;
    if (JSON.stringify(wanted) === JSON.stringify(this.wanted)) return;
    this.wanted = wanted;
    this.failures = 0;
    this.serve();
    this.changed.fire();
  }

  /** Also before any launcher exists, so that terminals which are open by then have them. */
  private setPath(launchers: string): void {
    const folders = [launchers, ...this.sidecar.ownFolders].map((it) => it + path.delimiter);
    const terminals = this.context.environmentVariableCollection;
    terminals.description = "Starts the agents that you have covered through ctxsieve";
    // Again after the shell's start-up files, which may put an agent's own folder first.
    const options = { applyAtProcessCreation: true, applyAtShellIntegration: true };
    terminals.prepend("PATH", folders.join(""), options);
  }

  /** The process waits its turn while another window serves, and ends when its stdin closes. */
  private serve(): void {
    this.stop();
    if (!this.wanted) return;
    const { program, folders } = this.wanted;
    const { log } = this.sidecar;
    fs.writeFile(servingRecord(), program, (error) => error && log.warn(reason(error)));
    const child = spawn(program, ["address", "--serve", ...folders], { windowsHide: true });
    const started = Date.now();
    this.child = child;
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (text: Buffer) => log.info(`address: ${text.toString().trimEnd()}`));
    child.on("error", (error) => log.error(`address: ${reason(error)}`));
    child.on("close", () => {
      if (this.child !== child) return;
      if (Date.now() - started > STEADY_MS) this.failures = 0;
      this.retry = setTimeout(() => this.serve(), RETRY_MS[this.failures] ?? RETRY_MS.at(-1));
      if (++this.failures === RETRY_MS.length) void this.complain();
    });
  }

  private async complain(): Promise<void> {
    const message = `ctxsieve cannot serve ${this.agents.status?.address ?? "its address"}, so the agents that use it cannot reach their models.`;
    if (await vscode.window.showErrorMessage(message, "Show Log")) this.sidecar.log.show();
  }

  /** Waiting for the uninstall script would leave agents without an answer until it runs. */
  private close(): void {
    this.stop();
    const { extension, extensionPath, globalStorageUri } = this.context;
    const userFolder = path.join(globalStorageUri.fsPath, "..", "..");
    if (isRemoved(extension.id, extensionPath, userFolder)) retireAddress();
  }

  private stop(): void {
    clearTimeout(this.retry);
    this.child?.stdin?.end();
    this.child = undefined;
  }

  /** Only beside the address: any other agent would pay for the tools and have nothing to recall. */
  private recallServers(api: McpApi): object[] {
    if (!this.wanted) return [];
    const { program, folders } = this.wanted;
    return folders.map((folder, index) => {
      const label = index ? `ctxsieve (${path.basename(folder)})` : "ctxsieve";
      return new api.McpStdioServerDefinition(label, program, ["mcp", "--workspace", folder]);
    });
  }
}
