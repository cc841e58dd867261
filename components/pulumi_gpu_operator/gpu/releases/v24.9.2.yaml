# Generated from NVIDIA's gpu-operator chart v24.9.2. Do not edit.
version: v24.9.2
basedOn: v26.7.0
images:
  operator.initContainer: nvcr.io/nvidia/cuda:12.6.3-base-ubi9
  nfd: registry.k8s.io/nfd/node-feature-discovery:v0.16.6
  gds: nvcr.io/nvidia/cloud-native/nvidia-fs:2.20.5
  validator: nvcr.io/nvidia/cloud-native/gpu-operator-validator:{release}
  driver: nvcr.io/nvidia/driver:550.144.03
  driver.manager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.7.0
  vgpuManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.7.0
  kataManager: nvcr.io/nvidia/cloud-native/k8s-kata-manager:v0.2.2
  vfioManager: nvcr.io/nvidia/cuda:12.6.3-base-ubi9
  vfioManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.7.0
  vgpuDeviceManager: nvcr.io/nvidia/cloud-native/vgpu-device-manager:v0.2.8
  ccManager: nvcr.io/nvidia/cloud-native/k8s-cc-manager:v0.1.1
  toolkit: nvcr.io/nvidia/k8s/container-toolkit:v1.17.4-ubuntu20.04
  devicePlugin: nvcr.io/nvidia/k8s-device-plugin:v0.17.0
  dcgm: nvcr.io/nvidia/cloud-native/dcgm:3.3.9-1-ubuntu22.04
  dcgmExporter: nvcr.io/nvidia/k8s/dcgm-exporter:3.3.9-3.6.1-ubuntu22.04
  gfd: nvcr.io/nvidia/k8s-device-plugin:v0.17.0
  migManager: nvcr.io/nvidia/cloud-native/k8s-mig-manager:v0.10.0-ubuntu20.04
  nodeStatusExporter: nvcr.io/nvidia/cloud-native/gpu-operator-validator:{release}
  gdrcopy: nvcr.io/nvidia/cloud-native/gdrdrv:v2.4.1-2
  sandboxDevicePlugin: nvcr.io/nvidia/kubevirt-gpu-device-plugin:v1.2.10
  draDriver: null
  kataSandboxDevicePlugin: null
defaults:
  operator:
    defaultRuntime: docker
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
    enableNodeFeatureApi: true
    featureGates: {NodeFeatureAPI: true, NodeFeatureGroupAPI: false}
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
      livenessProbe: {initialDelaySeconds: 10}
      readinessProbe: {initialDelaySeconds: 5}
      dnsPolicy: null
      port: null
      podDisruptionBudget: null
      startupProbe: null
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
  validator:
    plugin:
      env:
      - {name: WITH_WORKLOAD, value: 'false'}
  cdi: {enabled: false, default: false}
  driver:
    useOpenKernelModules: false
    manager:
      env:
      - {name: ENABLE_GPU_POD_EVICTION, value: 'true'}
      - {name: ENABLE_AUTO_DRAIN, value: 'false'}
      - {name: DRAIN_USE_FORCE, value: 'false'}
      - {name: DRAIN_POD_SELECTOR_LABEL, value: ''}
      - {name: DRAIN_TIMEOUT_SECONDS, value: 0s}
      - {name: DRAIN_DELETE_EMPTYDIR_DATA, value: 'false'}
    licensingConfig: {configMapName: '', secretName: null}
    kernelModuleType: null
  vgpuManager:
    driverManager:
      env:
      - {name: ENABLE_GPU_POD_EVICTION, value: 'false'}
      - {name: ENABLE_AUTO_DRAIN, value: 'false'}
    kernelModuleConfig: null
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
  vfioManager:
    driverManager:
      env:
      - {name: ENABLE_GPU_POD_EVICTION, value: 'false'}
      - {name: ENABLE_AUTO_DRAIN, value: 'false'}
  ccManager: {enabled: false, defaultMode: 'off'}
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
    serviceMonitor: {enabled: false, scrapeTimeout: null}
    service: null
  gfd:
    env:
    - {name: GFD_SLEEP_INTERVAL, value: 60s}
    - {name: GFD_FAIL_ON_INIT_ERROR, value: 'true'}
  migManager:
    env:
    - {name: WITH_REBOOT, value: 'false'}
  sandboxWorkloads: {mode: null}
  draDriver: null
  kataSandboxDevicePlugin: null
permissions:
  ClusterRole:
    /namespaces: get list create watch update patch
    /events: create get list watch update patch delete
    /pods: create get list watch update patch delete
    /pods/eviction: create get list watch update patch delete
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
  nfd.master:
    /namespaces: null
  nfd.worker:
    nfd.k8s-sigs.io/nodefeatures: create get update
  nfd.gc:
    /nodes/proxy: get
  nfd.topologyUpdater:
    /pods: get
    /nodes/proxy: get
    /nodes/configz: null
    apiextensions.k8s.io/customresourcedefinitions: null
