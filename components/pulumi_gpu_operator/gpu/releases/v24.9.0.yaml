# Generated from NVIDIA's gpu-operator chart v24.9.0. Do not edit.
version: v24.9.0
basedOn: v24.9.2
images:
  operator.initContainer: nvcr.io/nvidia/cuda:12.6.2-base-ubi9
  driver: nvcr.io/nvidia/driver:550.127.05
  vfioManager: nvcr.io/nvidia/cuda:12.6.2-base-ubi9
  toolkit: nvcr.io/nvidia/k8s/container-toolkit:v1.17.0-ubuntu20.04
  devicePlugin: nvcr.io/nvidia/k8s-device-plugin:v0.17.0-ubi9
  dcgm: nvcr.io/nvidia/cloud-native/dcgm:3.3.8-1-ubuntu22.04
  dcgmExporter: nvcr.io/nvidia/k8s/dcgm-exporter:3.3.8-3.6.0-ubuntu22.04
  gfd: nvcr.io/nvidia/k8s-device-plugin:v0.17.0-ubi9
permissions:
  ClusterRole:
    /events: null
  Role:
    /events: create get list watch update patch delete
