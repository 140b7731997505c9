"""Finding a board, and putting firmware and a model on it."""
