"""Support vector machines, as kernlab fits them."""
