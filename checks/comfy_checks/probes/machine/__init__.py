"""Probes of the computer: its GPUs, memory, disks, network, variables and compilers."""
