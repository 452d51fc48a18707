"""The base of validated records, and loading the project's own YAML files into them."""

from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from spbench._util.errors import UsageError

_T = TypeVar("_T")
FAST_LOADER: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


# We do not use pydantic, whose import takes 0.15 s: nearly half of a command with nothing to do.
class Model(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


def read_yaml(path: Path, shape: type[_T]) -> _T:
    try:
        with path.open("rb") as file:
            return msgspec.convert(yaml.load(file, Loader=FAST_LOADER), shape, strict=False)
    except yaml.YAMLError as error:
        raise UsageError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    except msgspec.ValidationError as error:
        raise UsageError(f"{path}: {error}.") from None
