# Generated from NVIDIA's network-operator chart v26.4.1. Do not edit.
version: v26.4.1
images:
  sriov.images.operator: nvcr.io/nvidia/mellanox/sriov-network-operator:network-operator-{release}
  sriov.images.sriovConfigDaemon: nvcr.io/nvidia/mellanox/sriov-network-operator-config-daemon:network-operator-{release}
  sriov.images.sriovCni: nvcr.io/nvidia/mellanox/sriov-cni:network-operator-{release}
  sriov.images.ibSriovCni: nvcr.io/nvidia/mellanox/ib-sriov-cni:network-operator-{release}
  sriov.images.ovsCni: nvcr.io/nvidia/mellanox/ovs-cni-plugin:network-operator-{release}
  sriov.images.rdmaCni: nvcr.io/nvidia/mellanox/rdma-cni:network-operator-{release}
  sriov.images.sriovDevicePlugin: nvcr.io/nvidia/mellanox/sriov-network-device-plugin:network-operator-{release}
  sriov.images.sriovDraDriver: nvcr.io/nvidia/mellanox/dra-driver-sriov:network-operator-{release}
  sriov.images.resourcesInjector: ghcr.io/k8snetworkplumbingwg/network-resources-injector:v1.7.0
  sriov.images.webhook: nvcr.io/nvidia/mellanox/sriov-network-operator-webhook:network-operator-{release}
  sriov.images.metricsExporter: ghcr.io/k8snetworkplumbingwg/sriov-network-metrics-exporter
  sriov.images.metricsExporterKubeRbacProxy: quay.io/brancz/kube-rbac-proxy:v0.21.2
  operator: nvcr.io/nvidia/cloud-native/network-operator:{release}
  operator.ofedDriver.initContainer: nvcr.io/nvidia/mellanox/network-operator-init-container:network-operator-{release}
  ofedDriver: nvcr.io/nvidia/mellanox/doca-driver:doca3.4.1-26.04-1.1.0.0-1
  rdmaSharedDevicePlugin: nvcr.io/nvidia/mellanox/k8s-rdma-shared-dev-plugin:network-operator-{release}
  sriovDevicePlugin: nvcr.io/nvidia/mellanox/sriov-network-device-plugin:network-operator-{release}
  secondaryNetwork.multus: nvcr.io/nvidia/mellanox/multus-cni:network-operator-{release}
  secondaryNetwork.cniPlugins: nvcr.io/nvidia/mellanox/plugins:network-operator-{release}
  secondaryNetwork.ipoib: nvcr.io/nvidia/mellanox/ipoib-cni:network-operator-{release}
  nvIpam: nvcr.io/nvidia/mellanox/nvidia-k8s-ipam:network-operator-{release}
  nicFeatureDiscovery: nvcr.io/nvidia/mellanox/nic-feature-discovery:network-operator-{release}
  docaTelemetryService: nvcr.io/nvidia/doca/doca_telemetry:1.25.5-doca3.4.0-host
  ibKubernetes: nvcr.io/nvidia/mellanox/ib-kubernetes:network-operator-{release}
  nicConfigurationOperator.operator: nvcr.io/nvidia/mellanox/nic-configuration-operator:network-operator-{release}
  nicConfigurationOperator.configurationDaemon: nvcr.io/nvidia/mellanox/nic-configuration-operator-daemon:network-operator-{release}
  spectrumXOperator: nvcr.io/nvidia/mellanox/spectrum-x-operator:network-operator-{release}
