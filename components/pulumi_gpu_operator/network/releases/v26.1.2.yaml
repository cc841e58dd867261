# Generated from NVIDIA's network-operator chart v26.1.2. Do not edit.
version: v26.1.2
basedOn: v26.4.1
images:
  sriov.images.metricsExporterKubeRbacProxy: gcr.io/kubebuilder/kube-rbac-proxy:v0.15.0
  ofedDriver: nvcr.io/nvidia/mellanox/doca-driver:doca3.3.0-26.01-1.0.0.0-0
  docaTelemetryService: nvcr.io/nvidia/doca/doca_telemetry:1.23.4-doca3.2.0-host
  sriov.images.sriovDraDriver: null
defaults:
  operator:
    maintenanceOperator: {requestorID: nvidia.network-operator-driver-upgrade-controller}
permissions:
  ClusterRole:
    mellanox.com/hostdevicenetworks ipoibnetworks macvlannetworks nicclusterpolicies nicclusterpolicies/status: create delete get list patch update watch
    mellanox.com/hostdevicenetworks/finalizers ipoibnetworks/finalizers macvlannetworks/finalizers nicclusterpolicies/finalizers: update
    sriovnetwork.openshift.io/sriovnetworknodepolicies: get list watch
    ? mellanox.com/hostdevicenetworks ipoibnetworks macvlannetworks nicclusterpolicies nicclusterpolicies/status nicnodepolicies nicnodepolicies/status
    : null
    ? mellanox.com/hostdevicenetworks/finalizers ipoibnetworks/finalizers macvlannetworks/finalizers nicclusterpolicies/finalizers nicnodepolicies/finalizers
    : null
    resource.k8s.io/resourceclaims resourceclaims/status resourceslices: null
    sriovnetwork.openshift.io/ovsnetworks sriovnetworknodepolicies sriovnetworkpoolconfigs: null
  sriov-operator-ClusterRole:
    resource.k8s.io/deviceclasses: null
    sriovnetwork.k8snetworkplumbingwg.io/sriovresourcepolicies deviceattributes: null
