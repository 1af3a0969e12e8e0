"""What both the command line and the REPL print on a terminal."""
