"""Another filter's configuration, turned into ours."""
