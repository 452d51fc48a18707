"""The base of validated records, and reading them from the project's YAML files."""

from pathlib import Path
from typing import TypeVar

import msgspec
import yaml

from spbench._errors import UsageError


# Not pydantic, which takes 0.15 s to import: nearly half of a command that has nothing to do.
class Model(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


_T = TypeVar("_T")


def read_yaml(path: Path, shape: type[_T]) -> _T:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        with path.open("rb") as file:
            return msgspec.convert(yaml.load(file, Loader=loader), shape, strict=False)
    except yaml.YAMLError as error:
        raise UsageError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    except msgspec.ValidationError as error:
        raise UsageError(f"{path}: {error}.") from None
