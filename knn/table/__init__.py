"""The table model, column roles, diagnostics and batch prediction. No file formats."""
