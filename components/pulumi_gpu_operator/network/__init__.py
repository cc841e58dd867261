"""NVIDIA's Network Operator: NIC drivers, RDMA resources and secondary networks."""
