"""The three tabs of the side panel, and their parts."""
