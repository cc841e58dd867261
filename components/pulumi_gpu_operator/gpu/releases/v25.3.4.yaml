# Generated from NVIDIA's gpu-operator chart v25.3.4. Do not edit.
version: v25.3.4
basedOn: v26.7.0
images:
  operator.initContainer: nvcr.io/nvidia/cuda:13.0.1-base-ubi9
  nfd: registry.k8s.io/nfd/node-feature-discovery:v0.17.3
  gds: nvcr.io/nvidia/cloud-native/nvidia-fs:2.20.5
  validator: nvcr.io/nvidia/cloud-native/gpu-operator-validator:{release}
  driver: nvcr.io/nvidia/driver:580.82.07
  driver.manager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.8.1
  vgpuManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.8.1
  kataManager: nvcr.io/nvidia/cloud-native/k8s-kata-manager:v0.2.3
  vfioManager: nvcr.io/nvidia/cuda:13.0.1-base-ubi9
  vfioManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.8.1
  vgpuDeviceManager: nvcr.io/nvidia/cloud-native/vgpu-device-manager:v0.4.0
  ccManager: nvcr.io/nvidia/cloud-native/k8s-cc-manager:v0.1.1
  toolkit: nvcr.io/nvidia/k8s/container-toolkit:v1.17.8-ubuntu20.04
  devicePlugin: nvcr.io/nvidia/k8s-device-plugin:v0.17.4
  dcgm: nvcr.io/nvidia/cloud-native/dcgm:4.3.1-1-ubuntu22.04
  dcgmExporter: nvcr.io/nvidia/k8s/dcgm-exporter:4.3.1-4.4.0-ubuntu22.04
  gfd: nvcr.io/nvidia/k8s-device-plugin:v0.17.4
  migManager: nvcr.io/nvidia/cloud-native/k8s-mig-manager:v0.12.3-ubuntu20.04
  nodeStatusExporter: nvcr.io/nvidia/cloud-native/gpu-operator-validator:{release}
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
    master:
      metricsPort: 8081
      healthPort: 8082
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
      dnsPolicy: null
      port: null
      podDisruptionBudget: null
    worker:
      metricsPort: 8081
      healthPort: 8082
      tolerations:
      - {key: node-role.kubernetes.io/master, operator: Equal, value: '', effect: NoSchedule}
      - {key: node-role.kubernetes.io/control-plane, operator: Equal, value: '', effect: NoSchedule}
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      ownerRefs: null
      dnsPolicy: null
      port: null
      updateStrategy: null
    topologyUpdater: {metricsPort: 8081, healthPort: 8082, dnsPolicy: null, port: null}
    gc: {metricsPort: 8081, dnsPolicy: null, livenessProbe: null, readinessProbe: null, port: null, podDisruptionBudget: null}
  cdi: {enabled: false, default: false}
  driver:
    licensingConfig: {configMapName: '', secretName: null}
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
  ccManager: {enabled: false, defaultMode: 'off'}
  dcgmExporter:
    serviceMonitor: {enabled: false, scrapeTimeout: null}
  sandboxWorkloads: {mode: null}
  draDriver: null
  validator: null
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
    nfd.k8s-sigs.io/nodefeatures: null
  nfd.gc:
    /nodes/proxy: get
  nfd.topologyUpdater:
    /pods: get
    /nodes/proxy: get
    /nodes/configz: null
    apiextensions.k8s.io/customresourcedefinitions: null
