"""The Agent Trajectory Interchange Format, which Harbor and Terminal-Bench write."""

from ctxsieve.agents.logs import fields
from ctxsieve.agents.logs.reader import LogReader, Record
from ctxsieve.providers.usage import gross_usage, tokens
from ctxsieve.transcript import Role


class AtifReader(LogReader):
    agent = "atif"
    lists = ("steps",)

    @staticmethod
    def fits(head: Record) -> bool:
        return fields.as_text(head.get("schema_version")).startswith("ATIF")

    def open(self, head: Record) -> None:
        self.run.session = fields.as_text(head.get("session_id"))
        self.run.model = fields.name((head.get("agent") or {}).get("model_name"))
        self.reply: object = None
        self.reply_time: object = None

    def add(self, record: Record) -> None:
        if record["source"] != "agent":
            self.say(Role(record["source"]), fields.prose(record.get("message")))
            return
        made, time = record.get("tool_calls") or [], record.get("timestamp")
        calls = [
            fields.call(c["tool_call_id"], c["function_name"], c.get("arguments")) for c in made
        ]
        metrics = record.get("metrics") or {}
        # Some converters give each call a step of its own, with a caption that no model wrote.
        if calls and not metrics and time and time == self.reply_time:
            self.say(Role.ASSISTANT, calls, self.reply)
        else:
            self.reply, self.reply_time = object(), time
            said = [
                *fields.reasoning(record.get("reasoning_content")),
                *fields.prose(record.get("message")),
            ]
            self.say(Role.ASSISTANT, said + calls, self.reply)
        usage = gross_usage(
            tokens(metrics, "prompt_tokens"),
            tokens(metrics, "cached_tokens"),
            tokens(metrics.get("extra") or {}, "cache_creation_input_tokens"),
            tokens(metrics, "completion_tokens"),
        )
        id = self.run.session and f"{self.run.session} {record.get('step_id')} {time} {usage}"
        self.bill(id, usage, record.get("model_name"), time)
        failed = (record.get("extra") or {}).get("tool_result_is_error")
        for seen in (record.get("observation") or {}).get("results") or []:
            if answers := seen.get("source_call_id") or (calls and calls[-1].call_id):
                self.say(Role.TOOL, fields.result(answers, seen.get("content"), failed))
            else:
                self.say(Role.USER, fields.prose(seen.get("content")))
