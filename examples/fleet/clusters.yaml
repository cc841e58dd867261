# What every cluster has, under its own settings. Sections merge key by key, and a list replaces.
standard:
  version: v26.3.3
  platform: rke2

# Clusters by kubeconfig context. Those of one wave are updated together, once the wave before has succeeded.
waves:
  - staging:
      version: v26.7.0
      pools: [{name: shared, gpu: L4, os: ubuntu24.04, sharing: {timeSlicing: {replicas: 4}}}]
  - training:
      pools: [{name: train, gpu: H100-80GB, os: ubuntu24.04, taints: ["sku=gpu:NoSchedule"]}]
    serving:
      platform: eks
      pools: [{name: serve, shape: g6.xlarge}]
