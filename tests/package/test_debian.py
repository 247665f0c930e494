"""The packages from CPack, unpacked into a scratch folder."""

import re
from pathlib import Path

from outside import PACKAGES, check_program, hiding, only, owner, run


def dependencies(name: str) -> set[str]:
    field = run("dpkg-deb", "--field", only(f"{name}_*.deb"), "Depends", cwd=PACKAGES)
    return {entry.split()[0] for entry in field.split(",")}


def test_the_program_runs_and_depends_on_just_what_it_links(tmp_path: Path) -> None:
    run("dpkg-deb", "--extract", only("credent_*.deb"), tmp_path, cwd=tmp_path)
    program = tmp_path / "usr/bin/credent"
    check_program(program, tmp_path)
    linking = (program, tmp_path / "usr/lib/libcredent_service.so")
    needed = re.findall(
        r"Shared library: \[(lib.*)\]", run("readelf", "-d", *linking, cwd=tmp_path)
    )
    paths = dict(re.findall(r"(\S+) => (\S+)", run("ldd", *linking, cwd=tmp_path)))
    assert dependencies("credent") == {owner(Path(paths[name])) for name in needed}


def test_find_package_works_from_the_development_package(tmp_path: Path) -> None:
    for name in "credent", "credent-dev":
        run("dpkg-deb", "--extract", only(f"{name}_*.deb"), tmp_path, cwd=tmp_path)
    example = "usr/share/credent/examples/pendulum"
    run(*hiding(), "cmake", example, f"-DCMAKE_PREFIX_PATH={tmp_path}/usr", cwd=tmp_path)
    assert {"credent", "libeigen3-dev", "libsleef-dev"} <= dependencies("credent-dev")


def test_apt_can_satisfy_them() -> None:
    plan = run("apt-get", "install", "--simulate", *PACKAGES.glob("*.deb"), cwd=PACKAGES)
    assert "Inst credent-dev " in plan
