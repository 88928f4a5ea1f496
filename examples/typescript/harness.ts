// A small coding agent behind ctxsieve, which must be on PATH. It asks before each command.
//
//   make -C ../../client-ts && npm ci && npm run build
//   OPENAI_API_KEY=... node dist/harness.js MODEL "Fix the failing test"

import { spawnSync } from "node:child_process";
import { createInterface } from "node:readline";
import { Client } from "ctxsieve";
import OpenAI from "openai";

const sieve = new Client();
const provider = new OpenAI({ fetch: sieve.fetch });
const { execute: recall, ...recallTool } = sieve.recallTool;

const bashTool = {
  name: "bash",
  description: "Run a shell command in the project.",
  parameters: {
    type: "object",
    properties: { command: { type: "string" } },
    required: ["command"],
  },
};
const tools = [bashTool, recallTool].map((tool) => ({ type: "function" as const, function: tool }));

const terminal = createInterface({ input: process.stdin });
const answers = terminal[Symbol.asyncIterator]();

async function bash(input: string): Promise<string> {
  const { command, error } = JSON.parse(input) as { command: string; error?: string };
  if (error) return error; // ctxsieve has refused the call
  process.stdout.write(`$ ${command}\nRun it? [y/N] `);
  if ((await answers.next()).value !== "y") return "The user declined.";
  const done = spawnSync(command, { shell: true, encoding: "utf8", maxBuffer: 2 ** 26 });
  return `${done.stdout}${done.stderr}[exit ${done.status}]`;
}

async function main(model: string, task: string): Promise<void> {
  // The history stays whole and unredacted here. Only bundles leave.
  const messages: OpenAI.ChatCompletionMessageParam[] = [{ role: "user", content: task }];
  for (;;) {
    const reply = await provider.chat.completions.create({ model, tools, messages });
    const { message } = reply.choices[0];
    messages.push(message);
    if (message.content) console.log(message.content);
    if (!message.tool_calls?.length) break;

    for (const call of message.tool_calls.filter((call) => call.type === "function")) {
      const run = call.function.name === "bash" ? bash : recall;
      const content = await run(call.function.arguments);
      messages.push({ role: "tool", tool_call_id: call.id, content });
    }
  }
  console.log((await sieve.call("ctxsieve/proxy/summary", {})).lines.join("\n"));
}

try {
  await main(process.argv[2], process.argv[3]);
} finally {
  terminal.close();
}
