"""Probes of the node packs. They read the packs' files and run none of their code."""
