"""Robot joints from a controller's log of 10 Hz or more: cycles, friction and ripple."""
