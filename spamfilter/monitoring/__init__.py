"""What the daemon's processes report: the log, the metrics and crashes."""
