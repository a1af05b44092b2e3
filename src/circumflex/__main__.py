"""`python -m circumflex`"""

from circumflex.cli.app import main

main()
