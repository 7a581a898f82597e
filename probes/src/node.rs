//! A description of one machine, as a node file holds it.
