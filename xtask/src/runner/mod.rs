//! Runs tests, here or on other nodes, and reports their verdicts.
