"""Registration's error and time, beside its peers'."""
