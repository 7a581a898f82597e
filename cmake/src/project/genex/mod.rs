//! Generator expressions.
