# Generated from NVIDIA's gpu-operator chart v26.7.0. Do not edit.
version: v26.7.0
images:
  operator: nvcr.io/nvidia/gpu-operator:{release}
  nfd: registry.k8s.io/nfd/node-feature-discovery:v0.19.0
  gds: nvcr.io/nvidia/cloud-native/nvidia-fs:2.29.4
  draDriver: nvcr.io/nvidia/dra-driver-nvidia-gpu:v0.5.0
  validator: nvcr.io/nvidia/gpu-operator:{release}
  driver: nvcr.io/nvidia/driver:595.91.07
  driver.manager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.12.0
  vgpuManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.12.0
  vfioManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.12.0
  vfioManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.12.0
  vgpuDeviceManager: nvcr.io/nvidia/cloud-native/vgpu-device-manager:v0.5.0
  ccManager: nvcr.io/nvidia/cloud-native/k8s-cc-manager:v0.4.3
  toolkit: nvcr.io/nvidia/k8s/container-toolkit:v1.20.0
  devicePlugin: nvcr.io/nvidia/k8s-device-plugin:v0.20.0
  dcgm: nvcr.io/nvidia/cloud-native/dcgm:4.6.0-1-ubuntu24.04
  dcgmExporter: nvcr.io/nvidia/k8s/dcgm-exporter:4.6.0-4.8.3-distroless
  gfd: nvcr.io/nvidia/k8s-device-plugin:v0.20.0
  migManager: nvcr.io/nvidia/cloud-native/k8s-mig-manager:v0.15.0
  nodeStatusExporter: nvcr.io/nvidia/gpu-operator:{release}
  gdrcopy: nvcr.io/nvidia/cloud-native/gdrdrv:v2.6
  sandboxDevicePlugin: nvcr.io/nvidia/kubevirt-gpu-device-plugin:v1.6.0
  kataSandboxDevicePlugin: nvcr.io/nvidia/cloud-native/nvidia-sandbox-device-plugin:v0.0.5
