"""An ONNX graph written node by node. Its large tensors go straight to a file beside it."""

from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

_INLINE_BYTES = 1024  # shapes and indices must be inside the graph, for ONNX Runtime to infer shapes from them
_ALIGNMENT = 4096  # so that a tensor can be mapped from the file

Value = str
"""The name of a node's output."""


class Graph:
    """Has one input, `row`, and one output."""

    def __init__(self, tensors: BinaryIO) -> None:
        self._file, self._numbers = tensors, count()
        self._nodes: list[onnx.NodeProto] = []
        self._tensors: list[TensorProto] = []

    def __call__(self, operator: str, *inputs: Value | np.ndarray | list[int], **attributes: Any) -> Value:
        """Add a node. Inputs that are not values become constants. `domain.Name` is another domain's operator."""
        domain, _, name = operator.rpartition(".")
        given = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"{name}_{next(self._numbers)}"
        self._nodes.append(helper.make_node(name, given, [result], domain=domain, **attributes))
        return result

    def watch(self, name: str, value: Value) -> Value:
        """Marks the input of a linear layer, for a `Calibration`."""
        return value

    def _constant(self, values: Any) -> Value:
        array, name = np.asarray(values, np.int64 if isinstance(values, list) else None), f"c{next(self._numbers)}"
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        if array.nbytes <= _INLINE_BYTES:
            self._tensors.append(numpy_helper.from_array(array, name))
            return name
        self._file.write(bytes(-self._file.tell() % _ALIGNMENT))
        place = {"location": Path(self._file.name).name, "offset": self._file.tell(), "length": array.nbytes}
        self._file.write(array.tobytes())
        tensor = TensorProto(name=name, dims=array.shape, data_type=helper.np_dtype_to_tensor_dtype(array.dtype))
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self._tensors.append(tensor)
        return name

    def save(self, path: Path, dtype: type, shape: list[int | str], output: Value) -> None:
        """`dtype` and `shape` are the input's."""
        row = helper.make_tensor_value_info("row", helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, path.stem, [row], outputs, self._tensors)
        domains = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        path.write_bytes(helper.make_model(graph, opset_imports=domains, ir_version=9).SerializeToString())
