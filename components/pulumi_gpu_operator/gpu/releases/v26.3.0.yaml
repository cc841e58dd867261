# Generated from NVIDIA's gpu-operator chart v26.3.0. Do not edit.
version: v26.3.0
basedOn: v26.3.3
images:
  driver.manager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.10.0
  vgpuManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.10.0
  vfioManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.10.0
  vfioManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.10.0
  ccManager: nvcr.io/nvidia/cloud-native/k8s-cc-manager:v0.3.0
  toolkit: nvcr.io/nvidia/k8s/container-toolkit:v1.19.0
  devicePlugin: nvcr.io/nvidia/k8s-device-plugin:v0.19.0
  dcgmExporter: nvcr.io/nvidia/k8s/dcgm-exporter:4.5.1-4.8.0-distroless
  gfd: nvcr.io/nvidia/k8s-device-plugin:v0.19.0
  migManager: nvcr.io/nvidia/cloud-native/k8s-mig-manager:v0.14.0
  gdrcopy: nvcr.io/nvidia/cloud-native/gdrdrv:v2.5.1
  kataSandboxDevicePlugin: nvcr.io/nvidia/cloud-native/nvidia-sandbox-device-plugin:v0.0.2
defaults:
  ccManager:
    env:
    - {name: CC_CAPABLE_DEVICE_IDS, value: '0x2339,0x2331,0x2330,0x2324,0x2322,0x233d'}
