"""The loop that joins sources, model and store; and its command line, HTTP and metrics."""
