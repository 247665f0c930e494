"""The manual's examples run, its links resolve, and it has the program's options."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from PIL import Image

from helpers import BUILD, ROOT
from manual import PAGES, Block, Page, Session

MAX_PICTURE_BYTES = 64_000
#: What a block can need that a test cannot give it. CI does have `data` and a `browser`.
OUT_OF_REACH = {"checkout", "cluster", "network", "robot"}
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def can_run(block: Block) -> bool:
    need = block.marks.get("needs")
    if need == "data":
        return Path(os.environ.get("CREDENT_DATA", "none"), "filter").is_dir()
    if need == "browser" and not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    return need not in OUT_OF_REACH


def wording(text: str) -> str:
    """Without the numbers, which differ between processors, and the spaces that align them."""
    return re.sub(r"[\d\s.,+-]+", "", text)


def redraw(drawn: Path, kept: Path) -> None:
    """As a PNG of few colours, since the SVG of a density is several times as large."""
    if drawn.suffix == ".svg":
        subprocess.run(["rsvg-convert", "-b", "white", drawn, "-o", kept], check=True)
        drawn = kept
    with Image.open(drawn) as image:
        image.convert("RGB").quantize(64, Image.Quantize.FASTOCTREE).save(kept, optimize=True)


def check_pictures(page: Page) -> None:
    """Each picture of a job comes from a file of the same stem that its examples wrote."""
    assert page.pictures()
    for picture in page.pictures():
        kept = page.path.parent / picture
        drawn = [one for one in Path().glob(f"{kept.stem}.*") if one.suffix in (".png", ".svg")]
        assert drawn, f"no example draws {kept.name}"
        if os.environ.get("CREDENT_REDRAW"):
            redraw(drawn[0], kept)
        assert kept.stat().st_size <= MAX_PICTURE_BYTES


@each_page
def test_examples_run(page: Page, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CREDENT_TOKEN", raising=False)
    with closing(Session()) as session:
        for name, value in session.variables.items():
            monkeypatch.setenv(name, value)
        for block in filter(can_run, page.blocks()):
            if "file" in block.marks:
                Path(block.marks["file"]).write_text(block.code)
            elif "excerpt" in block.marks:
                source = (ROOT / block.marks["excerpt"]).read_text()
                assert [
                    line for line in block.code.splitlines() if line.strip() not in source
                ] == []
            elif "output" in block.marks:
                for line in block.code.splitlines():
                    assert wording(line) in wording(session.output), f"no output like: {line}"
            elif block.language in ("sh", "python"):
                session.run(block)
    if page.path.parent.name == "jobs":
        check_pictures(page)


@each_page
def test_no_block_escapes_by_a_misspelling(page: Page) -> None:
    for block in page.blocks():
        assert block.language in ("sh", "python", "cpp", "cmake", "json", "yaml", "text")
        assert set(block.marks) <= {"needs", "file", "excerpt", "output"}
        assert block.marks.get("needs", "data") in {"browser", "data", *OUT_OF_REACH}


def test_cpp_examples_compile(tmp_path: Path) -> None:
    """Each page is one function, in which a block sees the names of those before it."""
    includes, functions = [], []
    for number, page in enumerate(PAGES):
        blocks = [one for one in page.blocks() if one.language == "cpp" and not one.marks]
        functions.append(f"namespace page{number} {{ void examples() {{")
        for block in blocks:
            functions += ["{", f'#line {block.line + 1} "{page.name}"']
            for line in block.code.splitlines():
                includes.append(line if line.startswith("#include") else "")
                functions.append("" if line.startswith("#include") else line)
        functions.append("}" * (len(blocks) + 2))
    source = tmp_path / "examples.cpp"
    source.write_text("\n".join(includes + functions))
    eigen = subprocess.check_output(["pkg-config", "--cflags", "eigen3"], text=True).split()
    options = ["-std=c++20", "-fsyntax-only", f"-I{ROOT}/include", *eigen]
    subprocess.run([os.environ.get("CXX", "c++"), *options, source], check=True)


def test_links_resolve() -> None:
    pages = {page.path: page for page in [*PAGES, Page(ROOT / "CHANGELOG.md")]}
    broken, reached = [], {ROOT / "README.md", ROOT / "CHANGELOG.md"}
    for page in pages.values():
        for url in map(urlsplit, page.links()):
            target = (page.path.parent / url.path).resolve() if url.path else page.path
            anchors = pages[target].sections() if target in pages else {}
            if not url.scheme and not (target.exists() and unquote(url.fragment) in ["", *anchors]):
                broken.append(f"{page.name}: {url.geturl()}")
            if target != page.path:
                reached.add(target)
    assert broken == []
    assert {*pages, *ROOT.glob("docs/images/*")} - reached == set()


def options_by_command(*command: str) -> Iterator[tuple[str, set[str]]]:
    text = subprocess.check_output([BUILD / "bin/credent", *command, "--help"], text=True)
    below = re.findall(r"^  (\w+)", text.partition("\nCommands:")[2], re.MULTILINE)
    for name in below:
        yield from options_by_command(*command, name)
    if not below:
        yield "-".join(command), set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", text, re.MULTILINE))


def test_the_manual_has_exactly_the_options_of_the_program() -> None:
    offered = dict(options_by_command())
    sections = Page(ROOT / "docs/commands.md").sections()
    common = set(OPTION.findall(sections["every-command"])) | {"--help"}
    faults = []
    for command, options in offered.items():
        named = set(OPTION.findall(sections[command]))
        faults += [f"commands.md lacks {command} {one}" for one in options - named - common]
        faults += [f"{command} has no {one}" for one in named - options]
    known = {"--version"}.union(*offered.values())
    # These also name the options of build tools and benchmarks.
    others = ("development.md", "installing.md", "performance.md")
    for page in (page for page in PAGES if page.path.name not in others):
        for code in page.inline("code_inline"):
            if code.content.startswith(("--", "credent ")):
                unknown = set(OPTION.findall(code.content)) - known
                faults += [f"{page.name} names {one}" for one in unknown]
    assert not faults, "\n".join(sorted(faults))
