"""What the acceptance tests' programs print, written after their sources. None of it was recorded on a GPU."""

import json

VECTOR_ADD = (
    "[Vector addition of 50000 elements]\nCUDA kernel launch with 196 blocks of 256 threads\nTest PASSED\nDone\n"
)
NO_DEVICE = "[Vector addition of 50000 elements]\nFailed to allocate device vector A (error code unknown error)!\n"


def nccl(bandwidth, wrong=0):
    return (
        "#       size      count  type redop root   time  algbw  busbw #wrong   time  algbw  busbw #wrong\n"
        f"  4294967296 1073741824 float   sum   -1  21990 195.31 386.56      {wrong}  22047 194.81 385.56      0\n"
        f"# Out of bounds values : {wrong} {'FAILED' if wrong else 'OK'}\n"
        f"# Avg bus bandwidth    : {bandwidth} \n#\n"
    )


def dcgm(memory="Pass", warning="", major=4):
    """Level 2 on two GPUs. `memory` is the second one's status."""
    title, key = ("DCGM Diagnostic", "entity_id") if major >= 4 else ("DCGM GPU Diagnostic", "gpu_id")
    second = {key: 1, "status": memory} | ({"warnings": [{"error_id": 4, "warning": warning}]} if warning else {})
    first = {key: 0, "status": "Skip" if memory == "Skip" else "Pass"}
    categories = [
        {"category": "Deployment", "tests": [{"name": "software", "results": [{"status": "Pass"}]}]},
        {"category": "Hardware", "tests": [{"name": "memory", "results": [first, second]}]},
    ]
    document = json.dumps({title: {"test_categories": categories}, "version": f"{major}.3.0"}, indent="\t")
    return f"Started host engine version {major}.3.0 using port number: 5555\n{document}\n"
