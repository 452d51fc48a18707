"""inputs/manifest.yaml: the public files that inputs are made from."""

from functools import cache

from spbench import _paths
from spbench._model import Model, read_yaml


class Download(Model, frozen=True):
    title: str
    repository: str
    commit: str
    path: str
    sha256: str
    bytes: int
    unpacked_bytes: int
    licence: str
    credit: str

    @property
    def url(self) -> str:
        return f"https://raw.githubusercontent.com/{self.repository}/{self.commit}/{self.path}"


@cache
def manifest() -> dict[str, Download]:
    return read_yaml(_paths.MANIFEST, dict[str, Download])
