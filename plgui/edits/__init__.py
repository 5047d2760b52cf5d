"""What the user has chosen for one photo, and the file that keeps it."""
