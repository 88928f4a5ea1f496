"""A project with an ordinary `.env` is as easy to work in as without ctxsieve."""

import base64
import json
import random

import pytest

from tests.fakes import fake_secret

PASSWORD = fake_secret("token")
SETTINGS = (
    "NODE_ENV=development\nFLASK_APP=storefront.wsgi:create_app\nDB_HOST=127.0.0.1\nDB_PORT=5432\n"
    "LOG_LEVEL=debug\nDJANGO_SETTINGS_MODULE=inventory.settings.local\n"
)


@pytest.fixture
def shop(project):
    project.write(".env", f"# Local settings\n{SETTINGS}DB_PASSWORD={PASSWORD}\nADMIN_PIN=4821\n")
    return project


def test_a_failure_keeps_its_output_and_exit_code(shop):
    command = 'export $(grep -v "^#" .env | xargs) && python migrate.py'
    output = (
        'Exit code 1\nTraceback (most recent call last):\n  File "shop/settings/local.py", line 3\n'
        "ImportError: no module named inventory.settings.local, for storefront.wsgi:create_app\n"
        "OperationalError: 127.0.0.1, port 5432, refused the login with {}\n"
    )
    before, after = output.split("{}")
    redacted = shop.result(output.format(PASSWORD), "Bash", command=command)
    assert redacted.startswith(f"{before}__SIEVE_variable_") and redacted.endswith(f"__{after}")


@pytest.mark.parametrize("name", ["docker-compose.yml", "deploy/k8s/web.yaml", "docs/setup.md"])
def test_a_committed_file_may_share_its_settings(shop, name):
    text = "environment:\n" + "".join(f"  - {line}\n" for line in SETTINGS.splitlines())
    shop.write(name, text)
    assert shop.result(text, "Read", file_path=name) == text


def test_the_model_may_write_an_example(shop):
    call = shop.call("Write", file_path=".env.example", content=f"{SETTINGS}DB_PASSWORD=\n")
    assert shop.sent(call) == call


def test_a_list_of_local_origins_is_shown(project):
    origins = "http://localhost:5173,http://127.0.0.1:5173"
    project.write(".env", f"CORS_ORIGINS={origins}\n")
    assert project.redact(origins) == origins


def test_a_common_value_is_masked_only_beside_its_name(shop):
    assert "4821" not in shop.redact(json.dumps({"ADMIN_PIN": "4821"}))
    assert shop.redact("4821 rows") == "4821 rows"


def test_a_public_key_is_public_whatever_its_file_is_called(project):
    body = base64.encodebytes(random.Random(0).randbytes(290)).decode()
    key = f"-----BEGIN PUBLIC KEY-----\n{body}-----END PUBLIC KEY-----\n"
    project.write("tests/keys/rsa.pem", key)
    assert project.redact(f"Verify with:\n{key}") == f"Verify with:\n{key}"
