import subprocess
import sys


def test_the_client_loads_no_sdk_or_framework_even_where_they_are_installed():
    code = "import sys, ctxsieve.client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "ctxsieve.client" in loaded
    assert not {"agents", "anthropic", "langchain", "openai", "pydantic_ai"} & set(loaded)
