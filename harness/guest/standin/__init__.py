"""Answers as a cloud's metadata service and key vault do. It runs inside a guest, and nowhere else."""
