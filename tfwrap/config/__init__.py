"""The one reader of HCL, and what it learns of a configuration."""
