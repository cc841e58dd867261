# Generated from NVIDIA's gpu-operator chart v25.10.0. Do not edit.
version: v25.10.0
basedOn: v25.10.1
images:
  driver: nvcr.io/nvidia/driver:580.95.05
  driver.manager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.9.0
  vgpuManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.9.0
  vfioManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.9.0
  toolkit: nvcr.io/nvidia/k8s/container-toolkit:v1.18.0
  devicePlugin: nvcr.io/nvidia/k8s-device-plugin:v0.18.0
  dcgm: nvcr.io/nvidia/cloud-native/dcgm:4.4.1-2-ubuntu22.04
  dcgmExporter: nvcr.io/nvidia/k8s/dcgm-exporter:4.4.1-4.6.0-distroless
  gfd: nvcr.io/nvidia/k8s-device-plugin:v0.18.0
  migManager: nvcr.io/nvidia/cloud-native/k8s-mig-manager:v0.13.0
defaults:
  ccManager: {env: null}
