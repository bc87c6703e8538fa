"""The column tables of the tracking record, and the kernels that update them."""
