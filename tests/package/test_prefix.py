"""`cmake --install`, and a project that uses the result after it was moved."""

import re
import shutil
from pathlib import Path

import pytest

from outside import BUILD, PLUGIN, ROOT, check_program, hiding, number_after, nvidia_card, run


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder / "first", cwd=folder)
    return (folder / "first").rename(folder / "moved here")


def configure(prefix: Path, folder: Path, *options: str, fails: bool = False) -> str:
    shutil.copytree(prefix / "share/credent/examples/pendulum", folder, dirs_exist_ok=True)
    command = ["cmake", "-G", "Ninja", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", *options]
    return run(*hiding(), *command, cwd=folder, fails=fails)


@pytest.fixture(scope="module")
def example(prefix: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("pendulum")
    configure(prefix, folder)
    run(*hiding(), "cmake", "--build", "build", cwd=folder)
    return folder


def test_the_program_fits_and_filters(prefix: Path, tmp_path: Path) -> None:
    check_program(prefix / "bin/credent", tmp_path)


def test_it_has_the_plugins_of_the_build(prefix: Path) -> None:
    for plugin in PLUGIN, "lib/libcredent_mpi.so":
        assert (prefix / plugin).exists() == (BUILD / plugin).exists()


def test_no_file_of_cmake_names_the_checkout(prefix: Path) -> None:
    for file in (prefix / "lib/cmake/credent").iterdir():
        assert str(ROOT) not in file.read_text(), file


def test_an_outside_project_runs_its_own_model(example: Path) -> None:
    output = run(*hiding(), "build/track", cwd=example)
    # The sensor alone is off by more than 0.05.
    assert number_after("error of the angle", output) < 0.025
    assert number_after("components of the orbit", output) > 1
    assert (example / "build/pendulum_model/on_gpu.o").exists() == (BUILD / PLUGIN).exists()


def test_an_outside_project_finds_the_cuda_plugin(prefix: Path, example: Path) -> None:
    with nvidia_card(prefix) as (machine, expected):
        assert expected in run(*machine, "build/track", cwd=example)


def test_a_missing_package_is_named(prefix: Path, tmp_path: Path) -> None:
    output = configure(prefix, tmp_path, "-DCMAKE_DISABLE_FIND_PACKAGE_TBB=ON", fails=True)
    assert "sudo apt-get install libtbb-dev\n" in output


@pytest.mark.parametrize(
    ("flag", "advice"),
    [("-DEIGEN_MAX_ALIGN_BYTES=32", "same -march"), ("-fsanitize=address", "ALREADY_ALIGNED=1")],
)
def test_flags_that_change_eigens_memory_are_refused(
    prefix: Path, tmp_path: Path, flag: str, advice: str
) -> None:
    configure(prefix, tmp_path, f"-DCMAKE_CXX_FLAGS={flag}", "-DCREDENT_CUDA=OFF")
    commands = run("ninja", "-C", "build", "-t", "commands", "track", cwd=tmp_path).splitlines()
    assert not any("on_gpu.cu" in command for command in commands)
    (check,) = (line for line in commands if re.search(r"track.dir.* -c .*eigen_check", line))
    assert advice in run(
        "sh", "-c", check.replace(" -c ", " -E "), cwd=tmp_path / "build", fails=True
    )
