"""What is found out about a message beyond its bytes: its origin, its sender and DNS lists."""
