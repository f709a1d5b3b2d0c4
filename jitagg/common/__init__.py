"""What every layer needs: errors, validation, registries, threads and the memory breaker."""
