# Source: deployments/gpu-operator in github.com/NVIDIA/gpu-operator, at this tag. The same holds for the other files.
images:
  operator: nvcr.io/nvidia/gpu-operator:{release}
  validator: nvcr.io/nvidia/gpu-operator:{release}
  nodeStatusExporter: nvcr.io/nvidia/gpu-operator:{release}
  nfd: registry.k8s.io/nfd/node-feature-discovery:v0.19.0
  driver: nvcr.io/nvidia/driver:595.91.07
  driver.manager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.12.0
  gds: nvcr.io/nvidia/cloud-native/nvidia-fs:2.29.4
  gdrcopy: nvcr.io/nvidia/cloud-native/gdrdrv:v2.6
  toolkit: nvcr.io/nvidia/k8s/container-toolkit:v1.20.0
  devicePlugin: nvcr.io/nvidia/k8s-device-plugin:v0.20.0
  gfd: nvcr.io/nvidia/k8s-device-plugin:v0.20.0
  dcgm: nvcr.io/nvidia/cloud-native/dcgm:4.6.0-1-ubuntu24.04
  dcgmExporter: nvcr.io/nvidia/k8s/dcgm-exporter:4.6.0-4.8.3-distroless
  migManager: nvcr.io/nvidia/cloud-native/k8s-mig-manager:v0.15.0
  vgpuManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.12.0
  vgpuDeviceManager: nvcr.io/nvidia/cloud-native/vgpu-device-manager:v0.5.0
  vfioManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.12.0
  vfioManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.12.0
  sandboxDevicePlugin: nvcr.io/nvidia/kubevirt-gpu-device-plugin:v1.6.0
  kataSandboxDevicePlugin: nvcr.io/nvidia/cloud-native/nvidia-sandbox-device-plugin:v0.0.5
  ccManager: nvcr.io/nvidia/cloud-native/k8s-cc-manager:v0.4.3
  draDriver: nvcr.io/nvidia/dra-driver-nvidia-gpu:v0.5.0

