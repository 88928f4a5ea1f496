"""One request for each format, with everything that an adapter could lose."""

PIXEL = "R0lGODlhAQABAAAAACw="
MARK = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}


def chat(word):
    def call(name):
        function = {"name": "bash", "arguments": f'{{ "command":  "echo {word}" }}'}
        return {"id": name, "type": "function", "function": function, "novel": word}

    image = {"type": "image_url", "image_url": {"url": f"data:image/gif;base64,{PIXEL}"}}
    return {
        "model": "gpt-5",
        "temperature": 0.5,
        "seed": 2**70,
        "metadata": {"from": word, "jsonrpc": "2.0"},
        "tools": [{"type": "function", "function": {"name": "bash", "description": word}}],
        "messages": [
            {"role": "developer", "content": word},
            {"role": "user", "name": word, "content": [{"type": "text", "text": word}, image]},
            {
                "role": "assistant",
                "content": None,
                "refusal": None,
                "reasoning_content": word,
                "tool_calls": [call("a"), call("b")],
            },
            {"role": "tool", "tool_call_id": "a", "content": word},
            {"role": "tool", "tool_call_id": "b", "content": [{"type": "text", "text": word}]},
            {"role": "user", "content": [{"type": "novel", "deep": [{"er": word}]}]},
        ],
    }


def anthropic(word):
    image = {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/gif", "data": PIXEL},
    }
    document = {"type": "document", "source": {"type": "text", "data": word}, "title": word}
    return {
        "model": "claude-sonnet-4-5",
        "max_tokens": 100,
        "system": [{"type": "text", "text": word, **MARK}],
        "metadata": {"user_id": word},
        "tools": [{"name": "Bash", "description": word, "input_schema": {}, **MARK}],
        "messages": [
            {"role": "user", "content": word},
            {
                "role": "assistant",
                "content": [
                    {"type": "thinking", "thinking": "Let me look.", "signature": "c2lnbmVk"},
                    {"type": "redacted_thinking", "data": "b3BhcXVl"},
                    {"type": "text", "text": word, "citations": [{"cited_text": word}]},
                    *(
                        {"type": "tool_use", "id": i, "name": "Bash", "input": {"command": word}}
                        for i in "abc"
                    ),
                ],
            },
            {
                "role": "user",
                "content": [
                    {"type": "tool_result", "tool_use_id": "a", "content": word, "is_error": True},
                    {"type": "tool_result", "tool_use_id": "b", "content": [image, document]},
                    {"type": "tool_result", "tool_use_id": "c"},
                    {"type": "text", "text": word, **MARK},
                ],
            },
        ],
    }


def responses(word):
    image = {"type": "input_image", "image_url": f"data:image/gif;base64,{PIXEL}", "detail": "low"}
    shell_output = [{"stdout": word, "stderr": word, "outcome": {"type": "exit", "exit_code": 0}}]
    return {
        "model": "gpt-5",
        "instructions": word,
        "client_metadata": {"cwd": word},
        "input": [
            {"role": "user", "content": [{"type": "input_text", "text": word}, image]},
            {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "b3BhcXVl"},
            {
                "type": "function_call",
                "id": "fc_1",
                "call_id": "a",
                "name": "f",
                "arguments": f'"{word}"',
            },
            {"type": "custom_tool_call", "call_id": "b", "name": "exec", "input": word},
            {"type": "shell_call", "call_id": "c", "action": {"commands": [word]}},
            {"type": "function_call_output", "call_id": "a", "output": word},
            {
                "type": "custom_tool_call_output",
                "call_id": "b",
                "output": [{"type": "input_text", "text": word}],
            },
            {"type": "shell_call_output", "call_id": "c", "output": shell_output},
            {"type": "web_search_call", "id": "ws_1", "action": {"query": word}},
            {"type": "novel", "text": word},
        ],
    }


def gemini(word):
    image = {"inlineData": {"mimeType": "image/gif", "data": PIXEL}}
    calls = [{"functionCall": {"id": i, "name": "bash", "args": {"command": word}}} for i in "abc"]

    def result(name, **fields):
        return {"functionResponse": {"id": name, "name": "bash", **fields}}

    return {
        "model": "gemini-3-pro-preview",
        "systemInstruction": {"role": "user", "parts": [{"text": word}]},
        "labels": {"from": word},
        "generationConfig": {"temperature": 0.5, "stopSequences": [word]},
        "tools": [
            {"functionDeclarations": [{"name": "bash", "description": word}]},
            {"googleSearch": {}, "novel": word},
        ],
        "contents": [
            {"parts": [{"text": word, "partMetadata": {"from": word}}, image]},
            {
                "role": "model",
                "parts": [
                    {"text": word, "thought": True},
                    {"executableCode": {"language": "PYTHON", "code": word}},
                    calls[0] | {"thoughtSignature": "c2lnbmVk"},
                    *calls[1:],
                ],
            },
            {
                "role": "user",
                "parts": [
                    result("a", response={"error": word}),
                    result("b", response={"rows": [{"name": word}]}, parts=[image]),
                    result("c"),
                ],
            },
        ],
    }


REQUESTS = {
    "openai-chat": chat,
    "anthropic": anthropic,
    "openai-responses": responses,
    "gemini": gemini,
}
