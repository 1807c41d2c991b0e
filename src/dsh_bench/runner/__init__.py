"""Running trials. The runner emits events and never prints."""
