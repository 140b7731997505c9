"""Getting the data for a first model: check and calibrate the sensor, plan the trials, record them."""
