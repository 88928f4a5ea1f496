"""Streamed replies: text passes at once, and each tool call waits until it is complete."""

from ctxsieve.proxy.streams.anthropic import AnthropicHolder
from ctxsieve.proxy.streams.buffer import ToolCallBuffer
from ctxsieve.proxy.streams.chat import ChatHolder
from ctxsieve.proxy.streams.responses import ResponsesHolder
from ctxsieve_protocol.base import Format

HOLDERS: dict[Format, type[ToolCallBuffer]] = {
    "anthropic": AnthropicHolder,
    "openai-chat": ChatHolder,
    "openai-responses": ResponsesHolder,
}
