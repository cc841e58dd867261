- id: gpuop-check
  name: gpuop check
  description: Find mistakes in configuration for NVIDIA's GPU Operator
  entry: gpuop check --each
  language: python
  # Among these, the files that are about something else are passed over. Set `files` to suit your repository.
  files: (gpu[-_]operator|gpuop|cluster-?policy).*\.(ya?ml|tf)$
  require_serial: true
