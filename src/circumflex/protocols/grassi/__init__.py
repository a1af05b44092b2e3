"""The study of Grassi et al. 2018, for any table."""
