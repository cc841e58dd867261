name: gpu
runtime: nodejs
description: A pool of shared GPUs, from TypeScript. docs/languages.md says how to generate the SDK.
