import { routedFetch } from "./fetch";
import type { Protocol, SessionAlert } from "./protocol";
import { type RecallTool, recallTool } from "./recall";
import { type Launch, type Method, Sidecar } from "./sidecar";

export interface Options extends Launch {
  /** By default, alerts go to `console.warn`. */
  onAlert?: (alert: SessionAlert) => void;
}

/** Starts a sidecar, which ends with `close` or with the program. */
export class Client {
  /** For an SDK: it bundles each request, restores the reply and records what was billed. */
  readonly fetch: typeof fetch;
  readonly recallTool: RecallTool;
  private readonly sidecar: Sidecar;

  constructor(options: Options = {}) {
    const warn = (alert: SessionAlert) => console.warn(`ctxsieve: ${alert.message}`);
    this.sidecar = new Sidecar(options, options.onAlert ?? warn);
    this.fetch = routedFetch(this.sidecar);
    this.recallTool = recallTool(this.sidecar);
  }

  /** `fetch` tells conversations apart by how they begin. This one serves one, by name. */
  fetchFor(session: string): typeof fetch {
    return routedFetch(this.sidecar, session);
  }

  /** Any method of the protocol. Aborting the signal cancels the request. */
  call<M extends Method>(
    method: M,
    params: Protocol[M]["params"],
    signal?: AbortSignal,
  ): Promise<Protocol[M]["result"]> {
    return this.sidecar.call(method, params, signal);
  }

  close(): Promise<void> {
    return this.sidecar.close();
  }
}
