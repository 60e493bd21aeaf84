"""What every layer needs: errors, safe writes, progress, sentence limits."""
