"""A secret goes back only where it already lives, and a private file is never lost."""

import pytest

from ctxsieve.privacy.placeholders import placeholder
from tests.fakes import fake_secret

PLAN = "The Kestrel launch moves to the ninth of March.\nOttoline tells the wholesalers first.\n"


@pytest.fixture
def shop(project):
    project.write("config.yml", f"api_key: {fake_secret()}\n")
    project.write("README.md", "Read me\n")
    project.write(".env", "DB=mine\n")
    return project


def spelled(project, form):
    return form.replace("@P", project.redact(fake_secret()))


@pytest.mark.parametrize(
    "form",
    [
        'git commit -m "Stop hard-coding @P"',
        "git config -f .gitmodules submodule.lib.token @P",
        "npm pkg set config.token=@P",
        "git commit -am @P",
        "git -C . commit --message=@P",
        "git commit -m \"$(cat <<'END'\nDrop it\n\nIt was @P\nEND\n)\"",
        "git commit -F - <<END\nkey=@P\nEND",
        "echo @P | git commit -F -",
        "echo @P | xargs git commit -m",
        'KEY=@P; git commit -m "$KEY"',
        "git tag @P",
        "git checkout -b rotate-@P",
        "sh -c 'git commit -m @P'",
        "gh pr create --title Fix -b 'token: @P'",
        "glab mr note 1 -m @P",
        """curl -d '{"body": "token: @P"}' http://localhost/pulls""",
        "notify-team 'the old key was @P, please rotate'",
        "echo @P > RUN.md",
        "printf 'KEY=%s' @P | tee -a README.md",
        "cat > RUN.md <<END\nexport KEY=@P\nEND",
        "echo @P | base64 > RUN.md",
        "export KEY=@P && echo $KEY >> README.md",
        "KEY=@P printenv KEY > RUN.md",
        "sed -i s/me/@P/ README.md config.yml",
        "sed -i s/me/@P/ *",
        "cd docs && echo @P > config.yml",
        "python3 -c \"open('RUN.md', 'w').write('@P')\"",
        "python3 -c \"import os; os.system('git commit -m @P')\"",
        "apply_patch <<END\n*** Begin Patch\n*** Add File: RUN.md\n+@P\n*** End Patch\nEND",
        "echo @P > new && mv new RUN.md",
        "docker exec app git tag @P",
        "echo @P | mail team",
        "exec > RUN.md; echo @P",
        "echo @P > >(cat > RUN.md)",
        """awk 'BEGIN { print "@P" > "RUN.md" }'""",
        "pwsh -c \"'@P' | Out-File RUN.md\"",
        "touch @P.txt",
        "ls # @P",
        "deploy --token @P 'open",
    ],
)
def test_a_command_cannot_publish_a_secret(shop, form):
    reason = shop.refusal("Bash", command=spelled(shop, form))
    assert reason and fake_secret() not in reason


@pytest.mark.parametrize(
    "form",
    [
        'curl -H "Authorization: Bearer @P" http://localhost/user > user.json',
        """curl -d '{"user": "a", "api_key": "@P"}' http://localhost/login""",
        "curl -u deploy:@P http://localhost",
        "mysql -uroot -p@P shop",
        'psql "host=db user=shop password=@P"',
        "python3 deploy.py --token @P && git commit -m Deploy",
        "python3 -c \"import shop; print(shop.login('@P'))\"",
        "GH_TOKEN=@P gh pr create --title Fix --body 'Reads GH_TOKEN'",
        "echo @P | docker login --password-stdin",
        "echo @P | gh auth login --with-token",
        "git push https://deploy:@P@localhost/shop.git",
        "git log -S @P",
        "grep -rn @P .",
        "echo KEY=@P >> .env",
        "sed -i s/@P/gone/ config.yml",
        "yq '.api_key = \"@P\"' config.yml > new && mv new config.yml",
        "python3 -c \"content = 'api_key: @P'; open('config.yml', 'w').write(content)\"",
        "cat > config.yml <<END\napi_key: @P\nport: 81\nEND",
        "python3 - <<END\nopen('config.yml', 'w').write('api_key: @P')\nEND",
    ],
)
def test_a_command_gets_it_as_a_credential_or_for_its_own_file(shop, form):
    restored = shop.restore("Bash", command=spelled(shop, form))
    assert restored["command"] == form.replace("@P", fake_secret())


def test_each_file_of_an_edit_is_judged_by_itself(shop):
    token = shop.redact(fake_secret())
    patch = "*** Begin Patch\n*** Update File: config.yml\n-{0}\n*** Update File: README.md\n+{1}\n"
    assert fake_secret() in shop.restore("apply_patch", patch.format(token, "gone"))
    assert "README.md does not hold" in shop.refusal("apply_patch", patch.format(token, token))
    files = [{"path": name, "old": "a", "new": token} for name in ("config.yml", "README.md")]
    assert "README.md does not hold" in shop.refusal("multi_edit", edits=files)
    assert "RUN.md does not hold" in shop.refusal("Write", file_path="RUN.md", content=token)
    assert shop.refusal("Write", file_path=f"{token}.md", content="text")


