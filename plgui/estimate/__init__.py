"""Finding the shake: initialization, the search over key points, fine-tuning, and the verdict."""
