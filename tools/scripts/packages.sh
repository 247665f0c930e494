# shellcheck shell=bash
# Installs what tools/run lacks: Debian or Ubuntu packages, and Python packages in build/venv.

# need <purpose>... installs the packages of each purpose.
need() {
  local purpose packages=()
  for purpose; do
    case $purpose in
      build)
        add_listed compiler tools finders library program
        ! command -v ompi_info >/dev/null || packages+=(libopenmpi-dev)
        ;;
      demo) packages+=(jq) ;;
      demo-world) packages+=(python3) ;;
      # Ubuntu has Chromium only as a snap.
      browser) ! grep -qsx ID=debian /etc/os-release || packages+=(chromium fonts-dejavu-core) ;;
      test)
        packages+=(curl libgmock-dev libgtest-dev librandom123-dev libthrust-dev libopenmpi-dev
          openmpi-bin python3 raptor2-utils)
        [[ $HOSTTYPE != x86_64 ]] || packages+=(g++-aarch64-linux-gnu qemu-user)
        ;;
      kernel-bench) packages+=(libbenchmark-dev python3 xz-utils) ;;
      peers) packages+=(libarmadillo-dev libopenblas-dev python3-venv time) ;;
      pictures) packages+=(fonts-dejavu-core librsvg2-bin) ;;
      jetpack) packages+=(g++-11) ;;
      python)
        add_listed python
        packages+=(python3-venv)
        ;;
      package) packages+=(dpkg-dev file git) ;;
      lint) packages+=(clang-format clang-tidy git python3-venv shellcheck) ;;
    esac
  done
  install_packages "${packages[@]}"
}

# add_listed <needed by>... adds to `packages` from the list that CMake reads too.
add_listed() {
  local package user
  while read -r package user _; do
    if [[ $package == [!#]* && " $* " == *" $user "* ]]; then packages+=("$package"); fi
  done <tools/cmake/packages.txt
}

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt, so nothing is installed for you. If a step fails, install" \
      "what corresponds to these Debian packages: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
      grep -x installed >/dev/null || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  # One unreachable source fails the update, yet the packages usually come from another.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null ||
    fail "could not install packages; as root, run: apt-get install ${missing[*]}"
}

has_recent_python() {
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'
}

# Puts the pinned Python packages, and the interpreter that has them, first on the PATH.
use_python_packages() {
  local venv=$PWD/build/venv
  if ! cmp --silent tools/requirements.txt "$venv/requirements.txt"; then
    has_recent_python ||
      fail "the packages in tools/requirements.txt need python3 to be 3.11 or newer"
    echo "Installing tools/requirements.txt into build/venv"
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --no-compile --requirement tools/requirements.txt
    cp tools/requirements.txt "$venv"
  fi
  PATH=$venv/bin:$PATH
}

# use_jetpack_tools <folder> puts JetPack 6's versions of CMake and CUDA first on the PATH.
use_jetpack_tools() {
  local packages=(cmake=3.22 cuda-version=12.6 cuda-nvcc-impl cuda-cudart-static cuda-driver-dev
    cuda-nvrtc-dev libcublas-dev libcusolver-dev)
  if ! cmp --silent <(echo "${packages[*]}") "$1/packages.txt"; then
    command -v micromamba >/dev/null ||
      fail "CMake 3.22 and CUDA 12.6 come from conda-forge; install micromamba to fetch them"
    rm -rf "$1"
    micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge \
      "${packages[@]}"
    echo "${packages[*]}" >"$1/packages.txt"
  fi
  PATH=$1/bin:$PATH
}
