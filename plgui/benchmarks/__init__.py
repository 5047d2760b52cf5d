"""Quality and speed, measured on simulated shots."""
