"""The examples in the README and docs/ run and print what they show, and the links resolve."""

import ast
import re
import shlex
import subprocess

import pytest

from knn.cli import main
from tools import ROOT

DOCS = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CODE_BLOCK_PATTERN = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# A here-document, or one line with its continuations.
COMMAND_PATTERN = re.compile(r"^.*<<'?(\w+)'?\n(?:.*\n)*?\1$|^(?:.*\\\n)*.+", re.MULTILINE)


def read_code_blocks(doc):
    """Return the language and the code of each fenced block."""
    return CODE_BLOCK_PATTERN.findall(doc.read_text(encoding="utf-8"))


def read_prose(doc):
    return CODE_BLOCK_PATTERN.sub("", doc.read_text(encoding="utf-8"))


def has_examples(doc):
    blocks = read_code_blocks(doc)
    return any(language == "python" or re.search(r"(?m)^knn ", code) for language, code in blocks)


def run_python(code, namespace, capsys):
    """Execute `code`. A comment after a `print` call is its expected output."""
    for statement in ast.parse(code).body:
        exec(ast.unparse(statement), namespace)
        output = capsys.readouterr().out
        line = code.splitlines()[statement.end_lineno - 1]
        if expected := re.fullmatch(r"print\(.*\) +# (.*)", line):
            assert output.strip() == expected[1], line


def run_shell(code, capsys):
    """Run commands that write a file or call `knn`. A comment after `classify` is its output."""
    for command in (match[0] for match in COMMAND_PATTERN.finditer(code)):
        if command.startswith(("cat ", "printf ", "echo ")):
            subprocess.run(command, shell=True, check=True)
        elif command.startswith("knn ") and not command.startswith("knn serve"):
            arguments = shlex.split(command.replace("\\\n", ""), comments=True)
            assert main(arguments[1:]) == 0, command
            output = capsys.readouterr().out
            expected = command.partition(" # ")[2]
            if expected and arguments[1] == "classify" and "--explain" not in arguments:
                assert output.strip() == expected, command


@pytest.mark.parametrize("doc", list(filter(has_examples, DOCS)), ids=lambda doc: doc.name)
def test_examples_run_in_order_in_an_empty_directory(doc, site, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, code in read_code_blocks(doc):
        if language == "python":
            run_python(code, namespace, capsys)
        elif language == "sh":
            run_shell(code, capsys)


def list_anchors(doc):
    """Return the fragment identifiers that GitHub generates for the headings of `doc`."""
    headings = re.findall(r"(?m)^#+ (.*)", read_prose(doc))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("doc", DOCS, ids=lambda doc: doc.name)
def test_relative_links_resolve(doc):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", read_prose(doc)):
        target = doc.parent / path if path else doc
        assert target.exists(), path
        if anchor and target.suffix == ".md":
            assert anchor in list_anchors(target), f"{path}#{anchor}"
