from unittest import mock

# For a test of values, which do not depend on the bootstrap's draws.
few_draws = mock.patch("benchmark.stats.resampling.DRAWS", 10)
