package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"pulumi-gpu-operator/sdk/gpuop"
	"pulumi-gpu-operator/sdk/gpuop/settings"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		gpu, err := gpuop.NewGpuStack(ctx, "gpu", &gpuop.GpuStackArgs{
			Version: pulumi.StringRef("v26.7.0"),
			Driver:  &settings.DriverArgs{Version: pulumi.String("580"), UsePrecompiled: pulumi.BoolRef(true)},
			Mirror: &settings.MirrorArgs{
				Registry: pulumi.String("registry.example.com"),
				Login: &settings.RegistryLoginArgs{
					Username: pulumi.String("robot"),
					Password: config.RequireSecret(ctx, "registryPassword"),
				},
			},
			Pools: []settings.PoolArgs{{
				Name:    "serve",
				Gpu:     pulumi.StringRef("A100-40GB"),
				Os:      pulumi.StringRef("ubuntu24.04"),
				Taints:  []string{"team=ml:NoSchedule"},
				Sharing: &settings.SharingArgs{TimeSlicing: &settings.TimeSlicingArgs{Replicas: 4}},
			}},
			Wait: &settings.WaitArgs{Enabled: pulumi.BoolRef(config.Get(ctx, "wait") != "false")},
		})
		if err != nil {
			return err
		}

		// What a pod needs to run on the pool.
		serve := gpu.Pools.MapIndex(pulumi.String("serve"))
		ctx.Export("nodeSelector", serve.NodeSelector())
		ctx.Export("tolerations", serve.Tolerations())
		ctx.Export("resourceName", serve.ResourceName())
		return nil
	})
}
