"""The types of a result, shared by the code that writes one and the code that reads one."""
