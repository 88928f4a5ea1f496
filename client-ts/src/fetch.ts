/** A `fetch` that takes every request to the sidecar's proxy, and nowhere else. */

import * as http from "node:http";
import { Readable } from "node:stream";
import type { Sidecar } from "./sidecar";

const SESSION_HEADER = "x-ctxsieve-session";
const WITHOUT_BODY = [204, 205, 304];
// Node's own fetch and its shared agent can be set to use an HTTP proxy, which would then see the
// request before it is redacted.
const DIRECT = new http.Agent();

export function routedFetch(sidecar: Sidecar, session?: string): typeof fetch {
  return async (input, init) => {
    const request = new Request(input, init);
    const url = new URL(request.url);
    // The SDKs fetch "data:," to see what this fetch can do. That never leaves the process.
    if (url.protocol === "data:") return fetch(request);
    const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
    const body = Buffer.from(await request.arrayBuffer());
    const headers = Object.fromEntries(request.headers);
    delete headers.host;
    if (session !== undefined) headers[SESSION_HEADER] = encodeURIComponent(session);
    // The sidecar is asked each time, so no request goes to a port that it has given up.
    const upstream = url.origin;
    const { address } = await sidecar.call("ctxsieve/proxy/listen", { upstream }, signal);
    const path = url.pathname + url.search;
    const options = { method: request.method, path, headers, signal, agent: DIRECT };
    const answer = await new Promise<http.IncomingMessage>((resolve, reject) => {
      http.request(address, options, resolve).on("error", reject).end(body);
    }).catch((error: unknown) => {
      signal?.throwIfAborted();
      throw new TypeError("fetch failed", { cause: error }); // as the SDKs expect of fetch
    });
    return asResponse(answer, signal);
  };
}

function asResponse(answer: http.IncomingMessage, signal?: AbortSignal): Response {
  const { statusCode: status = 502, statusMessage: statusText } = answer;
  const headers = new Headers();
  for (const [name, values = []] of Object.entries(answer.headersDistinct)) {
    for (const value of values) headers.append(name, value);
  }
  if (WITHOUT_BODY.includes(status)) {
    answer.resume();
    return new Response(null, { status, statusText, headers });
  }
  async function* chunks(): AsyncGenerator<Buffer> {
    try {
      yield* answer;
    } catch (error) {
      signal?.throwIfAborted();
      throw error;
    }
  }
  const body = Readable.from(chunks(), { objectMode: false }).on("close", () => answer.destroy());
  return new Response(Readable.toWeb(body) as ReadableStream, { status, statusText, headers });
}
