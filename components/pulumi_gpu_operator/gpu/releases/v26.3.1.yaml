# Generated from NVIDIA's gpu-operator chart v26.3.1. Do not edit.
version: v26.3.1
basedOn: v26.3.3
images:
  driver.manager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.10.0
  vgpuManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.10.0
  vfioManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.10.0
  vfioManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.10.0
  toolkit: nvcr.io/nvidia/k8s/container-toolkit:v1.19.0
  devicePlugin: nvcr.io/nvidia/k8s-device-plugin:v0.19.0
  dcgmExporter: nvcr.io/nvidia/k8s/dcgm-exporter:4.5.1-4.8.0-distroless
  gfd: nvcr.io/nvidia/k8s-device-plugin:v0.19.0
  migManager: nvcr.io/nvidia/cloud-native/k8s-mig-manager:v0.14.0
