"""The camera's shake: its trajectory, the kernel that it draws, and convolution by that kernel."""
