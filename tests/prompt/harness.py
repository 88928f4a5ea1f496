"""A harness with a few tools of its own and 60 from MCP servers, in each format."""

import json

from ctxsieve.client.tool import recall_tool

MARK = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
MODELS = {"anthropic": "claude-sonnet-4-5", "openai-responses": "gpt-5.4", "openai-chat": "gpt-5"}
SERVERS = {
    "tracker": ("issue", "sprint", "comment", "label"),
    "crm": ("contact", "deal", "invoice", "meeting"),
    "monitor": ("alert", "dashboard", "incident", "probe"),
}


def _mcp_tool(server, verb, thing):
    fields = {
        "id": f"The {thing}'s identifier, as an earlier listing gave it.",
        "project": f"The key of the project that the {thing} belongs to.",
        "fields": f"Which fields of the {thing} to return, separated by commas.",
        "filter": "A condition in the server's query language, such as `state = open`.",
        "cursor": "Where the previous page ended. Leave it out for the first page.",
    }
    properties = {name: {"type": "string", "description": text} for name, text in fields.items()}
    return {
        "name": f"mcp__{server}__{verb}_{thing}",
        "description": f"{verb.title()} one {thing} or several in the team's {server}. The answer "
        "is JSON. It fails if the account lacks the right to the project.",
        "inputSchema": {"type": "object", "properties": properties, "required": ["project"]},
    }


MCP_TOOLS = [
    _mcp_tool(server, verb, thing)
    for server, things in SERVERS.items()
    for thing in things
    for verb in ("get", "list", "create", "update", "archive")
]
NAMES = [tool["name"] for tool in MCP_TOOLS]
USED = NAMES[:3] + NAMES[20:22]
OWN = [{"name": n, "description": n, "inputSchema": {}} for n in ("bash", "edit", "submit")]


def tool(format, given):
    about = {"name": given["name"], "description": given["description"]}
    if format == "anthropic":
        return about | {"input_schema": given["inputSchema"]}
    about["parameters"] = given["inputSchema"]
    return {"type": "function"} | ({"function": about} if format == "openai-chat" else about)


def step(format, name, arguments=None):
    call, text = f"call_{name}", json.dumps(arguments or {})
    if format == "anthropic":
        use = {"type": "tool_use", "id": call, "name": name, "input": arguments or {}}
        result = {"type": "tool_result", "tool_use_id": call, "content": "ok"}
        return [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    if format == "openai-responses":
        return [
            {"type": "function_call", "call_id": call, "name": name, "arguments": text},
            {"type": "function_call_output", "call_id": call, "output": "ok"},
        ]
    use = {"id": call, "type": "function", "function": {"name": name, "arguments": text}}
    return [
        {"role": "assistant", "tool_calls": [use]},
        {"role": "tool", "tool_call_id": call, "content": "ok"},
    ]


def request(format, calls=(), system="You look after the team's projects.", **more):
    tools = [recall_tool(format), *(tool(format, each) for each in OWN + MCP_TOOLS)]
    messages = [{"role": "user", "content": "Tidy the sprint."}]
    messages += [message for name in calls for message in step(format, name)]
    if format == "anthropic":
        tools[-1] |= MARK
        body = {"system": system, "messages": messages, "max_tokens": 100}
    elif format == "openai-responses":
        body = {"instructions": system, "input": messages}
    else:
        body = {"messages": [{"role": "system", "content": system}, *messages]}
    return {"model": MODELS[format], "tools": tools} | body | more


def loaded(body):
    """The names of the tools that the model is shown whole."""
    shown = (each for each in body["tools"] if not each.get("defer_loading"))
    return [each.get("function", each).get("name") or each["type"] for each in shown]


def set_unused_tools(workspace, value, more=""):
    (workspace / ".ctxsieve.toml").write_text(f'[prompt]\nunused_tools = "{value}"\n{more}')
