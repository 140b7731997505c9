"""The simulated machines, and the sensor under them."""
