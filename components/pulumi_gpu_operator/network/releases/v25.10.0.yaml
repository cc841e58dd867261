# Generated from NVIDIA's network-operator chart v25.10.0. Do not edit.
version: v25.10.0
basedOn: v26.4.1
images:
  sriov.images.rdmaCni: ghcr.io/k8snetworkplumbingwg/rdma-cni
  sriov.images.metricsExporterKubeRbacProxy: gcr.io/kubebuilder/kube-rbac-proxy:v0.15.0
  ofedDriver: nvcr.io/nvidia/mellanox/doca-driver:doca3.2.0-25.10-1.2.8.0-2
  docaTelemetryService: nvcr.io/nvidia/doca/doca_telemetry:1.22.5-doca3.1.0-host
  sriov.images.sriovDraDriver: null
defaults:
  operator:
    maintenanceOperator: {requestorID: nvidia.network-operator-driver-upgrade-controller}
  sriov:
    supportedNics: {Nvidia_mlx5_ConnectX-9: null, Amazon_Elastic_Network_Adapter: null}
permissions:
  ClusterRole:
    configuration.net.nvidia.com/nicconfigurationtemplates nicdevices nicfirmwaresources nicfirmwaretemplates: create delete get list patch update watch
    ? configuration.net.nvidia.com/nicconfigurationtemplates/status nicdevices/status nicfirmwaresources/status nicfirmwaretemplates/status
    : get patch update
    mellanox.com/hostdevicenetworks ipoibnetworks macvlannetworks nicclusterpolicies nicclusterpolicies/status: create delete get list patch update watch
    mellanox.com/hostdevicenetworks/finalizers ipoibnetworks/finalizers macvlannetworks/finalizers nicclusterpolicies/finalizers: update
    ? configuration.net.nvidia.com/nicconfigurationtemplates nicdevices nicfirmwaresources nicfirmwaretemplates nicinterfacenametemplates
    : null
    ? configuration.net.nvidia.com/nicconfigurationtemplates/status nicdevices/status nicfirmwaresources/status nicfirmwaretemplates/status nicinterfacenametemplates/status
    : null
    ? mellanox.com/hostdevicenetworks ipoibnetworks macvlannetworks nicclusterpolicies nicclusterpolicies/status nicnodepolicies nicnodepolicies/status
    : null
    ? mellanox.com/hostdevicenetworks/finalizers ipoibnetworks/finalizers macvlannetworks/finalizers nicclusterpolicies/finalizers nicnodepolicies/finalizers
    : null
    resource.k8s.io/resourceclaims resourceclaims/status resourceslices: null
    spectrumx.nvidia.com/spectrumxrailpoolconfigs: null
    spectrumx.nvidia.com/spectrumxrailpoolconfigs/finalizers: null
    spectrumx.nvidia.com/spectrumxrailpoolconfigs/status: null
    sriovnetwork.openshift.io/ovsnetworks sriovnetworknodepolicies sriovnetworkpoolconfigs: null
  sriov-operator-ClusterRole:
    resource.k8s.io/deviceclasses: null
    sriovnetwork.k8snetworkplumbingwg.io/sriovresourcepolicies deviceattributes: null
  sriov-daemon-Role:
    /pods: get list watch delete
