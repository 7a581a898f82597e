"""Building tests on one node and running them on another."""
