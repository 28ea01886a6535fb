"""The language server. `server` lists the handlers, and says how to add one."""
