# Generated from NVIDIA's gpu-operator chart v26.3.3. Do not edit.
version: v26.3.3
basedOn: v26.7.0
images:
  nfd: registry.k8s.io/nfd/node-feature-discovery:v0.18.3
  gds: nvcr.io/nvidia/cloud-native/nvidia-fs:2.27.3
  driver: nvcr.io/nvidia/driver:580.126.20
  driver.manager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.11.0
  vgpuManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.11.0
  vfioManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.11.0
  vfioManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.11.0
  vgpuDeviceManager: nvcr.io/nvidia/cloud-native/vgpu-device-manager:v0.4.2
  ccManager: nvcr.io/nvidia/cloud-native/k8s-cc-manager:v0.4.0
  toolkit: nvcr.io/nvidia/k8s/container-toolkit:v1.19.1
  devicePlugin: nvcr.io/nvidia/k8s-device-plugin:v0.19.3
  dcgm: nvcr.io/nvidia/cloud-native/dcgm:4.5.2-1-ubuntu22.04
  dcgmExporter: nvcr.io/nvidia/k8s/dcgm-exporter:4.5.3-4.8.2-distroless
  gfd: nvcr.io/nvidia/k8s-device-plugin:v0.19.3
  migManager: nvcr.io/nvidia/cloud-native/k8s-mig-manager:v0.14.2
  gdrcopy: nvcr.io/nvidia/cloud-native/gdrdrv:v2.5.2
  sandboxDevicePlugin: nvcr.io/nvidia/kubevirt-gpu-device-plugin:v1.5.0
  kataSandboxDevicePlugin: nvcr.io/nvidia/cloud-native/nvidia-sandbox-device-plugin:v0.0.3
  draDriver: null
defaults:
  operator: {nodeSelector: null}
  nfd:
    featureGates: {NodeFeatureGroupAPI: false}
    worker: {ownerRefs: null, updateStrategy: null}
  dcgmExporter:
    serviceMonitor: {enabled: false, scrapeTimeout: null}
  draDriver: null
permissions:
  ClusterRole:
    /pods: get list watch
    events.k8s.io/events: null
    nvidia.com/gpuclusters gpuclusters/finalizers gpuclusters/status: null
    resource.nvidia.com/computedomains computedomains/status: null
    resource.nvidia.com/computedomaincliques: null
    coordination.k8s.io/leases: null
    resource.k8s.io/resourceclaims: null
    resource.k8s.io/resourceclaimtemplates deviceclasses resourceslices: null
    admissionregistration.k8s.io/validatingadmissionpolicies validatingadmissionpolicybindings: null
  Role:
    apps/deployments: null
  nfd.gc:
    /nodes/proxy: get
  nfd.topologyUpdater:
    /pods: get
    /nodes/proxy: get
    /nodes/configz: null
    apiextensions.k8s.io/customresourcedefinitions: null
