"""What every layer needs: errors, files, progress, spans and time, and the protocols of encoders and grounders."""
