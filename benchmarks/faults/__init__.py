"""The daemon under faults, awkward mail, long runs and fuzzing. See docs/internals/faults.md."""
