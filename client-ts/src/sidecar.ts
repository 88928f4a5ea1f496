/** The sidecar's process, and JSON-RPC over its pipes. */

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { Writable } from "node:stream";
import { pathToFileURL } from "node:url";
import * as rpc from "vscode-jsonrpc/node";
import { RequestError, SidecarError } from "./errors";
import { type Protocol, type SessionAlert, WIRE_VERSION } from "./protocol";

const EXIT_MS = 10_000;

export type Method = {
  [M in keyof Protocol]: Protocol[M] extends { result: unknown } ? M : never;
}[keyof Protocol];

export interface Launch {
  /** The project's folder. By default, the project around the current one. */
  workspace?: string;
  /** More variables for the sidecar. */
  env?: Record<string, string>;
  /** In place of `["ctxsieve", "serve"]`. */
  command?: readonly [string, ...string[]];
}

interface Initialized {
  capabilities: { experimental?: { ctxsieve?: { wireVersion: number } } };
}

export class Sidecar {
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly connection: rpc.MessageConnection;
  private readonly ready: Promise<void>;
  private readonly ended: Promise<void>;
  private failure?: string;
  private waiting = 0;

  constructor(launch: Launch, onAlert: (alert: SessionAlert) => void) {
    const [program, ...args] = launch.command ?? ["ctxsieve", "serve"];
    this.child = spawn(program, args, { env: { ...process.env, ...launch.env } });
    const { stdin, stdout, stderr } = this.child;
    let said = "";
    stderr.on("data", (data: Buffer) => (said = (said + data.toString()).slice(-500)));
    // A failed write says less than the exit that follows it, so only that is reported.
    stdin.on("error", () => undefined);
    const input = new Writable({
      write: (data: Buffer, _, done) => void stdin.write(data, () => done()),
    });
    this.connection = rpc.createMessageConnection(stdout, input);
    this.connection.onNotification("ctxsieve/session/alert", onAlert);
    this.connection.listen();
    this.child.on("error", (error) => {
      this.failure ??= `the sidecar could not be started (is ctxsieve on PATH?): ${error.message}`;
    });
    this.ended = new Promise((resolve) => {
      this.child.on("close", (status, signal) => {
        const how = signal ? `was killed by ${signal}` : `exited with status ${status}`;
        this.failure ??= `the sidecar ${how}\n${said}`.trim();
        this.connection.dispose(); // which fails all that is waiting
        resolve();
      });
    });
    this.ready = this.held(() => this.initialize(launch.workspace));
    this.ready.catch(() => undefined); // each call reports it
  }

  call<M extends Method>(
    method: M,
    params: Protocol[M]["params"],
    signal?: AbortSignal,
  ): Promise<Protocol[M]["result"]> {
    return this.held(async () => {
      await this.ready;
      return this.request(method, params, signal);
    });
  }

  /** The sidecar answers what it still can, then exits at the end of its input. */
  async close(): Promise<void> {
    this.failure ??= "the client is closed";
    this.child.stdin.end();
    const timer = setTimeout(() => this.child.kill("SIGKILL"), EXIT_MS);
    await this.held(() => this.ended);
    clearTimeout(timer);
  }

  private async initialize(workspace?: string): Promise<void> {
    const rootUri = workspace === undefined ? null : pathToFileURL(workspace).href;
    const start = { processId: process.pid, rootUri, capabilities: {} };
    const { capabilities } = await this.request<Initialized>("initialize", start);
    const version = capabilities.experimental?.ctxsieve?.wireVersion;
    if (version !== WIRE_VERSION) {
      throw new SidecarError(
        `the sidecar has wire version ${version}, this client ${WIRE_VERSION}`,
      );
    }
  }

  private async request<R>(method: string, params: object, signal?: AbortSignal): Promise<R> {
    if (this.failure) throw new SidecarError(this.failure);
    signal?.throwIfAborted();
    const source = new rpc.CancellationTokenSource();
    const cancel = () => source.cancel();
    signal?.addEventListener("abort", cancel);
    try {
      return await this.connection.sendRequest<R>(method, params, source.token);
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof rpc.ConnectionError) await this.ended; // to learn why
      if (this.failure) throw new SidecarError(this.failure);
      throw error instanceof rpc.ResponseError
        ? new RequestError(error.code, error.message)
        : error;
    } finally {
      signal?.removeEventListener("abort", cancel);
    }
  }

  /** The sidecar keeps the program alive only while something waits for it. */
  private async held<T>(work: () => Promise<T>): Promise<T> {
    const { stdin, stdout, stderr } = this.child;
    const handles = [this.child, ...([stdin, stdout, stderr] as unknown as Socket[])];
    if (this.waiting++ === 0) handles.forEach((handle) => handle.ref());
    try {
      return await work();
    } finally {
      if (--this.waiting === 0) handles.forEach((handle) => handle.unref());
    }
  }
}
