"""Xid codes by the immediate action in NVIDIA's catalogue: https://docs.nvidia.com/deploy/xid-errors/."""

NEED_REBOOT = (79, 151)
NEED_RESET = (46, 48, 62, 64, 95, 109, 110, 119, 120, 136, 140, 143, 155, 156, 158)
APPLICATION_FAULTS = (
    *(8, 11, 13, 25, 31, 32, 39, 40, 41, 60, 75, 76, 77, 80, 88, 89, 94, 139),
    *range(68, 73),
    *range(82, 87),
    *range(96, 106),
    *range(126, 136),
)
# 45 only follows another code, or a killed process. 0 is DCGM's value while there has been no error.
HARMLESS = (0, 37, 38, 43, 44, 45, 63, 66, 67, 92, 93, 106, 107, 121, 137, 141, 152, 153, 157, 160, 161)
