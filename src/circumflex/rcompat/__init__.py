"""R's random stream, sorting, means, quantiles and collation."""
