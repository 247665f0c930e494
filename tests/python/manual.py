"""The manual's pages, and a folder in which their examples run. See docs/development.md."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.anchors import anchors_plugin

from helpers import BUILD, EXAMPLES, ROOT

MARKDOWN = MarkdownIt("commonmark").enable("table").use(anchors_plugin, max_level=6)


@dataclass
class Block:
    """Fenced code. `marks` are the words KEY=VALUE after its language."""

    path: Path
    line: int
    language: str
    marks: dict[str, str]
    code: str


class Page:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = str(path.relative_to(ROOT))
        self.tokens = MARKDOWN.parse(path.read_text())

    def blocks(self) -> list[Block]:
        """In order, with those that an HTML comment hides."""
        return list(self._blocks(self.tokens, 0))

    def _blocks(self, tokens: list[Token], offset: int) -> Iterator[Block]:
        for token in tokens:
            line = offset + (token.map or [0])[0] + 1
            if token.type == "fence":
                language, *words = token.info.split() or [""]
                marks = dict(word.partition("=")[::2] for word in words)
                yield Block(self.path, line, language, marks, token.content)
            elif token.type == "html_block" and token.content.startswith("<!--"):
                hidden = token.content.removeprefix("<!--")
                yield from self._blocks(MARKDOWN.parse(hidden), line - 1)

    def inline(self, kind: str) -> list[Token]:
        return [one for token in self.tokens for one in token.children or [] if one.type == kind]

    def pictures(self) -> list[str]:
        return [str(image.attrs["src"]) for image in self.inline("image")]

    def links(self) -> list[str]:
        return [str(link.attrs["href"]) for link in self.inline("link_open")] + self.pictures()

    def sections(self) -> dict[str, str]:
        """The text under each heading, by its anchor."""
        texts: dict[str, str] = {}
        for token in self.tokens:
            if token.type == "heading_open":
                anchor = str(token.attrs["id"])
                texts[anchor] = ""
            elif token.type == "inline":
                texts[anchor] += token.content + "\n"
        return texts


PAGES = [Page(path) for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]]


class Session:
    """Runs one page's blocks in the current folder, as a reader who types them in."""

    def __init__(self) -> None:
        self.output = ""
        self._names: dict[str, Any] = {}
        self._shells: list[subprocess.Popen[bytes]] = []
        path = [str(BUILD / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
        self.variables = {
            "EXAMPLES": str(EXAMPLES),
            "PATH": os.pathsep.join(path),
            "PYTHONPATH": str(BUILD / "python"),
            "no_proxy": "localhost,127.0.0.1",
        }
        # Another program may have the manual's port.
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = str(probe.getsockname()[1])

    def run(self, block: Block) -> None:
        # The blank lines make errors give the page's own line numbers.
        code = "\n" * block.line + block.code.replace("8080", self._port)
        if block.language == "python":
            exec(compile(code, block.path, "exec"), self._names)
            return
        # A server that the block leaves running would keep a pipe open.
        with tempfile.TemporaryFile() as log:
            shell = subprocess.Popen(
                ["bash", "-euo", "pipefail", "-c", code],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            self._shells.append(shell)
            status = shell.wait(timeout=300)
            log.seek(0)
            self.output = log.read().decode(errors="replace")
        print(self.output)
        assert status == 0, f"the example at {block.path}:{block.line} failed"

    def close(self) -> None:
        plt.close("all")
        for shell in self._shells:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
            shell.wait()
