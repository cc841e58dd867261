basedOn: v26.3.3

images:
  operator.initContainer: nvcr.io/nvidia/cuda:13.0.1-base-ubi9
  nfd: registry.k8s.io/nfd/node-feature-discovery:v0.18.2
  driver: nvcr.io/nvidia/driver:580.105.08
  driver.manager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.9.1
  gds: nvcr.io/nvidia/cloud-native/nvidia-fs:2.26.6
  gdrcopy: nvcr.io/nvidia/cloud-native/gdrdrv:v2.5.1
  toolkit: nvcr.io/nvidia/k8s/container-toolkit:v1.18.1
  devicePlugin: nvcr.io/nvidia/k8s-device-plugin:v0.18.1
  gfd: nvcr.io/nvidia/k8s-device-plugin:v0.18.1
  dcgm: nvcr.io/nvidia/cloud-native/dcgm:4.4.2-1-ubuntu22.04
  dcgmExporter: nvcr.io/nvidia/k8s/dcgm-exporter:4.4.2-4.7.0-distroless
  migManager: nvcr.io/nvidia/cloud-native/k8s-mig-manager:v0.13.1
  vgpuManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.9.1
  vgpuDeviceManager: nvcr.io/nvidia/cloud-native/vgpu-device-manager:v0.4.1
  vfioManager: nvcr.io/nvidia/cuda:13.0.1-base-ubi9
  vfioManager.driverManager: nvcr.io/nvidia/cloud-native/k8s-driver-manager:v0.9.1
  sandboxDevicePlugin: nvcr.io/nvidia/kubevirt-gpu-device-plugin:v1.4.0
  kataSandboxDevicePlugin: null
  kataManager: nvcr.io/nvidia/cloud-native/k8s-kata-manager:v0.2.3
  ccManager: nvcr.io/nvidia/cloud-native/k8s-cc-manager:v0.1.1

defaults:
  operator:
    tolerations:
      - &master {key: node-role.kubernetes.io/master, operator: Equal, value: "", effect: NoSchedule}
      - &control-plane {key: node-role.kubernetes.io/control-plane, operator: Equal, value: "", effect: NoSchedule}
    affinity:
      nodeAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 1, preference: {matchExpressions: [{key: node-role.kubernetes.io/master, operator: In, values: [""]}]}}
          - {weight: 1, preference: {matchExpressions: [{key: node-role.kubernetes.io/control-plane, operator: In, values: [""]}]}}
  sandboxWorkloads: {mode: null}
  vgpuManager: {kernelModuleConfig: null}
  kataSandboxDevicePlugin: null
  kataManager:
    config:
      artifactsDir: /opt/nvidia-gpu-operator/artifacts/runtimeclasses
      runtimeClasses:
        - name: kata-nvidia-gpu
          nodeSelector: {}
          artifacts: {url: "nvcr.io/nvidia/cloud-native/kata-gpu-artifacts:ubuntu22.04-535.54.03", pullSecret: ""}
        - name: kata-nvidia-gpu-snp
          nodeSelector: {nvidia.com/cc.capable: "true"}
          artifacts: {url: "nvcr.io/nvidia/cloud-native/kata-gpu-artifacts:ubuntu22.04-535.86.10-snp", pullSecret: ""}
  ccManager:
    enabled: false
    defaultMode: "off"
    env: [{name: CC_CAPABLE_DEVICE_IDS, value: "0x2339,0x2331,0x2330,0x2324,0x2322,0x233d"}]
  nfd:
    worker: {tolerations: [*master, *control-plane, {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]}
