import * as pulumi from "@pulumi/pulumi";
import * as gpuop from "pulumi-gpu-operator";

const config = new pulumi.Config();

const gpu = new gpuop.GpuStack("gpu", {
    version: "v26.7.0",
    driver: { version: "580", usePrecompiled: true },
    mirror: {
        registry: "registry.example.com",
        login: { username: "robot", password: config.requireSecret("registryPassword") },
    },
    pools: [{
        name: "serve",
        gpu: "A100-40GB",
        os: "ubuntu24.04",
        taints: ["team=ml:NoSchedule"],
        sharing: { timeSlicing: { replicas: 4 } },
    }],
    wait: { enabled: config.getBoolean("wait") ?? true },
});

// What a pod needs to run on the pool.
const serve = gpu.pools["serve"];
export const nodeSelector = serve.nodeSelector;
export const tolerations = serve.tolerations;
export const resourceName = serve.resourceName;