defaults:
  operator:
    enabled: true
    runtimeClass: nvidia
    priorityClassName: system-node-critical
    annotations: {openshift.io/scc: restricted-readonly}
    logging: {timeEncoding: epoch, level: info, develMode: false}
    resources: {requests: {cpu: 200m, memory: 100Mi}, limits: {cpu: 500m, memory: 350Mi}}
    nodeSelector: {kubernetes.io/os: linux}
    tolerations:
      - &control-plane {key: node-role.kubernetes.io/control-plane, operator: Equal, value: "", effect: NoSchedule}
    affinity: &prefers-control-plane
      nodeAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 1, preference: {matchExpressions: [{key: node-role.kubernetes.io/control-plane, operator: In, values: [""]}]}}
  daemonsets:
    priorityClassName: system-node-critical
    tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
    updateStrategy: RollingUpdate
    rollingUpdate: {maxUnavailable: "1"}
  hostPaths: {rootFS: /, driverInstallDir: /run/nvidia/driver}
  cdi: {enabled: true}
  mig: {strategy: single}
  psa: {enabled: false}
  sandboxWorkloads: {enabled: false, defaultWorkload: container, mode: kubevirt}
  validator: {plugin: {env: []}}
  driver:
    enabled: true
    useNvidiaDriverCRD: false
    usePrecompiled: false
    kernelModuleType: auto
    startupProbe: {initialDelaySeconds: 60, timeoutSeconds: 60, periodSeconds: 10, failureThreshold: 120}
    rdma: {enabled: false, useHostMofed: false}
    repoConfig: {configMapName: ""}
    certConfig: {name: ""}
    kernelModuleConfig: {name: ""}
    licensingConfig: {secretName: "", nlsEnabled: true}
    virtualTopology: {config: ""}
    upgradePolicy:
      autoUpgrade: true
      maxParallelUpgrades: 1
      maxUnavailable: 25%
      waitForCompletion: {timeoutSeconds: 0}
      podDeletion: {force: false, deleteEmptyDir: false, timeoutSeconds: 300}
      drain: {enable: false, force: false, deleteEmptyDir: false, timeoutSeconds: 300}
  gds: {enabled: false}
  gdrcopy: {enabled: false}
  toolkit: {enabled: true, installDir: /usr/local/nvidia}
  devicePlugin: {enabled: true}
  gfd: {enabled: true}
  dcgm: {enabled: false}
  dcgmExporter:
    enabled: true
    service: {internalTrafficPolicy: Cluster}
    serviceMonitor: {enabled: true, interval: 15s, scrapeTimeout: 10s, honorLabels: false, additionalLabels: {}, relabelings: []}
  migManager: {enabled: true, config: {default: all-disabled}, gpuClientsConfig: {name: ""}}
  nodeStatusExporter: {enabled: false}
  vgpuManager: {enabled: false, image: vgpu-manager, imagePullPolicy: IfNotPresent, kernelModuleConfig: {name: ""}}
  vgpuDeviceManager: {enabled: true, config: {name: "", default: default}}
  vfioManager: {enabled: true}
  sandboxDevicePlugin: {enabled: true}
  kataSandboxDevicePlugin: {enabled: true}
  kataManager: {enabled: false, imagePullPolicy: IfNotPresent}
  ccManager: {enabled: true, defaultMode: "on"}
  draDriver: {computeDomains: {enabled: true}}
  nfd:
    enabled: true
    priorityClassName: system-node-critical
    prometheus: {enable: false, scrapeInterval: 10s}
    master:
      <<: &daemon {enable: true, rbac: {create: true}, hostNetwork: false, dnsPolicy: ClusterFirstWithHostNet, port: 8080}
      replicaCount: 1
      serviceAccount: {create: true, name: node-feature-discovery}
      config: {extraLabelNs: [nvidia.com]}
      securityContext: &confined
        {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, readOnlyRootFilesystem: true, runAsNonRoot: true}
      resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 4Gi}}
      startupProbe: {failureThreshold: 30}
      readinessProbe: {failureThreshold: 10}
      podDisruptionBudget: &budget {enable: false, minAvailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow}
      tolerations: [*control-plane]
      affinity: *prefers-control-plane
    worker:
      <<: *daemon
      serviceAccount: &shared-account {create: false, name: node-feature-discovery}
      config: {sources: {pci: {deviceClassWhitelist: ["02", "0200", "0207", "0300", "0302"], deviceLabelFields: [vendor]}}}
      securityContext: *confined
      resources: {requests: {cpu: 5m, memory: 64Mi}, limits: {memory: 512Mi}}
      livenessProbe: {initialDelaySeconds: 10}
      readinessProbe: {initialDelaySeconds: 5, failureThreshold: 10}
      tolerations: [*control-plane, {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
      updateStrategy: {rollingUpdate: {maxUnavailable: 10%}}
      ownerRefs: [pod, ds]
    gc:
      <<: *daemon
      replicaCount: 1
      serviceAccount: *shared-account
      interval: 1h
      resources: {requests: {cpu: 10m, memory: 128Mi}, limits: {memory: 1Gi}}
      livenessProbe: {initialDelaySeconds: 10}
      readinessProbe: {initialDelaySeconds: 5}
      podDisruptionBudget: *budget
    topologyUpdater:
      <<: *daemon
      enable: false
      createCRDs: false
      serviceAccount: {create: true}
      securityContext: {<<: *confined, runAsNonRoot: null, runAsUser: 0}
      resources: {requests: {cpu: 50m, memory: 40Mi}, limits: {memory: 60Mi}}
      livenessProbe: {initialDelaySeconds: 10}
      readinessProbe: {initialDelaySeconds: 5, failureThreshold: 10}
      updateInterval: 60s
      watchNamespace: "*"
      podSetFingerprint: true
      kubeletStateDir: /var/lib/kubelet

# Not to be trimmed: the operator must hold every permission that it grants to an operand.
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
  # NFD's roles, by daemon. A word that starts with = is the name of the one object that the rule covers.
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
