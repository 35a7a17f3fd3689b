"""Writing a configuration's lists in the order that the API returns."""
