# Generated from NVIDIA's gpu-operator chart v26.3.2. Do not edit.
version: v26.3.2
basedOn: v26.3.3
images:
  devicePlugin: nvcr.io/nvidia/k8s-device-plugin:v0.19.2
  gfd: nvcr.io/nvidia/k8s-device-plugin:v0.19.2
