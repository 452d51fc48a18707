#!/usr/bin/env bash
# Builds and checks the last commit with other toolchains, as docs/install.md reports.
#
#   scripts/platforms.sh FOLDER [NAME ...]
#
# FOLDER gets the toolchains and the clones, some GB each, and is used again by the next call.
# The names are gcc11, gcc15, clang, mpich, opencv5 and debian13, and the default is all of them.
# debian13 needs root and debootstrap, and the others need micromamba.
set -euo pipefail
root=$(dirname -- "$(dirname -- "$(readlink -f -- "$0")")")
mkdir -p "${1:?name a folder to work in}"
work=$(readlink -f -- "$1")
shift
libraries=(bzip2 tbb-devel pcre2 libpcap)

# clone FOLDER: makes the folder hold the last commit, and enters it.
clone() {
  [ -d "$1" ] || git clone -q "$root" "$1"
  cd "$1"
  git fetch -q "$root" HEAD
  git checkout -q --detach FETCH_HEAD
}

# with_packages NAME PACKAGE...: installs them from conda-forge, where spbench will look first.
with_packages() {
  export CMAKE_PREFIX_PATH=$work/$1 SPBENCH_CACHE=$work/$1-cache
  shift
  [ -d "$CMAKE_PREFIX_PATH/conda-meta" ] ||
    micromamba create -q -y -p "$CMAKE_PREFIX_PATH" --override-channels -c conda-forge "$@"
}

check() {
  ./spbench exec -quiet -nthreads 2 -test-result -results "$work/results" "$@"
}

# This builds everything that the toolchain has the libraries for, and checks a run on each engine.
build_and_check() {
  "${CXX:-c++}" --version | sed -n 1p
  ./spbench compile -quiet
  .venv/bin/python --version
  check -bench 'bzip2_threads_farm,bzip2_tbb_farm,fraud_threads_farm,ysb_tbb_key-farm'
  check -bench 'aggregate_threads_key-farm,nexmark_epochs,grep_epochs,join_epochs'
  ./spbench exec -quiet -program cat -items 1000 -results "$work/results"
}

gcc11() {
  with_packages gcc11 gxx=11 sysroot_linux-64=2.28 "${libraries[@]}"
  clone "$work/clone"
  CXX=$work/gcc11/bin/g++ build_and_check
}

gcc15() {
  with_packages gcc15 gxx=15 python=3.14 "${libraries[@]}"
  clone "$work/clone-python3.14"
  CXX=$work/gcc15/bin/g++ SPBENCH_PYTHON=$work/gcc15/bin/python build_and_check
}

clang() {
  with_packages clang clangxx "${libraries[@]}"
  clone "$work/clone"
  CXX=$work/clang/bin/clang++ build_and_check
}

mpich() {
  with_packages mpich mpich
  clone "$work/clone"
  "$work/mpich/bin/mpichversion" | sed -n 1p
  check -bench synthetic_mpi,bzip2_mpi
}

# conda-forge's compiler does not see the system's OpenCV 4.
opencv5() {
  with_packages opencv5 gxx=15 libopencv=5
  clone "$work/clone"
  CXX=$work/opencv5/bin/g++ ./spbench list -bench lane_sequential -json | grep 'has version 5'
}

debian13() {
  local system=$work/debian13
  [ -x "$system/usr/bin/git" ] ||
    debootstrap --variant=minbase --include=python3,git,ca-certificates,procps trixie "$system"
  cp -L /etc/resolv.conf /etc/hosts "$system/etc/"
  cp -r /usr/local/share/ca-certificates "$system/usr/local/share/"
  clone "$system/spbench"
  # The mounts end with the namespace.
  unshare --mount sh -ec '
    for folder in /dev /proc /sys ${SPBENCH_INPUT_MIRROR:-} ${CPATH:-}; do
      mkdir -p "$0$folder"
      mount --rbind "$folder" "$0$folder"
    done
    PATH=/usr/sbin:/usr/bin CI=1 chroot "$0" sh -ec "
      update-ca-certificates; cd /spbench; ./spbench demo; tests/run"' "$system"
}

[ $# -gt 0 ] || set -- gcc11 gcc15 clang mpich opencv5 debian13
failed=()
for name in "$@"; do
  printf '\n== %s (at %d s)\n' "$name" "$SECONDS"
  set +e
  (set -e; "$name")
  [ $? = 0 ] || failed+=("$name")
  set -e
done
printf '\n== Failed: %s\n' "${failed[*]:-none}"
[ ${#failed[@]} = 0 ]
