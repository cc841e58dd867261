# Generated from NVIDIA's gpu-operator chart v24.6.0. Do not edit.
version: v24.6.0
basedOn: v24.6.2
images:
  operator.initContainer: nvcr.io/nvidia/cuda:12.5.1-base-ubi8
  vfioManager: nvcr.io/nvidia/cuda:12.5.1-base-ubi8
  toolkit: nvcr.io/nvidia/k8s/container-toolkit:v1.16.1-ubuntu20.04
  devicePlugin: nvcr.io/nvidia/k8s-device-plugin:v0.16.1-ubi8
  gfd: nvcr.io/nvidia/k8s-device-plugin:v0.16.1-ubi8
