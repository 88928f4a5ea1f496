/** The sidecar's life: starting it, typed calls to it, and an honest state when it is not there. */

import * as fs from "node:fs";
import * as vscode from "vscode";
import { CloseAction, ErrorAction, LanguageClient } from "vscode-languageclient/node";
import { reason } from "./format";
import { NoPython, OwnCopy } from "./install";
import { findSidecar } from "./locate";
import { type DescribeResult, type Protocol, type SessionAlert, WIRE_VERSION } from "./protocol";

const CRASH_MEMORY_MS = 60_000; // a second crash within this time is left to the user
const RULE_EDITS = [
  "ctxsieve/privacy/register",
  "ctxsieve/privacy/unregister",
  "ctxsieve/privacy/allow",
];

type Method = {
  [M in keyof Protocol]: Protocol[M] extends { result: unknown } ? M : never;
}[keyof Protocol];

export interface State {
  name: "starting" | "installing" | "running" | "untrusted" | "missing" | "no-python" | "failed";
  detail?: string;
  /** It is about to be mended without the user. */
  quiet?: boolean;
}

/** The client's own pop-ups would only repeat, less clearly, what the state says. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

export class Sidecar {
  state: State = { name: "starting" };
  /** What the running sidecar said about itself. */
  about?: DescribeResult;
  readonly log = vscode.window.createOutputChannel("ctxsieve", { log: true });
  private readonly changed = new vscode.EventEmitter<State>();
  private readonly alerted = new vscode.EventEmitter<SessionAlert>();
  private readonly rulesEdited = new vscode.EventEmitter<Method>();
  readonly onState = this.changed.event;
  readonly onAlert = this.alerted.event;
  readonly onRulesEdited = this.rulesEdited.event;
  private readonly own: OwnCopy;
  private client?: LanguageClient;
  private queue = Promise.resolve();
  private crashed = 0;

  constructor(context: vscode.ExtensionContext) {
    this.own = new OwnCopy(context);
  }

  get running(): boolean {
    return this.state.name === "running";
  }

  async call<M extends Method>(
    method: M,
    params: Protocol[M]["params"],
  ): Promise<Protocol[M]["result"]> {
    if (!this.client || !this.running) throw new NotRunning();
    const result = await this.client.sendRequest<Protocol[M]["result"]>(method, params);
    if (RULE_EDITS.includes(method)) this.rulesEdited.fire(method);
    return result;
  }

  program(): string {
    const found = findSidecar(this.own);
    if (!found || !this.running) throw new NotRunning();
    return found.program;
  }

  /** What terminals need on their PATH to have the `ctxsieve` command. */
  get ownFolders(): string[] {
    return this.program() === this.own.program ? [this.own.bin] : [];
  }

  /** Whether it runs, once a start that is under way has ended. */
  async settled(): Promise<boolean> {
    if (this.state.name === "starting") await this.queue;
    return this.running;
  }

  restart(): Promise<void> {
    return this.inTurn(() => this.start());
  }

  async install(): Promise<void> {
    if (this.state.name === "installing" || !vscode.workspace.isTrusted) return;
    await this.inTurn(async () => {
      this.enter({ name: "installing" });
      try {
        await vscode.window.withProgress(
          {
            location: vscode.ProgressLocation.Notification,
            title: "Installing ctxsieve",
            cancellable: true,
          },
          (progress, token) =>
            this.own.install(this.log, (message) => progress.report({ message }), token),
        );
      } catch (error) {
        if (error instanceof NoPython) return this.enter({ name: "no-python" });
        if (!(error instanceof vscode.CancellationError)) {
          return this.enter({
            name: "missing",
            detail: `The installation failed: ${reason(error)}`,
          });
        }
      }
      await this.start();
    });
  }

  /** The user agreed to the own copy once, so a new version of the extension renews it unasked. */
  async upgrade(): Promise<void> {
    if (this.state.name === "missing" && this.own.outdated) await this.install();
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch(() => undefined); // it may be dead already
  }

  /** One start or installation at a time, each after the old process has gone. */
  private inTurn(step: () => Promise<void>): Promise<void> {
    this.queue = this.queue
      .then(() => this.stop())
      .then(step)
      .catch((error) => this.enter({ name: "failed", detail: reason(error) }));
    return this.queue;
  }

  private async start(): Promise<void> {
    if (!vscode.workspace.isTrusted) return this.enter({ name: "untrusted" });
    const found = findSidecar(this.own);
    if (!found) return this.enter({ name: "missing", quiet: this.own.outdated });
    if (!fs.existsSync(found.program))
      throw new Error(`ctxsieve.path names ${found.program}, which does not exist.`);

    this.enter({ name: "starting" });
    this.log.info(`Starting ${found.program}, found by ${found.by}`);
    const client = (this.client = this.connect(found.program));
    await client.start().catch((error) => {
      throw new Error(`${found.program} did not start: ${reason(error)}`);
    });
    const offered = client.initializeResult?.capabilities.experimental as
      { ctxsieve?: { wireVersion: number } } | undefined;
    if (offered?.ctxsieve?.wireVersion !== WIRE_VERSION) {
      await this.stop();
      throw new Error(
        `${found.program} does not fit this version of the extension. Update the older of the two.`,
      );
    }
    this.about = await client.sendRequest("ctxsieve/editor/describe", {});
    this.enter({ name: "running" });
  }

  private connect(program: string): LanguageClient {
    const client: LanguageClient = new QuietClient(
      "ctxsieve",
      "ctxsieve",
      { command: program, args: ["serve"] },
      {
        documentSelector: [{ scheme: "file" }, { scheme: "untitled" }],
        outputChannel: this.log,
        synchronize: { configurationSection: "ctxsieve" },
        initializationFailedHandler: () => false,
        errorHandler: {
          error: () => ({ action: ErrorAction.Continue, handled: true }),
          closed: () => {
            if (this.client === client && this.running) this.recover();
            return { action: CloseAction.DoNotRestart, handled: true };
          },
        },
        middleware: {
          provideHover: () => undefined, // VS Code shows the same text as the hint's tooltip
          // A code action's command is a method, and its one argument the params.
          executeCommand: (method, args, next): unknown =>
            RULE_EDITS.includes(method)
              ? this.call(method as Method, args[0] as never)
              : next(method, args),
        },
      },
    );
    client.onNotification("ctxsieve/session/alert", (alert: SessionAlert) =>
      this.alerted.fire(alert),
    );
    return client;
  }

  private recover(): void {
    const again = Date.now() - this.crashed < CRASH_MEMORY_MS;
    this.crashed = Date.now();
    this.enter(
      again
        ? { name: "failed", detail: "The sidecar crashed twice within a minute." }
        : { name: "starting" },
    );
    if (!again) setTimeout(() => void this.restart()); // after the client has cleaned up
  }

  private enter(state: State): void {
    this.state = state;
    if (state.detail) this.log.error(state.detail);
    void vscode.commands.executeCommand("setContext", "ctxsieve.state", state.name);
    this.changed.fire(state);
  }
}

class NotRunning extends Error {
  constructor() {
    super("ctxsieve is not running.");
  }
}
