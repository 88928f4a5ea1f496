"""The commands that code actions run. The server names them before it loads any of the editor."""

from ctxsieve_protocol.privacy import ALLOW, REGISTER, UNREGISTER

COMMANDS = (REGISTER, UNREGISTER, ALLOW)  # methods that are commands too
ASK_TO_UNREGISTER = "ctxsieve/privacy/askToUnregister"  # a command, and no method
