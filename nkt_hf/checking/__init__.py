"""Check claims and whole texts against sources: select, ask the model, apply the guards, report."""
