from tests.support.provider.fixtures import provider, provider_process

__all__ = ["provider", "provider_process"]
