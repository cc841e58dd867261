module gpu

go 1.26.6

require pulumi-gpu-operator/sdk v0.0.0

replace pulumi-gpu-operator/sdk => ./sdks/gpuop
