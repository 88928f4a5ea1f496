import json
import subprocess


def save(path, content, mode=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    content = json.dumps(content, indent=2) if isinstance(content, dict) else content
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    if mode:
        path.chmod(mode)
    return path


def terminal(line, stdin=""):
    """As typed in a new terminal."""
    return subprocess.run(
        ["bash", "--noprofile", "--norc", "-c", f". ~/.bashrc\n{line}"],
        input=stdin,
        capture_output=True,
        text=True,
        timeout=120,
    )
