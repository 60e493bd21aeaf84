"""An encoder's towers as ONNX graphs, which we write and quantise ourselves.

Exporters need PyTorch. For the default vision tower on AVX2, ONNX Runtime's quantiser takes twice our time at the same
accuracy, and has four times our error at the same speed. OpenVINO with NNCF is slower and less exact than that
(the table `runtimes` in the manual's results).
"""