defaults:
  nodeFeatureRules: true
  operator:
    resources:
      limits: {cpu: 500m, memory: 128Mi}
      requests: {cpu: 5m, memory: 64Mi}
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
    cniBinDirectory: /opt/cni/bin
    cniNetworkDirectory: /etc/cni/net.d
    useDTK: true
    admissionController: {enabled: false, useCertManager: true}
    ofedDriver:
      initContainer: {enable: true}
    maintenanceOperator: {nodeMaintenanceNamespace: default, useRequestor: false, requestorID: nvidia.doca-driver-upgrade, nodeMaintenanceNamePrefix: network-operator, useDrainControllerRequestor: false, drainControllerRequestorID: nvidia.network-operator-drain-controller}
  sriov:
    tolerations:
    - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
    - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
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
    resourcePrefix: nvidia.com
    logLevel: 2
    disableDrain: false
    configurationMode: daemon
    configDaemonNodeSelectors: {beta.kubernetes.io/os: linux, network.nvidia.com/operator.mofed.wait: 'false'}
    supportedNics: {Intel_i40e_XXV710: 8086 158a 154c, Intel_i40e_25G_SFP28: 8086 158b 154c, Intel_i40e_10G_X710_SFP: 8086 1572 154c, Intel_ixgbe_10G_X550: 8086 1563 1565, Intel_ixgbe_82576: 8086 10c9 10ca, Intel_i40e_X710_X557_AT_10G: 8086 1589 154c, Intel_i40e_10G_X710_BACKPLANE: 8086 1581 154c, Intel_i40e_10G_X710_BASE_T: 8086 15ff 154c, Intel_i40e_XXV710_N3000: 8086 0d58 154c, Intel_i40e_40G_XL710_QSFP: 8086 1583 154c, Intel_ice_Columbiaville_E810-CQDA2_2CQDA2: 8086 1592 1889, Intel_ice_Columbiaville_E810-XXVDA4: 8086 1593 1889, Intel_ice_Columbiaville_E810-XXVDA2: 8086 159b 1889, Intel_ice_Columbiaville_E810-XXV_BACKPLANE: 8086 1599 1889, Intel_ice_Columbiaville_E810: 8086 1591 1889, Intel_ice_Columbiapark_E823C: 8086 188a 1889, Intel_ice_Columbiapark_E823L_SFP: 8086 124d 1889, Intel_ice_Columbiapark_E823L_BACKPLANE: 8086 124c 1889, Intel_ice_Columbiapark_E825C_BACKPLANE: 8086 579c 1889, Intel_ice_Columbiapark_E825C_QSFP: 8086 579d 1889, Intel_ice_Columbiapark_E825C_SFP: 8086 579e 1889, Intel_ice_Connorsville_E830_QSFP: 8086 12d2 1889, Intel_ice_Connorsville_E830_SFP: 8086 12d3 1889, Intel_ice_Connorsville_E835CC_QSFP: 8086 1249 1889, Intel_ice_Connorsville_E835CC_SFP: 8086 124a 1889, Nvidia_mlx5_ConnectX-4: 15b3 1013 1014, Nvidia_mlx5_ConnectX-4LX: 15b3 1015 1016, Nvidia_mlx5_ConnectX-5: 15b3 1017 1018, Nvidia_mlx5_ConnectX-5_Ex: 15b3 1019 101a, Nvidia_mlx5_ConnectX-6: 15b3 101b 101c, Nvidia_mlx5_ConnectX-6_Dx: 15b3 101d 101e, Nvidia_mlx5_ConnectX-6_Lx: 15b3 101f 101e, Nvidia_mlx5_ConnectX-7: 15b3 1021 101e, Nvidia_mlx5_ConnectX-8: 15b3 1023 101e, Nvidia_mlx5_ConnectX-9: 15b3 1025 101e, Nvidia_mlx5_MT42822_BlueField-2_integrated_ConnectX-6_Dx: 15b3 a2d6 101e, Nvidia_mlx5_MT43244_BlueField-3_integrated_ConnectX-7_Dx: 15b3 a2dc 101e, Broadcom_bnxt_BCM57414_2x25G: 14e4 16d7 16dc, Broadcom_bnxt_BCM75508_2x100G: 14e4 1750 1806, Qlogic_qede_QL45000_50G: 1077 1654 1664, Red_Hat_Virtio_network_device: 1af4 1000 1000, Red_Hat_Virtio_1_0_network_device: 1af4 1041 1041, Marvell_OCTEON_TX2_CN96XX: 177d b200 b203, Marvell_OCTEON_TX2_CN98XX: 177d b100 b103, Marvell_OCTEON_Fusion_CNF95XX: 177d b600 b603, Marvell_OCTEON10_CN10XXX: 177d b900 b903, Marvell_OCTEON_Fusion_CNF105XX: 177d ba00 ba03, Amazon_Elastic_Network_Adapter: 1d0f ec20 ec20}
