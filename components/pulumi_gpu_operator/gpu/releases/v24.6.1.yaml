# Generated from NVIDIA's gpu-operator chart v24.6.1. Do not edit.
version: v24.6.1
basedOn: v24.6.2
images:
  operator.initContainer: nvcr.io/nvidia/cuda:12.5.1-base-ubi8
  vfioManager: nvcr.io/nvidia/cuda:12.5.1-base-ubi8
  toolkit: nvcr.io/nvidia/k8s/container-toolkit:v1.16.1-ubuntu20.04
