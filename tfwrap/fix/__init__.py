"""Writing a configuration in the order and the spelling that the API returns."""