permissions:
  ClusterRole:
    ? /configmaps endpoints events namespaces persistentvolumeclaims pods pods/eviction pods/finalizers pods/status secrets serviceaccounts services services/finalizers
    : create delete get list patch update watch
    /configmaps/finalizers: update
    /nodes: get list patch update watch
    admissionregistration.k8s.io/validatingwebhookconfigurations: create delete get list patch update watch
    apiextensions.k8s.io/customresourcedefinitions: create delete get list patch update watch
    apps/controllerrevisions daemonsets deployments replicasets statefulsets: create delete get list patch update watch
    apps/deployments/finalizers: update
    batch/cronjobs: create delete get list patch update watch
    cert-manager.io/certificates issuers: create delete get list patch update watch
    config.openshift.io/clusterversions proxies: get list watch
    ? configuration.net.nvidia.com/nicconfigurationtemplates nicdevices nicfirmwaresources nicfirmwaretemplates nicinterfacenametemplates
    : create delete get list patch update watch
    ? configuration.net.nvidia.com/nicconfigurationtemplates/finalizers nicdevices/finalizers nicfirmwaresources/finalizers nicfirmwaretemplates/finalizers
    : update
    ? configuration.net.nvidia.com/nicconfigurationtemplates/status nicdevices/status nicfirmwaresources/status nicfirmwaretemplates/status nicinterfacenametemplates/status
    : get patch update
    coordination.k8s.io/leases: create delete get list patch update watch
    events.k8s.io/events: create get patch update
    image.openshift.io/imagestreams: get list watch
    k8s.cni.cncf.io/network-attachment-definitions: create delete get list patch update watch
    maintenance.nvidia.com/nodemaintenances: create delete get list patch update watch
    maintenance.nvidia.com/nodemaintenances/status: get list watch
    ? mellanox.com/hostdevicenetworks ipoibnetworks macvlannetworks nicclusterpolicies nicclusterpolicies/status nicnodepolicies nicnodepolicies/status
    : create delete get list patch update watch
    ? mellanox.com/hostdevicenetworks/finalizers ipoibnetworks/finalizers macvlannetworks/finalizers nicclusterpolicies/finalizers nicnodepolicies/finalizers
    : update
    mellanox.com/hostdevicenetworks/status ipoibnetworks/status macvlannetworks/status: get patch update
    monitoring.coreos.com/servicemonitors: create get list watch
    nv-ipam.nvidia.com/cidrpools ippools: create deletecollection get list watch
    nv-ipam.nvidia.com/cidrpools/status ippools/status: get patch update
    rbac.authorization.k8s.io/clusterrolebindings clusterroles rolebindings roles: create delete get list patch update watch
    resource.k8s.io/resourceclaims resourceclaims/status resourceslices: get list
    security.openshift.io/securitycontextconstraints =privileged: use
    spectrumx.nvidia.com/spectrumxrailpoolconfigs: create delete get list patch update watch
    spectrumx.nvidia.com/spectrumxrailpoolconfigs/finalizers: update
    spectrumx.nvidia.com/spectrumxrailpoolconfigs/status: get patch update
    sriovnetwork.openshift.io/ovsnetworks sriovnetworknodepolicies sriovnetworkpoolconfigs: create delete get list patch update watch
    sriovnetwork.openshift.io/sriovnetworknodestates: get list patch watch
  sriov-operator-ClusterRole:
    /nodes: get list watch patch update
    /pods namespaces serviceaccounts: '*'
    /pods/eviction: create
    apps/daemonsets: get
    k8s.cni.cncf.io/network-attachment-definitions: '*'
    rbac.authorization.k8s.io/clusterroles clusterrolebindings: '*'
    admissionregistration.k8s.io/mutatingwebhookconfigurations validatingwebhookconfigurations: '*'
    sriovnetwork.openshift.io/*: '*'
    machineconfiguration.openshift.io/*: '*'
    config.openshift.io/infrastructures: get list watch
    resource.k8s.io/deviceclasses: get list watch create update patch delete
    sriovnetwork.k8snetworkplumbingwg.io/sriovresourcepolicies deviceattributes: get list watch create update patch delete
  sriov-operator-Role:
    /pods services endpoints persistentvolumeclaims events configmaps secrets: '*'
    apps/deployments daemonsets replicasets statefulsets: '*'
    networking.k8s.io/networkpolicies: get create update delete
    monitoring.coreos.com/servicemonitors prometheusrules: get create update delete
    apps/deployments/finalizers =sriov-network-operator: update
    rbac.authorization.k8s.io/serviceaccounts roles rolebindings: '*'
    config.openshift.io/infrastructures: get list watch
    coordination.k8s.io/leases: '*'
  sriov-daemon-ClusterRole:
    /nodes: get list watch patch update
    config.openshift.io/infrastructures: get list watch
  sriov-daemon-Role:
    /pods: get list watch delete patch
    sriovnetwork.openshift.io/* sriovnetworknodestates: '*'
    security.openshift.io/securitycontextconstraints =privileged: use
    /configmaps: get update
    coordination.k8s.io/leases: '*'
    /events: create patch
  sriov-webhook-Role:
    /configmaps: get
