"""The study of Pereira et al. 2018, from visit records or a table."""
