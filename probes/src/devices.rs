//! Asking the drivers which devices this machine has.
