"""Building CUDA extensions: the Toolkit, the C++ compiler and their folders."""
