"""From logs to the production report: `summary` and `statistics` compute it, `charts` and `page` draw it."""
