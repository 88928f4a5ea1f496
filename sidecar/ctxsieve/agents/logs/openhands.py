"""OpenHands: a list of events. An observation names its `cause` and repeats that one's usage."""

from ctxsieve.agents.logs.fields import as_text, call, chat_calls, prose, result
from ctxsieve.agents.logs.reader import LogReader, Record
from ctxsieve.providers.openai_chat.billing import openai_usage
from ctxsieve.transcript import Role


class OpenHandsReader(LogReader):
    agent = "openhands"
    lists = ("", "history")

    @staticmethod
    def fits(head: Record) -> bool:
        first = (head.get("") or head["history"])[0]
        return "source" in first and ("action" in first or "observation" in first)

    def open(self, head: Record) -> None:
        self.calls: dict[object, str] = {}
        self.response: object = None

    def add(self, record: Record) -> None:
        action, origin = record.get("action"), record.get("tool_call_metadata")
        arguments = record.get("args") or {}
        if "observation" in record:
            if id := self.calls.get(record.get("cause")):
                self.say(Role.TOOL, result(id, _output(record), record["observation"] == "error"))
        elif origin:
            self.calls[record["id"]] = as_text(origin["tool_call_id"])
            self._response(origin["model_response"], record.get("timestamp"))
        elif action in ("message", "system"):
            spoken = Role.USER if record["source"] == "user" else Role.ASSISTANT
            self.say(Role.SYSTEM if action == "system" else spoken, prose(arguments.get("content")))
        elif action and record["source"] == "agent":  # a model without native tool calls
            id = self.calls[record["id"]] = f"event-{record['id']}"
            self.say(Role.ASSISTANT, [call(id, action, arguments)])

    def _response(self, response: Record, time: object) -> None:
        if response["id"] == self.response:  # another call of the same reply
            return
        self.response, message = response["id"], response["choices"][0]["message"]
        self.say(Role.ASSISTANT, [*prose(message.get("content")), *chat_calls(message)])
        usage = openai_usage(response.get("usage") or {})
        self.bill(response["id"], usage, response.get("model"), response.get("created") or time)


def _output(event: Record) -> str:
    extras = event.get("extras") or {}
    text = as_text(extras.get("formatted_output_and_error") or event.get("content"))
    code = (extras.get("metadata") or extras).get("exit_code")
    return text if code is None else f"{text}\n[Command finished with exit code {code}]"
