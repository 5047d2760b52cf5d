"""Files in and out: RAW files, bitmaps, and the noise that they hold. Nothing here needs torch."""
