"""The random forests of the R package ranger (Wright and Ziegler 2017)."""
