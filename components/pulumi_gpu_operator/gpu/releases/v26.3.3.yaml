basedOn: v26.7.0

images:
  nfd: registry.k8s.io/nfd/node-feature-discovery:v0.18.3
  driver: nvcr.io/nvidia/driver:580.126.20
  driver.manager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.11.0
  gds: nvcr.io/nvidia/cloud-native/nvidia-fs:2.27.3
  gdrcopy: nvcr.io/nvidia/cloud-native/gdrdrv:v2.5.2
  toolkit: nvcr.io/nvidia/k8s/container-toolkit:v1.19.1
  devicePlugin: nvcr.io/nvidia/k8s-device-plugin:v0.19.3
  gfd: nvcr.io/nvidia/k8s-device-plugin:v0.19.3
  dcgm: nvcr.io/nvidia/cloud-native/dcgm:4.5.2-1-ubuntu22.04
  dcgmExporter: nvcr.io/nvidia/k8s/dcgm-exporter:4.5.3-4.8.2-distroless
  migManager: nvcr.io/nvidia/cloud-native/k8s-mig-manager:v0.14.2
  vgpuManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.11.0
  vgpuDeviceManager: nvcr.io/nvidia/cloud-native/vgpu-device-manager:v0.4.2
  vfioManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.11.0
  vfioManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.11.0
  sandboxDevicePlugin: nvcr.io/nvidia/kubevirt-gpu-device-plugin:v1.5.0
  kataSandboxDevicePlugin: nvcr.io/nvidia/cloud-native/nvidia-sandbox-device-plugin:v0.0.3
  ccManager: nvcr.io/nvidia/cloud-native/k8s-cc-manager:v0.4.0
  draDriver: null

defaults:
  operator: {nodeSelector: null}
  dcgmExporter: {serviceMonitor: {enabled: false, scrapeTimeout: null}}
  draDriver: null
  nfd:
    featureGates: {NodeFeatureGroupAPI: false}
    worker: {updateStrategy: null, ownerRefs: null}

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
    /nodes/configz: null
    /nodes/proxy: get
    /pods: get
    apiextensions.k8s.io/customresourcedefinitions: null
