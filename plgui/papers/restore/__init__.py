"""The unrolled solvers: PhD-Net and FIO-Net."""
