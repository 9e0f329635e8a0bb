"""A task as an ONNX graph."""
