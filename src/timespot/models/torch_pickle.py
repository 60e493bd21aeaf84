"""The tensors of a `pytorch_model.bin`, without PyTorch. Many CLIP models have no other weights.

The file is an uncompressed ZIP archive: a pickle that describes the tensors, and a member for each one's bytes.
"""

import pickle
import struct
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np

_DTYPES = {"FloatStorage": "float32", "HalfStorage": "float16", "BFloat16Storage": "bfloat16", "LongStorage": "int64"}


def pickled_tensors(path: Path) -> dict[str, np.ndarray]:
    """Mapped from the file. The pickle can name nothing but the parts of a tensor, so it runs no code."""
    content = np.memmap(path, np.uint8, "r")

    def tensor(storage: np.ndarray, first: int, shape: tuple, strides: tuple, *unused: object) -> np.ndarray:
        size = storage.itemsize
        return np.ndarray(shape, storage.dtype, storage, first * size, [stride * size for stride in strides])

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            allowed = _DTYPES | {"OrderedDict": OrderedDict, "_rebuild_tensor_v2": tensor}
            if name not in allowed:
                raise pickle.UnpicklingError(f"it holds {module}.{name}, which is no tensor")
            return allowed[name]

        def persistent_load(self, storage: Any) -> np.ndarray:
            _, dtype, key, _, length = storage
            header = archive.getinfo(f"{root}/data/{key}").header_offset
            start = header + 30 + sum(struct.unpack_from("<HH", content.data, header + 26))  # past its name and extra
            return np.frombuffer(content.data, dtype, length, start)

    with zipfile.ZipFile(path) as archive:
        if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
            raise ValueError("it is compressed")
        root = archive.namelist()[0].partition("/")[0]
        return dict(Unpickler(archive.open(f"{root}/data.pkl")).load())
