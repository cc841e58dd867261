# Generated from NVIDIA's gpu-operator chart v25.3.3. Do not edit.
version: v25.3.3
basedOn: v25.3.4
images:
  operator.initContainer: nvcr.io/nvidia/cuda:13.0.0-base-ubi9
  vfioManager: nvcr.io/nvidia/cuda:13.0.0-base-ubi9
