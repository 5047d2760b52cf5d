#!/bin/sh
# Prints which of torch's builds suits this computer: cpu, cu126 or cu132.
# CUDA 13 needs driver 580 and compute capability 7.5. CUDA 12 needs driver 525 and, in torch's builds, capability 5.
{ nvidia-smi --query-gpu=compute_cap,driver_version --format=csv,noheader 2>/dev/null || true; } | LC_ALL=C awk -F, '
    NR == 1 { card = $1 + 0; driver = $2 + 0 }
    END { print (card >= 7.5 && driver >= 580 ? "cu132" : card >= 5 && driver >= 525 ? "cu126" : "cpu") }'
