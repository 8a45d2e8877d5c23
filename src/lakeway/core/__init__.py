"""What every layer needs: errors, settings models and templates."""
