"""The files that plgui writes, with their colour profile and shooting data."""
