from tests.support.allowing import allow, at_terminal

__all__ = ["allow", "at_terminal"]
