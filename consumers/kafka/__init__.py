"""The Kafka source, its admin client and its configuration."""
