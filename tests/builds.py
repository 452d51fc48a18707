"""Sharing what `spbench compile` has built, so that no test builds it again."""

import shlex
import shutil
from pathlib import Path

from spbench._toolchain.builder import build_folder
from spbench._toolchain.compiler import find_compiler
from spbench._util import paths

SHARED_CACHE = paths.cache()


def new_cache(folder, sharing):
    """Makes `folder` fit for SPBENCH_CACHE, with links to these parts of the shared cache."""
    for name in sharing:
        if (SHARED_CACHE / name).exists():
            (folder / name).symlink_to(SHARED_CACHE / name)
    return folder


def shared_build():
    return SHARED_CACHE / "build" / build_folder(find_compiler()).name


def copy_of_cache(folder):
    """The copy has its own lock. Its files keep their times, so Ninja finds them up to date."""
    (SHARED_CACHE / "inputs").mkdir(exist_ok=True)
    built = shared_build()
    ignored = shutil.ignore_patterns("own", "lib")
    shutil.copytree(built, folder / "build" / built.name, ignore=ignored)
    return new_cache(folder, sharing=["inputs", "prefix"])


def write_reusing_compiler(file, *targets):
    """Writes a compiler that copies the shared build's objects of these targets.

    It still preprocesses their sources, so a missing file is an error.
    """
    compiler = shlex.join(find_compiler().command)
    objects = "|".join(f"CMakeFiles/{target}.dir/*.o" for target in targets)
    Path(file).write_text(f"""#!/bin/sh
for word; do
  [ "$previous" = -o ] && output=$word
  previous=$word
done
case $output in
  {objects})
    {compiler} "$@" -E && exec cp {shlex.quote(str(shared_build()))}/"$output" "$output"
    exit 1
esac
exec {compiler} "$@"
""")
    Path(file).chmod(0o755)
    return Path(file).absolute()
