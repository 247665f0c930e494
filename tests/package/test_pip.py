"""`pip install` of the wheel and of a git URL, each into a fresh virtual environment."""

import json
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from outside import (
    BUILD,
    PLUGIN,
    ROOT,
    check_program,
    hiding,
    number_after,
    nvidia_card,
    only,
    owner,
    run,
)

#: What manylinux expects of every system.
# What the manylinux policy leaves to the system.
SYSTEM = re.compile(r"ld-linux|lib(c|dl|expat|gcc_s|m|pthread|rt|stdc\+\+|z)\.so")
SERVICE_PLUGIN = "lib/libcredent_service.so"
USE = """
import credent, numpy
rows = numpy.array([[1.0], [3], [0], [4]] * 25)
print("fitted:", credent.Density(components=1).fit(rows).mixture_.means[0, 0])
print("filtered:", credent.KalmanFilter(1, 0, 1, 1, [0], 1).filter(rows).means[-1, 0])
"""


@pytest.fixture(scope="module")
def repository(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The working tree as one commit, so that changes are tested before they are committed."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-zco", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in ["init"], ["add", "--all"], ["commit", "--no-gpg-sign", "--message=Test"]:
        run(*git, *step, cwd=folder)
    return folder


@pytest.fixture(scope="module", params=["wheel", "git"])
def venv(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "wheel":
        source = shutil.copy(only("*.whl"), folder)
    else:
        source = f"git+file://{request.getfixturevalue('repository')}"
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    work = folder / "work"
    work.mkdir()
    # The same versions and relative paths as in the ordinary build, whose objects ccache has.
    pins = shutil.copy(ROOT / "tools/requirements.txt", folder)
    shared = {"PIP_CONSTRAINT": pins, "PIP_BUILD_CONSTRAINT": pins}
    shared |= {"TMPDIR": work, "CCACHE_BASEDIR": work}
    run(*hiding(), "venv/bin/pip", "install", "--no-compile", source, cwd=folder, env=shared)
    shutil.rmtree(work)
    return folder / "venv"


def package_in(venv: Path) -> Path:
    (package,) = venv.glob("lib/python*/site-packages/credent")
    return package


def test_python_fits_and_filters_without_cuda(venv: Path) -> None:
    without_cuda = hiding(*Path("/usr/local").glob("cuda*"))
    output = run(*without_cuda, "bin/python", "-W", "error", "-c", USE, cwd=venv)
    assert number_after("fitted", output) == pytest.approx(2)
    assert number_after("filtered", output) == pytest.approx(200 / 101)


def test_the_command_fits_and_filters(venv: Path, tmp_path: Path) -> None:
    check_program(venv / "bin/credent", tmp_path)


def test_the_command_shares_a_fit_among_ranks(venv: Path, tmp_path: Path) -> None:
    if not (BUILD / "lib/libcredent_mpi.so").exists() or not shutil.which("mpirun"):
        pytest.skip("this needs Open MPI")
    for name, rows in ("low.csv", "0\n1\n"), ("high.csv", "3\n4\n"):
        (tmp_path / name).write_text("y\n" + rows * 25)
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    fit = ["fit", "low.csv", "high.csv", "--components", "1", "-o", "model.json"]
    run(*mpirun, venv / "bin/credent", *fit, cwd=tmp_path)
    assert json.loads((tmp_path / "model.json").read_text())["means"] == [[pytest.approx(2)]]


def test_both_find_the_cuda_plugin(venv: Path) -> None:
    listing = "import credent; print(credent.devices()[-1].problem)"
    with nvidia_card(package_in(venv)) as (machine, expected):
        assert expected in run(*machine, "bin/python", "-c", listing, cwd=venv)
        assert expected in run(*machine, "bin/credent", "devices", cwd=venv)


@pytest.mark.parametrize("venv", ["wheel"], indirect=True)
def test_the_wheel_carries_its_libraries(venv: Path) -> None:
    package = package_in(venv)
    binaries = [package / "bin/credent", *package.glob("_core.*.so")]
    if (BUILD / PLUGIN).exists():
        binaries.append(package / PLUGIN)
    found = re.findall(r"(\S+) => (\S+)", run("ldd", *binaries, cwd=venv))
    assert any(name.startswith("libtbb") for name, _ in found)
    for name, path in found:
        assert SYSTEM.match(name) or Path(path).is_relative_to(venv), f"{name} is {path}"
    service = dict(re.findall(r"(\S+) => (\S+)", run("ldd", package / SERVICE_PLUGIN, cwd=venv)))
    for name, path in service.items():
        outside = SYSTEM.match(name) or name.startswith(("libssl.so", "libcrypto.so"))
        assert outside or Path(path).is_relative_to(venv), f"{name} is {path}"


def test_each_carried_library_has_its_notice() -> None:
    files = [Path(name) for name in zipfile.ZipFile(only("*.whl")).namelist()]
    notices = {file.stem for file in files if file.parent.name == "licenses"}
    assert {"LICENSE", "libeigen3-dev", "nanobind", "robin-map"} <= notices
    carried = [file.name for file in files if file.parent.name == "credent.libs"]
    assert carried
    for library in carried:
        # auditwheel adds a hash to the name.
        link = re.sub(r"-[0-9a-f]{8}\.so.*", ".so", library)
        path = run("c++", f"-print-file-name={link}", cwd=ROOT).strip()
        assert owner(Path(path)) in notices


@pytest.mark.parametrize(
    ("lack", "packages"),
    [
        ({"CMAKE_ARGS": "-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON"}, "libfmt-dev\n"),
        (
            {"PKG_CONFIG_LIBDIR": "/nonexistent"},
            "liblbfgs-dev libsleef-dev libcpp-httplib-dev libzstd-dev\n",
        ),
        ({"CMAKE_ARGS": "", "CXX": "absent++"}, "g++ pkg-config "),
    ],
)
def test_a_source_install_names_what_is_missing(
    repository: Path, tmp_path: Path, lack: dict[str, str], packages: str
) -> None:
    pip = [sys.executable, "-m", "pip", "install", "--no-build-isolation", "--target", tmp_path]
    output = run(*pip, f"git+file://{repository}", cwd=tmp_path, env=lack, fails=True)
    assert f"sudo apt-get install {packages}" in output
