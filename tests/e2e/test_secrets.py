"""Secrets in the spellings that real tools give them, in everything that a run shows or keeps."""

import base64
import re

import pytest

SPELL = """\
    import base64, html, json, os, shlex, urllib.parse as url
    secret = os.environ["TOKEN"]
    data = secret.encode()
    for text in (
        url.quote(secret), url.quote_plus(secret), url.quote(url.quote(secret, safe=""), safe=""),
        json.dumps(secret), json.dumps(json.dumps({"key": secret})), repr(secret), repr(data),
        shlex.quote(secret), html.escape(secret),
    ):
        print(text)
    for before in (b"", b"u:", b"ann:", b"." * 55, b"." * 56, b"." * 50):
        print("base64", base64.urlsafe_b64encode(before + data).decode())
        print("base64", base64.encodebytes(before + data + b"\\n").decode())
    """
SHELL = """\
    export -p | grep -A3 ' TOKEN='; set | grep ^TOKEN=; printf '%q\\n' "$TOKEN"
    echo "$TOKEN" | grep --color=always -e Hun -e fish -e Sesa
    echo "$TOKEN" | base64
    set -x; : --password "$TOKEN" "{\\"key\\": \\"$TOKEN\\"}"
    """
WORDS = ("Hunter", "Swordfish", "Sesame")


def everything_kept(project):
    folders = (project.path / "wheelworks-report", project.state)
    files = [file for folder in folders for file in folder.rglob("*") if file.is_file()]
    return "\n".join(file.read_text(errors="replace") for file in files)


@pytest.mark.parametrize(
    "secret",
    [
        "Hunter'Swordfish \"$`\\/@%+&<>?~~~ Sesame",
        "Hunter-\u00e9-Swordfish-\U0001f511-Sesame",
        '{\n  "Hunter": "Swordfish\\n",\n  "Sesame": 1\n}\n',
    ],
    ids=["punctuation", "unicode", "lines"],
)
def test_no_ordinary_spelling_is_readable(project, secret):
    project.write("src/spell.py", SPELL)
    project.write("src/spell.sh", SHELL)
    project.recipe("""
        python: [3.12]
        steps:
          spell:
            each: python
            source: {path: src}
            secrets: [TOKEN]
            run: python spell.py; bash spell.sh; exit 1
        """)
    run = project.build(expect=1, env={"TOKEN": secret})
    log = project.log("demo/cp312/spell")
    assert log.count("********") >= 27
    shown = re.sub(r"\x1b\[[\d;]*[mK]", "", log + run.text + everything_kept(project))
    assert [word for word in WORDS if word in shown] == []
    for skipped in range(3):
        digits = base64.b64encode(secret.encode()[skipped:]).decode()
        assert digits[8:16] not in log.replace("\n", "")


def test_a_secret_in_a_files_name_is_masked_wherever_the_name_is_shown(project):
    steps = """
        steps:
          first: {secrets: [TOKEN], run: 'echo @SALT@ $RANDOM$RANDOM > $OUT/key-$TOKEN', export: true}
          second: {needs: [first], run: 'ls $IN/first'}
        """
    env = {"TOKEN": "Swordfish"}
    project.recipe(steps)
    shown = [project.build(env=env).text]
    assert (project.path / "wheelhouse/first/key-Swordfish").is_file()
    shown += [everything_kept(project), project.log("demo/second")]
    project.build("--no-cache", env=env)
    shown.append(project.run("why", "second", env=env).text)
    shown.append(project.run("verify", env=env, expect=1).text)
    for text in shown:
        assert "key-********" in text
        assert "Swordfish" not in text
