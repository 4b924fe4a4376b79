"""Where fault events go: Kafka, MQTT, webhooks, mail, Teams and Slack."""
