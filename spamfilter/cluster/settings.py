"""The `cluster` settings, which lie below training since they are part of its settings."""

from spamfilter.store.cluster_settings import ClusterSettings, RedisUrl

__all__ = ["ClusterSettings", "RedisUrl"]
