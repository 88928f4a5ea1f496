"""A minimal agent loop on each official SDK. `send` gives the reply's text and its calls."""

import json

import anthropic
import openai
from openai.lib.streaming.chat import ChatCompletionStreamState

KEY = "made-up-login"
SCHEMA = {"type": "object"}


class Messages:
    model = "claude-opus-4-6"

    def __init__(self, address, stream, tools):
        self.client = anthropic.AsyncAnthropic(base_url=address, api_key=KEY, max_retries=0)
        self.stream, self.items = stream, []
        self.tools = [{"name": name, "input_schema": SCHEMA} for name in tools]

    async def send(self, system):
        request = {"model": self.model, "max_tokens": 100, "system": system}
        request |= {"messages": self.items, "tools": self.tools}
        if self.stream:
            async with self.client.messages.stream(**request) as stream:
                reply = await stream.get_final_message()
        else:
            reply = await self.client.messages.create(**request)
        self.items.append({"role": "assistant", "content": reply.content})
        text = "".join(block.text for block in reply.content if block.type == "text")
        return text, [(b.id, b.input) for b in reply.content if b.type == "tool_use"]

    def answer(self, call_id, text):
        result = {"type": "tool_result", "tool_use_id": call_id, "content": text}
        self.items.append({"role": "user", "content": [result]})


class Chat:
    def __init__(self, address, stream, tools):
        self.client = openai.AsyncOpenAI(base_url=f"{address}/v1", api_key=KEY, max_retries=0)
        self.stream, self.items = stream, []
        self.tools = [{"type": "function", "function": {"name": name}} for name in tools]

    async def send(self, system):
        messages = [{"role": "system", "content": system}, *self.items]
        request = {"model": "gpt-5", "messages": messages, "tools": self.tools}
        if self.stream:
            state = ChatCompletionStreamState()
            async for chunk in await self.client.chat.completions.create(**request, stream=True):
                state.handle_chunk(chunk)
            reply = state.get_final_completion()
        else:
            reply = await self.client.chat.completions.create(**request)
        message = reply.choices[0].message
        self.items.append(message.model_dump(exclude_none=True))
        calls = [(c.id, json.loads(c.function.arguments)) for c in message.tool_calls or []]
        return message.content, calls

    def answer(self, call_id, text):
        self.items.append({"role": "tool", "tool_call_id": call_id, "content": text})


class Responses(Chat):
    options = {"store": False}

    def __init__(self, address, stream, tools):
        super().__init__(address, stream, ())
        self.tools = [{"type": "function", "name": name, "parameters": SCHEMA} for name in tools]

    async def send(self, system):
        request = {"model": "gpt-5", "instructions": system, "input": self.items}
        request |= {"tools": self.tools, **self.options}
        if self.stream:
            async with self.client.responses.stream(**request) as stream:
                deltas = [e.delta async for e in stream if e.type.endswith("arguments.delta")]
                reply = await stream.get_final_response()
            assert "".join(deltas) == "".join(getattr(i, "arguments", "") for i in reply.output)
        else:
            reply = await self.client.responses.create(**request)
        self.keep(reply)
        calls = [item for item in reply.output if item.type == "function_call"]
        return reply.output_text, [(call.call_id, json.loads(call.arguments)) for call in calls]

    def keep(self, reply):
        self.items += [item.model_dump(exclude_none=True) for item in reply.output]

    def answer(self, call_id, text):
        self.items.append({"type": "function_call_output", "call_id": call_id, "output": text})


class ChainedResponses(Responses):
    options = {}

    def keep(self, reply):
        self.items, self.options = [], {"previous_response_id": reply.id}
