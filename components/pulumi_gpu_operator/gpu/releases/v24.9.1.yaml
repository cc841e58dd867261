# Generated from NVIDIA's gpu-operator chart v24.9.1. Do not edit.
version: v24.9.1
basedOn: v24.9.2
images:
  driver: nvcr.io/nvidia/driver:550.127.08
  toolkit: nvcr.io/nvidia/k8s/container-toolkit:v1.17.3-ubuntu20.04