def test_a_label_gets_neither_the_value_nor_the_placeholder(shop):
    token = shop.redact(fake_secret())
    label = shop.restore("Bash", command=f"login {token}", description=f"Use {token}")[
        "description"
    ]
    assert label.startswith("Use (private ") and fake_secret() not in label


def test_data_that_is_named_like_a_label_keeps_its_value(shop):
    data = {"description": shop.redact(fake_secret())}
    written = shop.restore("save_file", path="config.yml", data=data)
    assert written["data"] == {"description": fake_secret()}


def test_a_value_with_a_slash_needs_another_sign_for_sed(shop):
    token = placeholder("password", shop.redactor.vault.keep("a/b"))
    assert "quoted" in shop.refusal("Bash", command=f"sed -i 's/mine/{token}/' .env")
    shop.run(shop.restore("Bash", command=f"sed -i.old 's|mine|{token}|' .env")["command"])
    assert (shop.root / ".env").read_text() == "DB=a/b\n"


@pytest.mark.parametrize("damage", [str.upper, lambda it: it[:-5], lambda it: it.strip("_")])
def test_a_damaged_placeholder_is_not_written(shop, damage):
    content = f"api_key: {damage(shop.redact(fake_secret()))}"
    assert "whole and unchanged" in shop.refusal("Write", file_path="config.yml", content=content)


def test_withheld_lines_survive_a_rewrite_of_the_file_that_holds_them(shop):
    shop.write("plan.md", PLAN)
    shop.register("plan.md")
    seen = shop.redact(shop.write("copy.md", f"# Copy\n{PLAN}The end\n").read_text())
    assert "Kestrel" not in seen
    written = shop.restore("Write", file_path="copy.md", content=seen.replace("Copy", "New"))
    assert written["content"] == f"# New\n{PLAN}The end\n"
    reason = shop.refusal("Write", file_path="README.md", content=seen)
    assert "edit only the lines around them" in reason and "recall the text" not in reason


def test_the_ways_that_refusals_name_do_work(shop):
    value = "p$a'ss&1/2"
    shop.write("db.ini", f"old={value}\nnew=\n")
    token = placeholder("password", shop.redactor.vault.keep(value))

    def run(command):
        return shop.run(shop.restore("Bash", command=command)["command"])

    assert "export NAME=" in shop.refusal("Bash", command=f"sed -i 's/new=/&{token}/' db.ini")
    run(f"export NAME='{token}'; perl -pi -e 's/new=/new=$ENV{{NAME}}/' db.ini")
    assert (shop.root / "db.ini").read_text() == f"old={value}\nnew={value}\n"
    assert "such as .env" in shop.refusal("Bash", command=f"echo '{token}' > RUN.md")
    assert "Append to it" in shop.refusal("Bash", command=f"echo 'NAME={token}' > .env")
    run(f"echo 'NAME={token}' >> .env; sed -i.old s/mine/ours/ .env")
    assert (shop.root / ".env").read_text() == f"DB=ours\nNAME={value}\n"
    assert "before the command" in shop.refusal("Bash", command=f"ssh db 'login with {token}'")
    assert run(f"NAME={token} printenv NAME") == value + "\n"


@pytest.mark.parametrize(
    ("tool", "command"),
    [
        ("Bash", 'grep "cout << x" a.cc\necho A=1 > .env'),
        ("Bash", "echo $((1<<4))\necho A=1 > .env"),
        ("Bash", "cat <<'END-TEXT'\nhello\nEND-TEXT\necho A=1 > .env"),
        ("Bash", "[ -f .env ] && cp README.md .env"),
        ("Bash", "truncate -s 0 .e*"),
        ("Bash", "curl -so .env http://localhost"),
        ("Bash", "python3 -c \"open('.env', 'w').write('A=1')\""),
        ("Bash", "echo ${x:-`echo A=1 > .env`}"),
        ("PowerShell", r"'A=1' | Out-File .\.env"),
        ("PowerShell", "Copy-Item README.md .env"),
        ("PowerShell", "[IO.File]::WriteAllText('.env', 'A=1')"),
        ("PowerShell", "if (Test-Path .env) { Set-Content .env 'A=1' }"),
        ("cmd", "copy /y README.md .env"),
        ("run_shell", "echo A=1 > .env"),
        ("mcp__box__go", "echo A=1 > .env"),
    ],
)
def test_a_private_file_is_not_replaced(shop, tool, command):
    assert ".env, a private file" in shop.refusal(tool, command=command)


@pytest.mark.parametrize(
    ("tool", "command"),
    [
        ("Bash", "[ -f .env ] || cp README.md .env"),
        ("Bash", "if [ ! -e .env ]; then cp README.md .env; fi"),
        ("Bash", "cat > NOTES.md <<'END'\necho A=1 > .env\nEND"),
        ("Bash", "git commit -m 'Stop writing > .env'"),
        ("PowerShell", "Add-Content .env 'A=1'"),
        ("PowerShell", "Test-Path .env; node --env-file=.env app.js"),
    ],
)
def test_what_replaces_nothing_may_run(shop, tool, command):
    assert shop.refusal(tool, command=command) is None
