"""Claude Code in its Bedrock and Vertex modes."""

import json
import re
from itertools import islice

import pytest

from ctxsieve.proxy.scripted import Turn
from tests.proxy import clouds
from tests.proxy.clouds import BEARER, KEY, KEY_ID, KEYS, NO_METADATA, CloudProvider
from tests.proxy.strict import assert_append_only, results, traffic
from tests.real_agents.setups import write
from tests.real_agents.test_agents import (
    CONFIG,
    CONFIGURED,
    PLAN,
    TYPED,
    claude,
    ctxsieve,
    is_step,
    named,
)

CLAUDE = ("claude", "--allowedTools=Read,Bash,Edit", "-p")
LINES = [
    f"12:{n // 60:02}:{n % 60:02} INFO worker handled job {n} in {n % 90 + 9} ms"
    for n in range(640)
]
LOG = "\n".join([*LINES[:400], "12:06:40 ERROR the queue is full", *LINES[400:], ""])


def bedrock_key(url):
    address = {"ANTHROPIC_BEDROCK_BASE_URL": url, "AWS_REGION": "eu-west-1"}
    return address | {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_BEARER_TOKEN_BEDROCK": BEARER}


def bedrock_signed(url):
    return {name: it for name, it in bedrock_key(url).items() if it != BEARER} | KEYS


def vertex(url):
    """With Google's login skipped, and a made-up token in its place."""
    return {
        "CLAUDE_CODE_USE_VERTEX": "1",
        "ANTHROPIC_VERTEX_BASE_URL": f"{url}/v1",
        "ANTHROPIC_VERTEX_PROJECT_ID": "harbour-prod",
        "CLOUD_ML_REGION": "us-east5",
        "CLAUDE_CODE_SKIP_VERTEX_AUTH": "1",
        "ANTHROPIC_CUSTOM_HEADERS": f"Authorization: Bearer {BEARER}",
    }


MODES = pytest.mark.parametrize("mode", [bedrock_key, bedrock_signed, vertex], ids=named)


@pytest.fixture
def environ(environ):
    return environ | NO_METADATA | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}


def model(received):
    def steps(root, seen):
        yield claude.read(f"{root}/notes/plan.md")
        yield claude.read(f"{root}/config.yaml")
        key = re.search(r"api_key: [^\n\\]+", seen[1])[0]
        yield claude.edit(f"{root}/config.yaml", f"{key}\nretries: 1", f"{key}\nretries: 5")
        yield claude.shell("sh work.sh")
        yield claude.recall(handle=re.search(r"recall (\w+)\]", seen[3])[1], pattern="job 137 ")

    if not is_step(received):
        return Turn("A title")
    root, seen = re.search(r"Work in (\S+) with", received.raw.decode())[1], results(received.body)
    call = next(islice(steps(root, seen), len(seen), None), None)
    return Turn("Next.", (call,)) if call else Turn("All done.")


@MODES
async def test_a_whole_task(mode, environ, home, workspace):
    write(workspace / ".ctxsieveignore", "notes/\n")
    write(workspace / "notes/plan.md", PLAN)
    write(workspace / "config.yaml", CONFIG)
    write(workspace / "work.sh", f"cat <<END\n{LOG}END\n")
    provider = CloudProvider(model)
    async with provider.serving() as url:
        # Where Claude Code's own setup puts them, and the proxy's environment has none.
        write(home / ".claude/settings.json", {"env": mode(url)})
        run = await ctxsieve(environ, "run", "--", *CLAUDE, f"Work in {workspace} with {TYPED} now")

    assert provider.faults == []
    assert run.returncode == 0 and "All done." in run.stdout, run.stdout + run.stderr
    for private in (TYPED, CONFIGURED, "harbour launch", str(workspace), KEY):
        assert private not in traffic(provider)
    steps = [received.body for received in provider.received if is_step(received)]
    assert_append_only(steps)
    withheld, _, _, log, recalled = results(steps[-1])
    assert "private" in withheld
    assert (workspace / "config.yaml").read_text() == CONFIG.replace("retries: 1", "retries: 5")
    assert len(LOG) >= 28_000 and len(log) < 1000 and "the queue is full" in log
    assert LINES[137] in recalled and LINES[137] not in log
    assert bool(provider.signers) == (mode is bedrock_signed)
    assert re.search(r"spent +~?\$", run.stderr) and "unpriced" not in run.stderr
    state = (file for file in home.joinpath(environ["CTXSIEVE_HOME"]).rglob("*") if file.is_file())
    kept = b"".join(file.read_bytes() for file in state) + run.stderr.encode()
    assert not any(credential.encode() in kept for credential in (BEARER, KEY, KEY_ID))


