"""Agents that act through text: their fences, edit blocks and tool tags are calls.

`style` tells whether a request is of that kind, and `blocks` finds the calls in a reply.
`stand_ins` stops one, and `history` shows each step as a call with its result.
"""
