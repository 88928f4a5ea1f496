// A small coding agent behind ctxsieve, which must be on PATH. It asks before each command.
//
//   npm ci && npm run build
//   OPENAI_API_KEY=... node dist/harness.js MODEL "Fix the failing test"

import { spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import OpenAI from "openai";
import { createMessageConnection, ResponseError } from "vscode-jsonrpc/node";

type Request = OpenAI.ChatCompletionCreateParamsNonStreaming;
type Restored = { reply: OpenAI.ChatCompletion; refusals: { callId: string; reason: string }[] };

const MODEL_MISTAKES = [-32602, 1002]; // invalid params, no such handle
const [text, integer] = [{ type: "string" }, { type: "integer" }];

function tool(name: string, description: string, properties: object): OpenAI.ChatCompletionTool {
  const parameters = { type: "object", properties, required: Object.keys(properties).slice(0, 1) };
  return { type: "function", function: { name, description, parameters } };
}

const tools = [
  tool("bash", "Run a shell command in the project.", { command: text }),
  tool("ctxsieve_recall", 'Get the text behind a "recall HANDLE" marker, or some of its lines.', {
    handle: text,
    start: integer,
    end: integer,
    pattern: text,
  }),
];

const sidecar = spawn("ctxsieve", ["serve"], { stdio: ["pipe", "pipe", "inherit"] });
const sieve = createMessageConnection(sidecar.stdout, sidecar.stdin);
sieve.onClose(() => sieve.dispose()); // fails what is waiting, should the sidecar die
sieve.listen();

const terminal = createInterface({ input: process.stdin });
const answers = terminal[Symbol.asyncIterator]();

async function bash(command: string): Promise<string> {
  process.stdout.write(`$ ${command}\nRun it? [y/N] `);
  if ((await answers.next()).value !== "y") return "The user declined.";
  const done = spawnSync(command, { shell: true, encoding: "utf8", maxBuffer: 2 ** 26 });
  return `${done.stdout}${done.stderr}[exit ${done.status}]`;
}

async function recall(params: object): Promise<string> {
  try {
    return (await sieve.sendRequest<{ text: string }>("ctxsieve/context/recall", params)).text;
  } catch (error) {
    if (error instanceof ResponseError && MODEL_MISTAKES.includes(error.code)) return error.message;
    throw error;
  }
}

async function main(model: string, task: string): Promise<void> {
  const provider = new OpenAI();
  const about = { session: randomUUID(), format: "openai-chat" };
  // The history stays whole and unredacted here. Only bundles leave.
  const request: Request = { model, tools, messages: [{ role: "user", content: task }] };
  await sieve.sendRequest("initialize", { rootUri: pathToFileURL(".").href, capabilities: {} });

  for (;;) {
    const bundle = await sieve.sendRequest<{ request: Request }>("ctxsieve/context/bundle", {
      ...about,
      request,
    });
    const { reply, refusals } = await sieve.sendRequest<Restored>("ctxsieve/reply/restore", {
      ...about,
      reply: await provider.chat.completions.create(bundle.request),
    });
    const { message } = reply.choices[0];
    request.messages.push(message);
    if (message.content) console.log(message.content);
    if (!message.tool_calls?.length) return;

    for (const call of message.tool_calls.filter((call) => call.type === "function")) {
      const input = JSON.parse(call.function.arguments);
      const content =
        refusals.find((refusal) => refusal.callId === call.id)?.reason ??
        (await (call.function.name === "bash" ? bash(input.command) : recall(input)));
      request.messages.push({ role: "tool", tool_call_id: call.id, content });
    }
  }
}

try {
  await main(process.argv[2], process.argv[3]);
} finally {
  terminal.close();
  sidecar.stdin.end();
}
