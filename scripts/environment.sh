# Makes the checkout's .venv. Sourced, with $root set, by ./spbench, tests/run and .ci/run.

# ensure_environment [EXTRA...]: returns at once if .venv matches pyproject.toml and this location.
ensure_environment() {
  wanted="$root $(cat "$root/pyproject.toml")"
  environment_is_current "$@" && return
  [ -w "$root" ] || { [ -w "$root/.venv" ] && [ -w "$root/.venv.lock" ]; } ||
    stop "$root is read-only, so its .venv cannot be set up. Copy it to a folder of your own, or \
install it with: python3 -m venv ~/spbench && ~/spbench/bin/pip install '$root'"
  (
    # Another command may be doing the same. Some cluster file systems have no locks.
    flock 9 2>/dev/null || true
    environment_is_current "$@" || make_environment "$@"
  ) 9>"$root/.venv.lock" >&2
}

environment_is_current() {
  [ -x "$root/.venv/bin/python" ] || return 1
  for part in base "$@"; do
    [ "$(cat "$root/.venv/installed-$part" 2>/dev/null)" = "$wanted" ] || return 1
  done
}

stop() {
  echo "Error: $1" >&2
  exit 2
}

# install_debian_packages PACKAGE...: asks first, on a terminal.
install_debian_packages() {
  command -v apt-get >/dev/null || stop "install your system's equivalent of $*, and run this again."
  sudo=
  if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || stop "ask an administrator to run: apt-get install $*${without_root:-}"
    sudo=sudo
  fi
  echo "Needed from the system: ${sudo:+sudo }apt-get install $*" >&2
  if [ -t 0 ] && [ -z "${CI:-}" ]; then
    printf 'Install now? [Y/n] ' >&2
    read -r answer
    case $answer in '' | [Yy]*) ;; *) stop "nothing was installed." ;; esac
  fi
  $sudo apt-get update -qq >&2 || true # an old index may still do
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2 ||
    stop "apt-get could not install $*${without_root:-.}"
}

# install_test_tools [PROGRAM[:PACKAGE]...]: installs GoogleTest, ffmpeg and those programs, if they are missing.
install_test_tools() {
  lacking=
  printf '#include <gtest/gtest_pred_impl.h>\n' | ${CXX:-c++} -E -x c++ - >/dev/null 2>&1 ||
    lacking=libgtest-dev
  for program in ffmpeg "$@"; do
    command -v "${program%:*}" >/dev/null || lacking="$lacking ${program#*:}"
  done
  [ -z "$lacking" ] || install_debian_packages $lacking
}

# fetch_kafka: has Maven copy the jars of a Kafka broker, which the tests start, into .venv/kafka.
fetch_kafka() {
  [ ! -d "$root/.venv/kafka" ] || return 0
  mvn -q -B -f "$root/tests/kafka.pom.xml" dependency:copy-dependencies \
    -DoutputDirectory="$root/.venv/kafka.part" >&2 && mv "$root/.venv/kafka.part" "$root/.venv/kafka"
}

find_python() {
  for python in ${SPBENCH_PYTHON:-python3 python3.14 python3.13 python3.12 python3.11}; do
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return
  done
  stop "spbench needs Python 3.11 or later. Install it, or name it in SPBENCH_PYTHON."
}

make_environment() {
  echo "Setting up $root/.venv ..."
  if ! "$root/.venv/bin/python" -c 'import pip' 2>/dev/null; then
    find_python
    without_root=". Or name a Python that has venv, such as conda-forge's, in SPBENCH_PYTHON."
    "$python" -c 'import ensurepip, venv' 2>/dev/null || install_debian_packages \
      "$("$python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')"
    without_root=
    "$python" -m venv --clear "$root/.venv" || stop "could not make $root/.venv."
  fi
  (cd "$root" && .venv/bin/python -m pip install --quiet --disable-pip-version-check \
    --editable ".${1:+[$(echo "$@" | tr ' ' ,)]}") || stop "pip could not install spbench's Python packages."
  # Where PYTHONDONTWRITEBYTECODE is set, every command would otherwise compile the source again.
  "$root/.venv/bin/python" -m compileall -q "$root/src" || true
  for part in base "$@"; do printf '%s' "$wanted" >"$root/.venv/installed-$part"; done
}
