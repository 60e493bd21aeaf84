"""Copies an ONNX sentence model without its token table, which is half its size and of which a sentence needs little.

The copy takes the tokens' rows as one more input, and computes the same. Run as a process of its own.
"""

import mmap
import sys
from pathlib import Path

import onnx

from timespot.core.files import write_json
from timespot.models.onnx.runtime import open_session
from timespot.models.preparation import REPORT_FILE
from timespot.models.sentence.network import TOKEN_ROWS


def split_table(source: Path, target: Path) -> dict[str, object]:
    """Returns the table's `offset` in the source file and its `shape`, or why it was `refused`."""
    model = onnx.load(source, load_external_data=False)
    graph = model.graph
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    lookups = [n for n in graph.node if n.op_type == "Gather" and n.input[0] in tensors and n.input[1] == "input_ids"]
    if len(lookups) != 1 or any(tensor.external_data for tensor in graph.initializer):
        return {"refused": "it is not one file with one token table"}
    table = tensors[lookups[0].input[0]]
    uses = sum(table.name in node.input for node in graph.node)
    if table.data_type != onnx.TensorProto.FLOAT or not table.raw_data or uses > 1:
        return {"refused": "its token table is not fp32, or has another use"}
    with source.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        place = {"offset": content.find(table.raw_data), "shape": list(table.dims)}
    graph.input.append(onnx.helper.make_tensor_value_info(TOKEN_ROWS, table.data_type, [None, None, table.dims[1]]))
    lookups[0].CopyFrom(onnx.helper.make_node("Identity", [TOKEN_ROWS], lookups[0].output))
    graph.initializer.remove(table)
    onnx.save(model, target / "model.onnx", save_as_external_data=True, location="weights.data")
    open_session(target / "model.onnx", 1)  # raises if the copy is no valid model
    return place


if __name__ == "__main__":
    source, target = map(Path, sys.argv[1:])
    write_json(target / REPORT_FILE, split_table(source, target))
