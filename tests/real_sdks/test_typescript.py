"""The npm package, as installed from its archive."""

from ctxsieve.proxy.scripted import Turn
from tests.proxy.strict import StrictProvider, traffic
from tests.real_sdks.harness import SECRET, node_program, run

START = f"""
import assert from "node:assert/strict";
import {{ Client, RequestError, SidecarError }} from "ctxsieve";
import OpenAI from "openai";
const request = {{ model: "gpt-5", messages: [{{ role: "user", content: "Is {SECRET} valid?" }}] }};
"""


async def sent_by(folder, code, **variables):
    provider = StrictProvider(lambda received: Turn("Done."))
    await run(node_program(folder, START + code), provider, **variables)
    assert SECRET not in traffic(provider)
    return provider.received


async def test_a_named_session_streams_and_is_billed_past_an_http_proxy(workspace, tmp_path):
    code = """
const sieve = new Client();
const openai = new OpenAI({ fetch: sieve.fetchFor("tâche 1") });
const stream_options = { include_usage: true };
const stream = openai.chat.completions.stream({ ...request, stream_options });
assert.equal(await stream.finalContent(), "Done.");
const { totals } = await sieve.call("ctxsieve/proxy/summary", {});
assert.equal(totals.usage.outputTokens, 50);
await sieve.call("ctxsieve/session/status", { session: "tâche 1" });
await assert.rejects(sieve.call("ctxsieve/session/status", { session: "no" }), { code: 1002 });
for (const input of ["{", null, { handle: "0123456789" }, { handle: "a", start: "x" }]) {
  assert.match(await sieve.recallTool.execute(input), /^Error: /);
}
const aborted = sieve.fetch(process.env.OPENAI_BASE_URL, { signal: AbortSignal.abort() });
await assert.rejects(aborted, { name: "AbortError" });
await sieve.close();
await assert.rejects(sieve.fetch(process.env.OPENAI_BASE_URL), /the client is closed/);
"""
    assert len(await sent_by(tmp_path, code, NODE_USE_ENV_PROXY="1", HTTP_PROXY="{url}")) == 1


async def test_nothing_is_sent_without_the_sidecar(workspace, tmp_path):
    code = """
import { readFileSync } from "node:fs";
const ask = (sieve) =>
  new OpenAI({ fetch: sieve.fetch, maxRetries: 0 }).chat.completions.create(request);
const failsWith = (pattern) => ({ cause }) =>
  cause instanceof SidecarError && pattern.test(cause.message);

await assert.rejects(ask(new Client({ command: ["not-installed"] })), failsWith(/on PATH/));
await assert.rejects(ask(new Client({ workspace: "missing" })), failsWith(/does not exist/));
const exits = new Client({ command: ["sh", "-c", "echo No room >&2; exit 3"] });
await assert.rejects(ask(exits), failsWith(/status 3\\nNo room/));

const sieve = new Client({ command: ["sh", "-c", "echo $$ > ../pid; exec ctxsieve serve"] });
await ask(sieve);
process.kill(Number(readFileSync("../pid", "utf8")), "SIGKILL");
await assert.rejects(ask(sieve), failsWith(/killed by SIGKILL/));
await assert.rejects(sieve.recallTool.execute({ handle: "0123456789" }), SidecarError);
"""
    assert len(await sent_by(tmp_path, code)) == 1
