"""inputs/manifest.yaml: the public files that inputs are made from."""

from functools import cache

from spbench._util import paths
from spbench._util.structs import Model, read_yaml


class Download(Model, frozen=True):
    title: str
    repository: str
    commit: str
    folder: str  # The files are in this folder of the repository.
    checksums: str  # This file, beside the manifest, lists the files and their hashes.
    bytes: int
    licence: str
    credit: str
    archive_sha256: str = ""  # This is given if the repository has only <folder>.tar.gz.

    def files(self) -> dict[str, str]:
        """The SHA-256 of each file, by its path below `folder`."""
        lines = (paths.MANIFEST.parent / self.checksums).read_text("utf-8").splitlines()
        return {name: sha256 for sha256, name in (line.split(maxsplit=1) for line in lines)}

    @property
    def attribution(self) -> str:
        return f"{self.credit}. Licence: {self.licence}."


@cache
def manifest() -> dict[str, Download]:
    return read_yaml(paths.MANIFEST, dict[str, Download])
