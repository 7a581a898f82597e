"""What every lit config that offconf writes relies on."""
