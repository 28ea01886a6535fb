"""Find and read the stores of Cursor and other agents. `registry` lists the readers."""
