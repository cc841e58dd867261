basedOn: v25.10.1

images:
  validator: nvcr.io/nvidia/cloud-native/gpu-operator-validator:{release}
  nodeStatusExporter: nvcr.io/nvidia/cloud-native/gpu-operator-validator:{release}
  nfd: registry.k8s.io/nfd/node-feature-discovery:v0.17.3
  driver: nvcr.io/nvidia/driver:580.82.07
  driver.manager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.8.1
  gds: nvcr.io/nvidia/cloud-native/nvidia-fs:2.20.5
  toolkit: nvcr.io/nvidia/k8s/container-toolkit:v1.17.8-ubuntu20.04
  devicePlugin: nvcr.io/nvidia/k8s-device-plugin:v0.17.4
  gfd: nvcr.io/nvidia/k8s-device-plugin:v0.17.4
  dcgm: nvcr.io/nvidia/cloud-native/dcgm:4.3.1-1-ubuntu22.04
  dcgmExporter: nvcr.io/nvidia/k8s/dcgm-exporter:4.3.1-4.4.0-ubuntu22.04
  migManager: nvcr.io/nvidia/cloud-native/k8s-mig-manager:v0.12.3-ubuntu20.04
  vgpuManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.8.1
  vgpuDeviceManager: nvcr.io/nvidia/cloud-native/vgpu-device-manager:v0.4.0
  vfioManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.8.1

defaults:
  cdi: {enabled: false, default: false}
  validator: {plugin: null}
  ccManager: {env: null}
  driver: {licensingConfig: {secretName: null, configMapName: ""}}
  nfd:
    master:
      <<: &two-ports {port: null, dnsPolicy: null, metricsPort: 8081, healthPort: 8082}
      podDisruptionBudget: null
      tolerations:
        - {key: node-role.kubernetes.io/master, operator: Equal, value: "", effect: NoSchedule}
        - {key: node-role.kubernetes.io/control-plane, operator: Equal, value: "", effect: NoSchedule}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 1, preference: {matchExpressions: [{key: node-role.kubernetes.io/master, operator: In, values: [""]}]}}
            - {weight: 1, preference: {matchExpressions: [{key: node-role.kubernetes.io/control-plane, operator: In, values: [""]}]}}
    worker: *two-ports
    topologyUpdater: *two-ports
    gc: {<<: *two-ports, healthPort: null, livenessProbe: null, readinessProbe: null, podDisruptionBudget: null}

permissions:
  Role:
    nfd.k8s-sigs.io/nodefeatures: null
