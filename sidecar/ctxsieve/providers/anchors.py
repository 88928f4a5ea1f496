"""Blocks and fields that later messages rely on. A step that holds one is never folded.

They are told by their JSON, in which a quote inside a string is escaped and so never matches.
"""

import re

from ctxsieve.transcript import Kind, Part

_SUMMARY = '"type":"compaction"'
_ANCHOR = re.compile(
    "|".join(
        (
            _SUMMARY,
            '"status":"running"',  # further results may come, at any later step
            # A tool search has loaded a tool, which the harness goes on taking as known.
            '"type":"(?:tool_reference|tool_search_output)"',
            r'"tools":\[',
            # The provider's code calls the agent's tools, and gets its result in a later step.
            '"type":"code_execution',
        )
    )
)


def is_anchor(part: Part) -> bool:
    return part.kind is Kind.OTHER and (part.signed or bool(_ANCHOR.search(part.text)))


def is_summary(part: Part) -> bool:
    """The provider's own compaction: the model no longer sees what stands before it."""
    return part.kind is Kind.OTHER and (part.signed or _SUMMARY in part.text)
