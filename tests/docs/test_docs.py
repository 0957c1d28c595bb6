"""The manual's commands, configs and programs are real. test_tutorials.py runs the tutorials."""

import ast
import re
import shlex
import shutil
import tomllib

import pytest
import typer

from receptron import loads
from receptron.cli import app
from receptron.compiler import compile_plan
from receptron.image.firmware import cross_compile
from receptron_fw import layout
from receptron_fw.fields import Record
from support import EXAMPLES, ROOT, cli, code_blocks

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = typer.main.get_command(app).commands
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return [text for kind, text in code_blocks(page) if kind == language]


@each_page
def test_every_command_and_option_exists(page):
    text = page.read_text("utf-8")
    for name, rest in re.findall(r"(?:^|`|\$ |\| )receptron ([a-z]+)([^`\n#|]*)", text, re.M):
        options = {option for each in COMMANDS[name].params for option in each.opts}
        assert set(re.findall(r" (--?[a-z][\w-]*)", rest)) <= options | {"--help"}, name


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    def leads_somewhere(link):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!http)([^)]+)", page.read_text("utf-8"))
    assert [link for link in links if not leads_somewhere(link)] == []


def test_the_readme_lists_every_page():
    text = (ROOT / "README.md").read_text("utf-8").split("## The manual")[1]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text] == []


def test_troubleshooting_quotes_real_messages():
    files = [*(ROOT / "host").rglob("*.py"), *(ROOT / "firmware").rglob("*.py")]
    source = re.sub(r'"\n\s*f?"', "", "".join(path.read_text("utf-8") for path in files))
    quoted = re.findall(
        r'"([^"`|]+)"[ ,]',
        re.sub(r"`.*?`", "", (ROOT / "docs" / "troubleshooting.md").read_text("utf-8")),
    )
    assert len(quoted) > 15 and [text for text in quoted if text not in source] == []


def test_the_program_page_has_every_record():
    text = (ROOT / "docs" / "program.md").read_text("utf-8")
    assert f"This is layout {layout.LAYOUT}." in text
    kinds = {name: kind for name, kind in vars(layout).items() if isinstance(kind, type)}
    records = [name for name, kind in kinds.items() if Record in kind.__mro__[1:]]
    assert len(records) > 20 and [name for name in records if f"`{name}`" not in text] == []


def test_the_protocol_page_has_every_error_code():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "firmware").rglob("*.py"))
    codes = set(re.findall(r'(?:refusal\(\s*"|"error \[|code = ")([a-z-]+)', source))
    table = (ROOT / "docs" / "protocol.md").read_text("utf-8").split("| Code |")[1].split("##")[0]
    assert codes == set(re.findall(r"`([a-z-]+)`(?:,| \|)", table))


def test_configs_compile():
    texts = [text for page in PAGES for text in blocks(page, "toml")]
    whole = [text for text in texts if "inputs" in tomllib.loads(text)]
    assert len(whole) >= 6
    for text in whole:
        assert compile_plan(loads(text)).code


def test_the_python_page(monkeypatch):
    monkeypatch.chdir(ROOT)
    programs = blocks(ROOT / "docs" / "python.md", "python")
    assert len(programs) == 3 and all("assert" in program for program in programs)
    for program in programs:
        exec(program, {})


def test_the_micropython_page_compiles():
    (program,) = blocks(ROOT / "docs" / "micropython.md", "python")
    assert cross_compile(ast.parse(program), "main")[:1] == b"M"


def test_the_commands_that_need_no_board(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    (script,) = blocks(ROOT / "docs" / "commands.md", "sh")
    for line in script.splitlines():
        command, _, file = line.partition(" > ")
        output = cli(*shlex.split(command)[1:], cwd=tmp_path).stdout
        (tmp_path / (file or "output")).write_text(output, "utf-8")
    assert output.startswith("OK: the virtual board")