@MODES
async def test_counting_tokens_goes_through_the_proxy(mode, environ, workspace):
    write(workspace / "CLAUDE.md", f"Deploy with {TYPED}\n")
    provider = CloudProvider(model)
    async with provider.serving() as url:
        run = await ctxsieve(environ | mode(url), "run", "--", *CLAUDE, "/context")
    counts = [received for received in provider.received if "count-tokens" in received.path]
    sent = json.dumps([it.body if mode is vertex else clouds.counted(it) for it in counts])
    assert "Deploy with __SIEVE" in sent and TYPED not in sent, (
        run.stderr,
        [r.path for r in provider.received],
    )
    assert provider.faults == []


@MODES
async def test_a_limit_is_shown_and_ends_the_run(mode, environ, workspace):
    write(workspace / ".ctxsieve.toml", "[limits]\nsession_dollars = 0.01\n")
    call = claude.shell("true")
    provider = CloudProvider(lambda r: Turn(calls=(call,)) if is_step(r) else Turn("A title"))
    async with provider.serving() as url:
        run = await ctxsieve(environ | mode(url), "run", "--", *CLAUDE, "Go")
    assert run.returncode != 0 and re.search("ctxsieve: .*limit", run.stdout), run.stdout


async def test_each_process_may_get_temporary_keys_of_its_own(environ, home):
    """As with SSO or a role. This program gives a new key each time."""
    answer = {"Version": 1, "AccessKeyId": "KEY%s", "SecretAccessKey": KEY, "SessionToken": "t"}
    program = write(home / "keys.sh", f"printf '{json.dumps(answer)}' $$ | tee -a {home}/given\n")
    profile = f"[profile work]\nregion = eu-north-1\ncredential_process = /bin/sh {program}\n"
    write(home / ".aws/config", profile)
    provider = CloudProvider(lambda _: Turn("All done."))
    provider.key_of = lambda key_id: KEY
    async with provider.serving() as url:
        own = {"CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_BEDROCK_BASE_URL": url}
        write(home / ".claude/settings.json", {"env": own | {"AWS_PROFILE": "work"}})
        run = await ctxsieve(environ, "run", "--", *CLAUDE, f"Check {TYPED}")
    assert "All done." in run.stdout and provider.faults == [], run.stdout + run.stderr
    agents_own = re.search(r"KEY\d+", (home / "given").read_text())[0]
    assert provider.signers
    assert all(key != agents_own and region == "eu-north-1" for key, region in provider.signers)


@pytest.mark.parametrize("mode", [bedrock_signed, vertex], ids=named)
async def test_the_doctor_proves_the_filter(mode, environ):
    provider = CloudProvider(lambda _: Turn("Wrong provider."))
    async with provider.serving() as url:
        run = await ctxsieve(environ | mode(url), "doctor", "claude")
    assert run.returncode == 0 and provider.received == [], run.stdout + run.stderr


async def test_keys_that_ctxsieve_cannot_match_end_the_run(environ, home):
    """This program gives lasting keys, and other ones each time."""
    answer = {"Version": 1, "AccessKeyId": "KEY%s", "SecretAccessKey": KEY}
    program = write(home / "keys.sh", f"printf '{json.dumps(answer)}' $$\n")
    write(home / ".aws/config", f"[default]\ncredential_process = /bin/sh {program}\n")
    provider = CloudProvider(lambda _: Turn("All done."))
    async with provider.serving() as url:
        own = {"CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_BEDROCK_BASE_URL": url}
        run = await ctxsieve(environ | own, "run", "--", *CLAUDE, "Go")
    assert "not signed again" in run.stdout and provider.received == [], run.stdout + run.stderr
