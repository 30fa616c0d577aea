"""A study's networks as one ONNX file."""
