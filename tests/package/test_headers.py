"""The modules share one namespace, and a program may link them all."""

from pathlib import Path

from outside import ROOT, run


def test_no_two_headers_define_the_same_name(tmp_path: Path) -> None:
    """Internal ones count too: the linker would silently give two types one destructor."""
    headers = sorted({*ROOT.glob("include/**/*.hpp"), *ROOT.glob("host/**/*.hpp")})
    headers.remove(ROOT / "include/credent/filter/model.hpp")
    (tmp_path / "all.cpp").write_text("".join(f'#include "{header}"\n' for header in headers))
    eigen = run("pkg-config", "--cflags", "eigen3", cwd=tmp_path).split()
    flags = ["-std=c++20", "-fsyntax-only", f"-I{ROOT}", f"-I{ROOT}/include", *eigen]
    # Some are compiled once for each instruction set.
    flags += ["-DCREDENT_TARGET=any", "-DCREDENT_VECTOR_BYTES=16"]
    run("c++", *flags, "all.cpp", cwd=tmp_path)