defaults:
  operator:
    enabled: true
    priorityClassName: system-node-critical
    runtimeClass: nvidia
    nodeSelector: {kubernetes.io/os: linux}
    tolerations:
    - {key: node-role.kubernetes.io/control-plane, operator: Equal, value: '', effect: NoSchedule}
    annotations: {openshift.io/scc: restricted-readonly}
    affinity:
      nodeAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 1
          preference:
            matchExpressions:
            - key: node-role.kubernetes.io/control-plane
              operator: In
              values: ['']
    logging: {timeEncoding: epoch, level: info, develMode: false}
    resources:
      limits: {cpu: 500m, memory: 350Mi}
      requests: {cpu: 200m, memory: 100Mi}
  nfd:
    priorityClassName: system-node-critical
    master:
      enable: true
      hostNetwork: false
      dnsPolicy: ClusterFirstWithHostNet
      port: 8080
      replicaCount: 1
      securityContext:
        allowPrivilegeEscalation: false
        capabilities:
          drop: [ALL]
        readOnlyRootFilesystem: true
        runAsNonRoot: true
      serviceAccount: {create: true, name: node-feature-discovery}
      rbac: {create: true}
      resources:
        limits: {memory: 4Gi}
        requests: {cpu: 100m, memory: 128Mi}
      tolerations:
      - {key: node-role.kubernetes.io/control-plane, operator: Equal, value: '', effect: NoSchedule}
      podDisruptionBudget: {enable: false, minAvailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 1
            preference:
              matchExpressions:
              - key: node-role.kubernetes.io/control-plane
                operator: In
                values: ['']
      startupProbe: {failureThreshold: 30}
      readinessProbe: {failureThreshold: 10}
      config:
        extraLabelNs: [nvidia.com]
    worker:
      enable: true
      ownerRefs: [pod, ds]
      hostNetwork: false
      dnsPolicy: ClusterFirstWithHostNet
      port: 8080
      securityContext:
        allowPrivilegeEscalation: false
        capabilities:
          drop: [ALL]
        readOnlyRootFilesystem: true
        runAsNonRoot: true
      livenessProbe: {initialDelaySeconds: 10}
      readinessProbe: {initialDelaySeconds: 5, failureThreshold: 10}
      serviceAccount: {create: false, name: node-feature-discovery}
      rbac: {create: true}
      resources:
        limits: {memory: 512Mi}
        requests: {cpu: 5m, memory: 64Mi}
      tolerations:
      - {key: node-role.kubernetes.io/control-plane, operator: Equal, value: '', effect: NoSchedule}
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      updateStrategy:
        rollingUpdate: {maxUnavailable: 10%}
      config:
        sources:
          pci:
            deviceClassWhitelist:
            - "02"
            - "0200"
            - "0207"
            - "0300"
            - "0302"
            deviceLabelFields: [vendor]
    topologyUpdater:
      enable: false
      createCRDs: false
      hostNetwork: false
      dnsPolicy: ClusterFirstWithHostNet
      serviceAccount: {create: true}
      rbac: {create: true}
      port: 8080
      updateInterval: 60s
      watchNamespace: '*'
      kubeletStateDir: /var/lib/kubelet
      securityContext:
        allowPrivilegeEscalation: false
        capabilities:
          drop: [ALL]
        readOnlyRootFilesystem: true
        runAsUser: 0
      livenessProbe: {initialDelaySeconds: 10}
      readinessProbe: {initialDelaySeconds: 5, failureThreshold: 10}
      resources:
        limits: {memory: 60Mi}
        requests: {cpu: 50m, memory: 40Mi}
      podSetFingerprint: true
    gc:
      enable: true
      hostNetwork: false
      replicaCount: 1
      dnsPolicy: ClusterFirstWithHostNet
      serviceAccount: {create: false, name: node-feature-discovery}
      rbac: {create: true}
      interval: 1h
      livenessProbe: {initialDelaySeconds: 10}
      readinessProbe: {initialDelaySeconds: 5}
      resources:
        limits: {memory: 1Gi}
        requests: {cpu: 10m, memory: 128Mi}
      port: 8080
      podDisruptionBudget: {enable: false, minAvailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow}
    prometheus: {enable: false, scrapeInterval: 10s}
    enabled: true
  gds: {enabled: false}
  draDriver:
    computeDomains: {enabled: true}
  hostPaths: {rootFS: /, driverInstallDir: /run/nvidia/driver}
  daemonsets:
    tolerations:
    - {effect: NoSchedule, key: nvidia.com/gpu, operator: Exists}
    priorityClassName: system-node-critical
    updateStrategy: RollingUpdate
    rollingUpdate:
      maxUnavailable: "1"
  validator:
    plugin:
      env: []
  mig: {strategy: single}
  psa: {enabled: false}
  cdi: {enabled: true}
  driver:
    enabled: true
    useNvidiaDriverCRD: false
    kernelModuleType: auto
    usePrecompiled: false
    startupProbe: {failureThreshold: 120, initialDelaySeconds: 60, periodSeconds: 10, timeoutSeconds: 60}
    rdma: {enabled: false, useHostMofed: false}
    repoConfig: {configMapName: ''}
    certConfig: {name: ''}
    licensingConfig: {nlsEnabled: true, secretName: ''}
    virtualTopology: {config: ''}
    kernelModuleConfig: {name: ''}
    upgradePolicy:
      autoUpgrade: true
      maxParallelUpgrades: 1
      maxUnavailable: 25%
      waitForCompletion: {timeoutSeconds: 0}
      podDeletion: {force: false, timeoutSeconds: 300, deleteEmptyDir: false}
      drain: {enable: false, force: false, timeoutSeconds: 300, deleteEmptyDir: false}
  vgpuManager:
    enabled: false
    image: vgpu-manager
    imagePullPolicy: IfNotPresent
    kernelModuleConfig: {name: ''}
  kataManager: {enabled: false, imagePullPolicy: IfNotPresent}
  vfioManager: {enabled: true}
  vgpuDeviceManager:
    enabled: true
    config: {default: default, name: ''}
  ccManager: {enabled: true, defaultMode: 'on'}
  toolkit: {enabled: true, installDir: /usr/local/nvidia}
  devicePlugin: {enabled: true}
  dcgm: {enabled: false}
  dcgmExporter:
    enabled: true
    serviceMonitor:
      additionalLabels: {}
      enabled: true
      honorLabels: false
      interval: 15s
      relabelings: []
      scrapeTimeout: 10s
    service: {internalTrafficPolicy: Cluster}
  gfd: {enabled: true}
  migManager:
    enabled: true
    config: {default: all-disabled}
    gpuClientsConfig: {name: ''}
  nodeStatusExporter: {enabled: false}
  gdrcopy: {enabled: false}
  sandboxWorkloads: {enabled: false, defaultWorkload: container, mode: kubevirt}
  sandboxDevicePlugin: {enabled: true}
  kataSandboxDevicePlugin: {enabled: true}
permissions:
  ClusterRole:
    config.openshift.io/clusterversions proxies: get list watch
    image.openshift.io/imagestreams: get list watch
    security.openshift.io/securitycontextconstraints: create get list watch update patch delete use
    rbac.authorization.k8s.io/clusterroles clusterrolebindings: create get list watch update patch delete
    /nodes: get list watch update patch
    /namespaces: get list watch update patch
    /events: create get list watch delete
    events.k8s.io/events: create patch
    /pods: get list watch patch
    /pods/eviction: create
    apps/daemonsets: get list watch
    nvidia.com/clusterpolicies clusterpolicies/finalizers clusterpolicies/status: create get list watch update patch delete deletecollection
    nvidia.com/nvidiadrivers nvidiadrivers/finalizers nvidiadrivers/status: create get list watch update patch delete deletecollection
    nvidia.com/gpuclusters gpuclusters/finalizers gpuclusters/status: create get list watch update patch delete deletecollection
    scheduling.k8s.io/priorityclasses: get list watch create
    node.k8s.io/runtimeclasses: get list create update watch delete
    apiextensions.k8s.io/customresourcedefinitions: get list watch update patch create
    resource.nvidia.com/computedomains computedomains/status: get list watch update patch
    resource.nvidia.com/computedomaincliques: get list watch create update patch
    coordination.k8s.io/leases: get create update
    resource.k8s.io/resourceclaims: get list watch
    resource.k8s.io/resourceclaimtemplates deviceclasses resourceslices: get list watch create update delete
    admissionregistration.k8s.io/validatingadmissionpolicies validatingadmissionpolicybindings: get list watch create update delete
  Role:
    rbac.authorization.k8s.io/roles rolebindings: create get list watch update patch delete
    apps/controllerrevisions: get list watch
    apps/daemonsets: create get list watch update patch delete
    apps/deployments: create get list watch update patch delete
    /configmaps secrets serviceaccounts: create get list watch update patch delete
    /endpoints pods pods/eviction services services/finalizers: create get list watch update patch delete
    coordination.k8s.io/leases: get list watch create update patch delete
    monitoring.coreos.com/servicemonitors prometheusrules: get list create watch update delete
    nfd.k8s-sigs.io/nodefeatures: get list watch create update
  nfd.master:
    /namespaces: watch list
    /nodes nodes/status: get patch update list
    nfd.k8s-sigs.io/nodefeatures nodefeaturerules nodefeaturegroups: get list watch
    nfd.k8s-sigs.io/nodefeaturegroups/status: patch update
    coordination.k8s.io/leases: create
    coordination.k8s.io/leases =nfd-master.nfd.kubernetes.io: get update
  nfd.worker:
    nfd.k8s-sigs.io/nodefeatures: create get update delete
    /pods: get
  nfd.gc:
    /nodes: list watch
    topology.node.k8s.io/noderesourcetopologies: delete list
    nfd.k8s-sigs.io/nodefeatures: delete list
  nfd.topologyUpdater:
    /nodes: get list
    /namespaces: get
    /nodes/configz: get
    /pods: get list watch
    topology.node.k8s.io/noderesourcetopologies: create get update
    apiextensions.k8s.io/customresourcedefinitions: get list watch
