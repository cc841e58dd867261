name: gpu
runtime: go
description: A pool of shared GPUs, from Go. docs/languages.md says how to generate the SDK.
