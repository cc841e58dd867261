"""The type tokens of the components that group an operand's objects. They are in users' URNs, so none may change."""

OPERAND_TOKENS = {
    "ccManager": "gpuop:index:CcManager",
    "dcgm": "gpuop:index:Dcgm",
    "dcgmExporter": "gpuop:index:DcgmExporter",
    "devicePlugin": "gpuop:index:DevicePlugin",
    "draDriver": "gpuop:index:DraDriver",
    "driver": "gpuop:index:Driver",
    "gdrcopy": "gpuop:index:Gdrcopy",
    "gds": "gpuop:index:Gds",
    "gfd": "gpuop:index:Gfd",
    "kataManager": "gpuop:index:KataManager",
    "kataSandboxDevicePlugin": "gpuop:index:KataSandboxDevicePlugin",
    "migManager": "gpuop:index:MigManager",
    "nodeStatusExporter": "gpuop:index:NodeStatusExporter",
    "sandboxDevicePlugin": "gpuop:index:SandboxDevicePlugin",
    "toolkit": "gpuop:index:Toolkit",
    "validator": "gpuop:index:Validator",
    "vfioManager": "gpuop:index:VfioManager",
    "vgpuDeviceManager": "gpuop:index:VgpuDeviceManager",
    "vgpuManager": "gpuop:index:VgpuManager",
}
