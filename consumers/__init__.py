"""Where posts come from: files, Kafka and the demo feed; and records to posts."""
