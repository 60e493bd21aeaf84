"""An encoder's towers as ONNX graphs, which we write and quantise ourselves.

Exporters need PyTorch, and their fp32 graph is about as fast as ours. For the default vision tower on AVX2, our int8
has a mean cosine to fp32 of 0.998, at 0.6 of its processor time. ONNX Runtime's `quantize_dynamic` is as fast but gives
0.77, and OpenVINO with NNCF gives 0.83 and is slower (benchmarks/quantisers.py).
"""
