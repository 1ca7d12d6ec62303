"""What people read: the four files, the figures and the page."""
