basedOn: v24.9.2

images:
  operator.initContainer: nvcr.io/nvidia/cuda:12.6.1-base-ubi8
  nfd: registry.k8s.io/nfd/node-feature-discovery:v0.16.3
  driver: nvcr.io/nvidia/driver:550.90.07
  driver.manager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.6.10
  gds: nvcr.io/nvidia/cloud-native/nvidia-fs:2.17.5
  gdrcopy: nvcr.io/nvidia/cloud-native/gdrdrv:v2.4.1-1
  toolkit: nvcr.io/nvidia/k8s/container-toolkit:v1.16.2-ubuntu20.04
  devicePlugin: nvcr.io/nvidia/k8s-device-plugin:v0.16.2-ubi8
  gfd: nvcr.io/nvidia/k8s-device-plugin:v0.16.2-ubi8
  dcgm: nvcr.io/nvidia/cloud-native/dcgm:3.3.7-1-ubuntu22.04
  dcgmExporter: nvcr.io/nvidia/k8s/dcgm-exporter:3.3.7-3.5.0-ubuntu22.04
  migManager: nvcr.io/nvidia/cloud-native/k8s-mig-manager:v0.8.0-ubuntu20.04
  vgpuManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.6.10
  vgpuDeviceManager: nvcr.io/nvidia/cloud-native/vgpu-device-manager:v0.2.7
  vfioManager: nvcr.io/nvidia/cuda:12.6.1-base-ubi8
  vfioManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.6.10
  sandboxDevicePlugin: nvcr.io/nvidia/kubevirt-gpu-device-plugin:v1.2.9
  kataManager: nvcr.io/nvidia/cloud-native/k8s-kata-manager:v0.2.1

defaults:
  nfd:
    master: &fixed {hostNetwork: null, healthPort: null, livenessProbe: null, readinessProbe: null}
    worker: *fixed
    gc: *fixed
    topologyUpdater: *fixed

permissions:
  ClusterRole:
    /services: create get list watch update patch delete
    apps/controllerrevisions: get list watch
    coordination.k8s.io/leases: get list watch create update patch delete
    monitoring.coreos.com/servicemonitors prometheusrules: get list create watch update delete
  Role:
    apps/controllerrevisions: null
    /endpoints pods pods/eviction services services/finalizers: null
    coordination.k8s.io/leases: null
    monitoring.coreos.com/servicemonitors prometheusrules: null
