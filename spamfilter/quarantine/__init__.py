"""Mail that is held back from its recipients until it is released, deleted or expires."""
