# Generated from NVIDIA's gpu-operator chart v25.10.1. Do not edit.
version: v25.10.1
basedOn: v26.7.0
images:
  operator.initContainer: nvcr.io/nvidia/cuda:13.0.1-base-ubi9
  nfd: registry.k8s.io/nfd/node-feature-discovery:v0.18.2
  gds: nvcr.io/nvidia/cloud-native/nvidia-fs:2.26.6
  driver: nvcr.io/nvidia/driver:580.105.08
  driver.manager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.9.1
  vgpuManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.9.1
  kataManager: nvcr.io/nvidia/cloud-native/k8s-kata-manager:v0.2.3
  vfioManager: nvcr.io/nvidia/cuda:13.0.1-base-ubi9
  vfioManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.9.1
  vgpuDeviceManager: nvcr.io/nvidia/cloud-native/vgpu-device-manager:v0.4.1
  ccManager: nvcr.io/nvidia/cloud-native/k8s-cc-manager:v0.1.1
  toolkit: nvcr.io/nvidia/k8s/container-toolkit:v1.18.1
  devicePlugin: nvcr.io/nvidia/k8s-device-plugin:v0.18.1
  dcgm: nvcr.io/nvidia/cloud-native/dcgm:4.4.2-1-ubuntu22.04
  dcgmExporter: nvcr.io/nvidia/k8s/dcgm-exporter:4.4.2-4.7.0-distroless
  gfd: nvcr.io/nvidia/k8s-device-plugin:v0.18.1
  migManager: nvcr.io/nvidia/cloud-native/k8s-mig-manager:v0.13.1
  gdrcopy: nvcr.io/nvidia/cloud-native/gdrdrv:v2.5.1
  sandboxDevicePlugin: nvcr.io/nvidia/kubevirt-gpu-device-plugin:v1.4.0
  draDriver: null
  kataSandboxDevicePlugin: null
defaults:
  operator:
    tolerations:
    - {key: node-role.kubernetes.io/master, operator: Equal, value: '', effect: NoSchedule}
    - {key: node-role.kubernetes.io/control-plane, operator: Equal, value: '', effect: NoSchedule}
    affinity:
      nodeAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 1
          preference:
            matchExpressions:
            - key: node-role.kubernetes.io/master
              operator: In
              values: ['']
        - weight: 1
          preference:
            matchExpressions:
            - key: node-role.kubernetes.io/control-plane
              operator: In
              values: ['']
    nodeSelector: null
  nfd:
    featureGates: {NodeFeatureGroupAPI: false}
    worker:
      tolerations:
      - {key: node-role.kubernetes.io/master, operator: Equal, value: '', effect: NoSchedule}
      - {key: node-role.kubernetes.io/control-plane, operator: Equal, value: '', effect: NoSchedule}
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      ownerRefs: null
      updateStrategy: null
  vgpuManager: {kernelModuleConfig: null}
  kataManager:
    config:
      artifactsDir: /opt/nvidia-gpu-operator/artifacts/runtimeclasses
      runtimeClasses:
      - artifacts: {pullSecret: '', url: 'nvcr.io/nvidia/cloud-native/kata-gpu-artifacts:ubuntu22.04-535.54.03'}
        name: kata-nvidia-gpu
        nodeSelector: {}
      - artifacts: {pullSecret: '', url: 'nvcr.io/nvidia/cloud-native/kata-gpu-artifacts:ubuntu22.04-535.86.10-snp'}
        name: kata-nvidia-gpu-snp
        nodeSelector: {nvidia.com/cc.capable: 'true'}
    imagePullPolicy: null
  ccManager:
    enabled: false
    defaultMode: 'off'
    env:
    - {name: CC_CAPABLE_DEVICE_IDS, value: '0x2339,0x2331,0x2330,0x2324,0x2322,0x233d'}
  dcgmExporter:
    serviceMonitor: {enabled: false, scrapeTimeout: null}
  sandboxWorkloads: {mode: null}
  draDriver: null
  kataSandboxDevicePlugin: null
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
