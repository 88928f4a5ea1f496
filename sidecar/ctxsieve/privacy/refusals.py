"""Why a call must not run. Each reason is written for the model, and names a way that works."""

_BY_NAME = "Refer to it by the name of a variable or setting instead"
_AS_VARIABLE = (
    "Set a variable first (export NAME='placeholder'; ...) and have the program read it from its "
    "environment, or make the change with an edit tool."
)


class Refused(Exception):
    """Its text tells the model why, and what to do instead."""


class UnknownPlaceholder(Refused):
    pass


def unknown(token: str) -> Refused:
    return UnknownPlaceholder(
        f"{token} stands for a private value that is not known any more. Read its source again "
        "and copy the placeholder exactly, or leave that value untouched."
    )


def mangled(token: str) -> Refused:
    return Refused(
        f"{token} is only part of a placeholder. Copy the placeholder whole and unchanged, or "
        "leave that value untouched."
    )


def unplaced_tool(token: str, tool: str) -> Refused:
    return Refused(
        f"{token} stands for a private value, which is only put back in file edits and shell "
        f"commands on this machine, and `{tool}` is not known to be either. Leave the placeholder "
        "out and describe the value in words, or use an edit or shell tool. If this tool does "
        "work on local files, the user can give its role under [tools] in ctxsieve's settings.toml."
    )


def unplaced_argument(token: str) -> Refused:
    return Refused(
        f"{token} stands for a private value, which is not put back in this place. Write it "
        "directly in an edit, a patch or a literal shell command, or leave it out."
    )


def new_home(token: str, file: str) -> Refused:
    return Refused(
        f"{token} stands for a private value that {file} does not hold, and it only goes back "
        f"where it already lives. {_BY_NAME}, or append NAME=placeholder to a private file such "
        "as .env. If you meant a file that does hold it, give that file's absolute path."
    )


def published(token: str) -> Refused:
    return Refused(
        f"{token} stands for a private value, which is only put back as a credential, never into "
        "a message, a commit or other text. Say what it is in words and leave the placeholder "
        "out. As a credential, give it as an argument of its own, or as NAME=placeholder before "
        "the command."
    )


def unparsed(token: str) -> Refused:
    return Refused(
        f"This command could not be parsed, so it is not known where {token} would end up. Run "
        "the part that needs it as a simple command of its own, or use an edit tool."
    )


def unquotable(token: str) -> Refused:
    return Refused(
        f"{token} stands for a value with special characters that cannot be quoted safely here. "
        f"In a file, use other quotes. In a command: {_AS_VARIABLE}"
    )


def unquotable_path(alias: str) -> Refused:
    return Refused(f"The path behind {alias} needs quoting: use a relative path instead.")


def marker_written(marker: str) -> Refused:
    if "withheld" in marker:
        return Refused(
            "This would write a ctxsieve notice in place of private text, which cannot be read or "
            "recalled. Leave those lines as they are: edit only the lines around them, or append."
        )
    return Refused(
        "This would write a ctxsieve marker into a file in place of the text that it stands for. "
        "Change only the lines you need to, or recall the text first."
    )


def replaces_private(file: str) -> Refused:
    return Refused(
        f"It would replace {file}, a private file whose content you have not seen. Append to it, "
        "change single lines in place, write another file, or ask the user to change it."
    )


def may_replace_private(file: str) -> Refused:
    return Refused(
        f"It names {file}, a private file, and it is not clear from the command that the file "
        "stays whole. Leave the file out, or run the part that names it as a simple command of "
        "its own, such as one that appends a line."
    )
