"""The blind scheme of Sanghvi et al.: the Polyblur start, the reblurring loss, and Stages I and II."""
