"""What every probe uses: its declaration, and the running of programs and of jobs in ComfyUI's Python."""
