"""The window. A Session holds the state, a Worker computes, and the widgets only draw and report gestures."""
