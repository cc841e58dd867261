# Generated from NVIDIA's gpu-operator chart v25.3.0. Do not edit.
version: v25.3.0
basedOn: v25.3.4
images:
  operator.initContainer: nvcr.io/nvidia/cuda:12.8.1-base-ubi9
  nfd: registry.k8s.io/nfd/node-feature-discovery:v0.17.2
  driver: nvcr.io/nvidia/driver:570.124.06
  driver.manager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.8.0
  vgpuManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.8.0
  vfioManager: nvcr.io/nvidia/cuda:12.8.1-base-ubi9
  vfioManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.8.0
  vgpuDeviceManager: nvcr.io/nvidia/cloud-native/vgpu-device-manager:v0.3.0
  toolkit: nvcr.io/nvidia/k8s/container-toolkit:v1.17.5-ubuntu20.04
  devicePlugin: nvcr.io/nvidia/k8s-device-plugin:v0.17.1
  dcgm: nvcr.io/nvidia/cloud-native/dcgm:4.1.1-2-ubuntu22.04
  dcgmExporter: nvcr.io/nvidia/k8s/dcgm-exporter:4.1.1-4.0.4-ubuntu22.04
  gfd: nvcr.io/nvidia/k8s-device-plugin:v0.17.1
  migManager: nvcr.io/nvidia/cloud-native/k8s-mig-manager:v0.12.1-ubuntu20.04
  gdrcopy: nvcr.io/nvidia/cloud-native/gdrdrv:v2.4.4
  sandboxDevicePlugin: nvcr.io/nvidia/kubevirt-gpu-device-plugin:v1.3.1
defaults:
  validator:
    plugin:
      env:
      - {name: WITH_WORKLOAD, value: 'false'}
  driver:
    manager:
      env:
      - {name: ENABLE_GPU_POD_EVICTION, value: 'true'}
      - {name: ENABLE_AUTO_DRAIN, value: 'false'}
      - {name: DRAIN_USE_FORCE, value: 'false'}
      - {name: DRAIN_POD_SELECTOR_LABEL, value: ''}
      - {name: DRAIN_TIMEOUT_SECONDS, value: 0s}
      - {name: DRAIN_DELETE_EMPTYDIR_DATA, value: 'false'}
  vgpuManager:
    driverManager:
      env:
      - {name: ENABLE_GPU_POD_EVICTION, value: 'false'}
      - {name: ENABLE_AUTO_DRAIN, value: 'false'}
  vfioManager:
    driverManager:
      env:
      - {name: ENABLE_GPU_POD_EVICTION, value: 'false'}
      - {name: ENABLE_AUTO_DRAIN, value: 'false'}
  devicePlugin:
    env:
    - {name: PASS_DEVICE_SPECS, value: 'true'}
    - {name: FAIL_ON_INIT_ERROR, value: 'true'}
    - {name: DEVICE_LIST_STRATEGY, value: envvar}
    - {name: DEVICE_ID_STRATEGY, value: uuid}
    - {name: NVIDIA_VISIBLE_DEVICES, value: all}
    - {name: NVIDIA_DRIVER_CAPABILITIES, value: all}
  dcgmExporter:
    env:
    - {name: DCGM_EXPORTER_LISTEN, value: ':9400'}
    - {name: DCGM_EXPORTER_KUBERNETES, value: 'true'}
    - {name: DCGM_EXPORTER_COLLECTORS, value: /etc/dcgm-exporter/dcp-metrics-included.csv}
    service: null
  gfd:
    env:
    - {name: GFD_SLEEP_INTERVAL, value: 60s}
    - {name: GFD_FAIL_ON_INIT_ERROR, value: 'true'}
  migManager:
    env:
    - {name: WITH_REBOOT, value: 'false'}
