"""An encoder's towers as ONNX graphs."""
