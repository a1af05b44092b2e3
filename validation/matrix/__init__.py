"""The parity matrix: drawn calls, each typed once for stock R and once for circumflex.

Nothing here uses `rbridge`, except to ask where the managed R is and to read the tolerances. So a
call that circumflex misreads cannot be misread on R's side too.
"""
