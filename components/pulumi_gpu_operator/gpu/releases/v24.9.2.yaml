basedOn: v25.3.4

images:
  operator.initContainer: nvcr.io/nvidia/cuda:12.6.3-base-ubi9
  nfd: registry.k8s.io/nfd/node-feature-discovery:v0.16.6
  driver: nvcr.io/nvidia/driver:550.144.03
  driver.manager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.7.0
  gdrcopy: nvcr.io/nvidia/cloud-native/gdrdrv:v2.4.1-2
  toolkit: nvcr.io/nvidia/k8s/container-toolkit:v1.17.4-ubuntu20.04
  devicePlugin: nvcr.io/nvidia/k8s-device-plugin:v0.17.0
  gfd: nvcr.io/nvidia/k8s-device-plugin:v0.17.0
  dcgm: nvcr.io/nvidia/cloud-native/dcgm:3.3.9-1-ubuntu22.04
  dcgmExporter: nvcr.io/nvidia/k8s/dcgm-exporter:3.3.9-3.6.1-ubuntu22.04
  migManager: nvcr.io/nvidia/cloud-native/k8s-mig-manager:v0.10.0-ubuntu20.04
  vgpuManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.7.0
  vgpuDeviceManager: nvcr.io/nvidia/cloud-native/vgpu-device-manager:v0.2.8
  vfioManager: nvcr.io/nvidia/cuda:12.6.3-base-ubi9
  vfioManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.7.0
  sandboxDevicePlugin: nvcr.io/nvidia/kubevirt-gpu-device-plugin:v1.2.10
  kataManager: nvcr.io/nvidia/cloud-native/k8s-kata-manager:v0.2.2

defaults:
  operator: {defaultRuntime: docker}
  validator: {plugin: {env: [{name: WITH_WORKLOAD, value: "false"}]}}
  driver:
    kernelModuleType: null
    useOpenKernelModules: false
    manager:
      env:
        - {name: ENABLE_GPU_POD_EVICTION, value: "true"}
        - {name: ENABLE_AUTO_DRAIN, value: "false"}
        - {name: DRAIN_USE_FORCE, value: "false"}
        - {name: DRAIN_POD_SELECTOR_LABEL, value: ""}
        - {name: DRAIN_TIMEOUT_SECONDS, value: 0s}
        - {name: DRAIN_DELETE_EMPTYDIR_DATA, value: "false"}
  devicePlugin:
    env:
      - {name: PASS_DEVICE_SPECS, value: "true"}
      - {name: FAIL_ON_INIT_ERROR, value: "true"}
      - {name: DEVICE_LIST_STRATEGY, value: envvar}
      - {name: DEVICE_ID_STRATEGY, value: uuid}
      - {name: NVIDIA_VISIBLE_DEVICES, value: all}
      - {name: NVIDIA_DRIVER_CAPABILITIES, value: all}
  gfd: {env: [{name: GFD_SLEEP_INTERVAL, value: 60s}, {name: GFD_FAIL_ON_INIT_ERROR, value: "true"}]}
  dcgmExporter:
    service: null
    env:
      - {name: DCGM_EXPORTER_LISTEN, value: ":9400"}
      - {name: DCGM_EXPORTER_KUBERNETES, value: "true"}
      - {name: DCGM_EXPORTER_COLLECTORS, value: /etc/dcgm-exporter/dcp-metrics-included.csv}
  migManager: {env: [{name: WITH_REBOOT, value: "false"}]}
  vgpuManager:
    driverManager: &never-evicts
      env: [{name: ENABLE_GPU_POD_EVICTION, value: "false"}, {name: ENABLE_AUTO_DRAIN, value: "false"}]
  vfioManager: {driverManager: *never-evicts}
  nfd:
    enableNodeFeatureApi: true
    featureGates: {NodeFeatureAPI: true}
    master: {startupProbe: null, livenessProbe: {initialDelaySeconds: 10}, readinessProbe: {initialDelaySeconds: 5}}

permissions:
  ClusterRole:
    /namespaces: get list watch create update patch
    /events: create get list watch update patch delete
    /pods: create get list watch update patch delete
    /pods/eviction: create get list watch update patch delete
  nfd.master:
    /namespaces: null
  nfd.worker:
    nfd.k8s-sigs.io/nodefeatures: create get update
