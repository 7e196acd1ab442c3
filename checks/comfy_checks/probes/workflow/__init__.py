"""The probe of --workflow: compare a workflow with a server's nodes and files, without running it.

The workflow's file is read by `comfy_checks.workflows`, and the server is asked by `probes.server`.
"""
