"""The machine that plgui runs on: devices, precision, shipped files and safe writing."""
