"""From a user's file to a Dataset, and from a fitted model to a Project on disk."""
